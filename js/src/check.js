/**
 * Checks a list of operations before any is written. Yjs cannot take a write back, so they first run
 * on a draft of the parts of the tree that they reach.
 */

import * as Y from 'yjs'
import { XtxpError } from './errors.js'
import { checkText, expand, split } from './names.js'
import { RESERVED, isNode, kindOf, text } from './nodes.js'
import { parseFragment } from './parse.js'

/** @import { Kind, Node, Parent } from './nodes.js' */
/** @import { Source } from './parse.js' */
/** @import { Tree } from './tree.js' */

/** @typedef {readonly number[] | Node} Target a path, or the node itself */
/**
 * @typedef {{ op: 'insert', parent: Target, index: number, xml: string }
 *   | { op: 'remove', path: Target }
 *   | { op: 'move', path: Target, new_parent: Target, index: number }
 *   | { op: 'set_attr', path: Target, name: string, value: string }
 *   | { op: 'remove_attr', path: Target, name: string }
 *   | { op: 'insert_text', path: Target, offset: number, text: string }
 *   | { op: 'delete_text', path: Target, offset: number, len: number }} Op
 */
/**
 * An operation that is known to be good: its name expanded, its offsets outside pairs, its XML parsed.
 * @typedef {Exclude<Op, { op: 'insert' }> | { op: 'insert', parent: Target, index: number, nodes: Source[] }} Step
 */

/** @param {unknown} value */
const isString = (value) => typeof value === 'string'
/** @param {unknown} value */
const isTarget = (value) => isNode(value) || (Array.isArray(value) && value.every(Number.isInteger))

/** @type {Record<string, Record<string, (value: unknown) => boolean>>} */
const FIELDS = {
  insert: { parent: isTarget, index: Number.isInteger, xml: isString },
  remove: { path: isTarget },
  move: { path: isTarget, new_parent: isTarget, index: Number.isInteger },
  set_attr: { path: isTarget, name: isString, value: isString },
  remove_attr: { path: isTarget, name: isString },
  insert_text: { path: isTarget, offset: Number.isInteger, text: isString },
  delete_text: { path: isTarget, offset: Number.isInteger, len: Number.isInteger },
}

/** @param {Record<string, any>} op */
function checkShape(op) {
  if (!Object.hasOwn(FIELDS, op?.op)) throw new XtxpError('invalid_op', `there is no operation ${op?.op}`)
  const fields = FIELDS[op.op]
  for (const name of Object.keys({ ...fields, ...op })) {
    if (name !== 'op' && !(Object.hasOwn(fields, name) && fields[name](op[name]))) {
      throw new XtxpError('invalid_op', `${op.op} takes ${Object.keys(fields).join(', ')}: check ${name}`)
    }
  }
}

/** @type {(what: string, value: number, most: number) => void} */
function checkRange(what, value, most) {
  if (value < 0 || value > most) throw new XtxpError('out_of_range', `${what} ${value} is not within 0 to ${most}`)
}

const gone = () => new XtxpError('node_gone', 'the node is not in the document')

/** @type {(units: string, offset: number) => number} */
function snap(units, offset) {
  checkRange('offset', offset, units.length)
  return (units.codePointAt(offset - 1) ?? 0) > 0xffff ? offset + 1 : offset
}

/**
 * A node as the operations so far have left it. `children` and `units` are filled in on first use.
 * @typedef {object} Draft
 * @property {Node | Parent | Source} from
 * @property {Kind | 'top'} kind
 * @property {Draft | null} parent null once it is removed
 * @property {Draft[]} [children]
 * @property {string} [units]
 * @property {boolean} [copied] a plain move has replaced it, so its old nodes are gone
 */

class Rehearsal {
  #tree
  /** @type {Map<unknown, Draft>} */
  #drafts = new Map()
  #top

  /** @param {Tree} tree */
  constructor(tree) {
    this.#tree = tree
    /** @type {Draft} */
    const top = { from: tree.top, kind: 'top', parent: null }
    this.#top = top
    this.#drafts.set(tree.top, top)
  }

  /**
   * @param {Op} op
   * @returns {Step}
   */
  run(op) {
    checkShape(op)
    switch (op.op) {
      case 'insert': {
        const parent = this.#find(op.parent, 'element')
        const nodes = parseFragment(op.xml, split(this.#tree.root?.nodeName ?? '')[0])
        this.#put(parent, op.index, nodes.map((node) => this.#draft(node, parent)))
        return { op: op.op, parent: op.parent, index: op.index, nodes }
      }
      case 'remove': {
        const node = this.#find(op.path)
        if (node.parent !== this.#top || node.kind === 'element') this.#checkMovable(node)
        this.#take(node)
        return op
      }
      case 'move':
        this.#move(this.#find(op.path), op.new_parent, op.index)
        return op
      case 'set_attr':
      case 'remove_attr':
        this.#find(op.path, 'element')
        if (op.op === 'set_attr') checkText(op.value)
        return { ...op, name: expand(op.name) }
      default:
        return this.#type(op)
    }
  }

  /** @type {(node: Draft, target: Target, index: number) => void} */
  #move(node, target, index) {
    this.#checkMovable(node)
    const parent = this.#find(target, 'element')
    for (let at = /** @type {Draft | null} */ (parent); at; at = at.parent) {
      if (at === node) throw new XtxpError('cycle', 'a node cannot move into itself')
    }
    const siblings = this.#children(parent)
    checkRange('index', index, siblings.length)
    const passed = node.parent === parent && siblings.indexOf(node) < index
    this.#take(node)
    this.#put(parent, passed ? index - 1 : index, [node])
    node.copied = this.#tree.profile === 'plain'
  }

  /** @param {Extract<Op, { offset: number }>} op */
  #type(op) {
    const node = this.#find(op.path, 'text')
    const units = (node.units ??= typeof node.from === 'string' ? node.from : text(/** @type {Node} */ (node.from)))
    const offset = snap(units, op.offset)
    if (op.op === 'insert_text') {
      checkText(op.text)
      node.units = units.slice(0, offset) + op.text + units.slice(offset)
      return { ...op, offset }
    }
    checkRange('len', op.len, units.length - op.offset)
    const end = snap(units, op.offset + op.len)
    node.units = units.slice(0, offset) + units.slice(end)
    return { ...op, offset, len: end - offset }
  }

  /** @param {Draft} node */
  #checkMovable(node) {
    if (node.parent === this.#top) throw new XtxpError('top_level', 'this node stays at top level')
    if (node.parent?.kind !== 'element') throw new XtxpError('wrong_kind', `a ${node.parent?.kind} keeps its text node`)
  }

  /** @type {(parent: Draft, index: number, nodes: Draft[]) => void} */
  #put(parent, index, nodes) {
    const children = this.#children(parent)
    checkRange('index', index, children.length)
    parent.children = children.slice(0, index).concat(nodes, children.slice(index))
    for (const node of nodes) node.parent = parent
  }

  /** @param {Draft} node */
  #take(node) {
    const siblings = this.#children(/** @type {Draft} */ (node.parent))
    siblings.splice(siblings.indexOf(node), 1)
    node.parent = null
  }

  /** @type {(from: Node | Source, parent: Draft) => Draft} */
  #draft(from, parent) {
    if (typeof from === 'string') return { from, kind: 'text', parent }
    if (!isNode(from)) return { from, kind: RESERVED.get(from.tag) ?? 'element', parent }
    const draft = this.#drafts.get(from) ?? { from, kind: kindOf(from), parent }
    this.#drafts.set(from, draft)
    return draft
  }

  /** @param {Draft} draft */
  #children(draft) {
    if (!draft.children) {
      const { from } = draft
      /** @type {(Node | Source)[]} */
      const nodes = from instanceof Y.AbstractType ? this.#tree.children(from) : typeof from === 'string' ? [] : from.children
      draft.children = nodes.map((node) => this.#draft(node, draft))
    }
    return draft.children
  }

  /** @type {(target: Target, kind?: Kind) => Draft} */
  #find(target, kind) {
    const node = isNode(target) ? this.#held(target) : this.#walk(target)
    if (kind && node.kind !== kind) throw new XtxpError('wrong_kind', `found a node of kind ${node.kind}, not ${kind}`)
    return node
  }

  /** @param {readonly number[]} path */
  #walk(path) {
    let node = this.#children(this.#top).find(({ kind }) => kind === 'element')
    if (!node) throw new XtxpError('no_root', 'the document has no root element')
    for (const index of path) {
      node = this.#children(node)[index]
      if (!node) throw new XtxpError('out_of_range', `there is no node at [${path}]`)
    }
    return node
  }

  /** @param {Node} node */
  #held(node) {
    const undrafted = []
    while (!this.#drafts.has(node)) {
      undrafted.push(node)
      const parent = this.#tree.parent(node)
      if (!parent) throw gone()
      node = /** @type {Y.XmlElement} */ (parent)
    }
    const known = /** @type {Draft} */ (this.#drafts.get(node))
    const draft = undrafted.reduceRight((parent, child) => this.#draft(child, parent), known)
    for (let at = draft; at !== this.#top; at = at.parent) if (!at.parent || at.copied) throw gone()
    return draft
  }
}

/**
 * @param {Tree} tree
 * @param {readonly Op[]} ops
 * @returns {Step[]}
 */
export function check(tree, ops) {
  if (!Array.isArray(ops)) throw new XtxpError('invalid_op', 'operations come as an array')
  if (!Number.isSafeInteger(tree.doc.clientID) || tree.doc.clientID < 1) {
    throw new XtxpError('invalid_client', `client ${tree.doc.clientID} is not within 1 to 2^53-1`)
  }
  const rehearsal = new Rehearsal(tree)
  return ops.map((op) => rehearsal.run(op))
}

/** Writes genesis and checked operations as Yjs items. */

import * as Y from 'yjs'
import { sortAttributes } from './names.js'
import { PLACEMENT, isNode, itemOf, storedAttributes } from './nodes.js'
import { parseDocument } from './parse.js'

/** @import { Step, Target } from './check.js' */
/** @import { Layout } from './layout.js' */
/** @import { Node, Parent } from './nodes.js' */
/** @import { Source } from './parse.js' */
/** @import { Tree } from './tree.js' */

/** The flag of the linked profile. */
export const LINKED = 'linked/1'

/**
 * The genesis update of an XML file. Apply it to a Y.Doc with `Y.applyUpdate`.
 * @param {string} xml
 * @param {{ profile?: 'plain' | 'linked' }} [options]
 * @returns {Uint8Array}
 */
export function importXML(xml, { profile = 'linked' } = {}) {
  if (profile !== 'plain' && profile !== 'linked') throw new TypeError(`there is no profile ${profile}`)
  const nodes = parseDocument(xml)
  const doc = new Y.Doc()
  doc.clientID = 0
  doc.transact(() => {
    const { spellings } = build(doc.getXmlFragment('xmesh'), null, nodes)
    if (profile === 'plain') return
    doc.getMap('xtxp').set('tree', LINKED)
    spell(doc, spellings)
  })
  return Y.encodeStateAsUpdate(doc)
}

/** @type {(doc: Y.Doc, spellings: Map<Node, string[]>) => void} */
function spell(doc, spellings) {
  for (const [element, spelling] of spellings) {
    const { client, clock } = itemOf(element).id
    doc.getMap('xtxp').set(`ns ${client} ${clock}`, spelling)
  }
}

/**
 * Writes new nodes in document order. Each is attached while empty: Yjs would write a prepared
 * element's children before its attributes.
 * @param {Parent} parent
 * @param {Node | null} after
 * @param {(Source | Node)[]} sources parsed nodes, or nodes of the document to copy
 * @param {(node: Node) => Node[]} [childrenOf] the children of a node to copy
 */
function build(parent, after, sources, childrenOf = () => []) {
  /** @type {Node[]} */
  const made = []
  /** @type {Map<Node, string[]>} */
  const spellings = new Map()
  const stack = [{ parent, after, rest: sources.values() }]
  for (let level = stack.at(-1); level; level = stack.at(-1)) {
    const { done, value: source } = level.rest.next()
    if (done) {
      stack.pop()
      continue
    }
    /** @param {Node} node */
    const attach = (node) => {
      level.parent.insertAfter(level.after && itemOf(level.after), [node])
      level.after = node
      if (stack.length === 1) made.push(node)
    }
    if (typeof source === 'string' || source instanceof Y.XmlText) {
      const node = new Y.XmlText()
      attach(node)
      node.applyDelta(typeof source === 'string' ? [{ insert: source }] : source.toDelta().map(copyRun))
      continue
    }
    const { tag, attributes, children, spelling } = isNode(source)
      ? { tag: source.nodeName, attributes: sortAttributes(storedAttributes(source)), children: childrenOf(source), spelling: [] }
      : source
    /** @type {Y.XmlElement<any>} */
    const element = new Y.XmlElement(tag)
    attach(element)
    for (const [name, value] of attributes) element.setAttribute(name, value)
    if (spelling.length > 0) spellings.set(element, spelling)
    stack.push({ parent: element, after: null, rest: children.values() })
  }
  return { made, spellings }
}

/** @param {{ insert: unknown }} run */
const copyRun = (run) => (run.insert instanceof Y.AbstractType ? { ...run, insert: run.insert.clone() } : run)

/**
 * @param {{ tree: Tree, layout: Layout, transaction: Y.Transaction, rank: number }} context
 * @param {Step[]} steps
 * @returns {Node[]} the nodes inserted or moved
 */
export function write({ tree, layout, transaction, rank }, steps) {
  const linked = tree.profile === 'linked'
  /** @type {(target: Target) => any} the rehearsal has checked that the node is there, and its kind */
  const find = (target) => (isNode(target) ? target : tree.at(target))

  /** @type {(parent: Parent, index: number) => Node | null} what shows the child before the index */
  const before = (parent, index) => {
    for (const [, shownBy] of layout.slots(parent)) if (--index === 0) return shownBy
    return null
  }

  /** @type {(node: Node, parent: Parent, after: Y.Item | null) => void} */
  const place = (node, parent, after) => {
    const { client, clock } = itemOf(node).id
    parent.insertAfter(after, [new Y.XmlElement(`${PLACEMENT} ${client} ${clock} ${rank}`)])
    layout.scan()
  }

  /** @type {(step: Step) => Node[] | void} */
  const run = (step) => {
    if (step.op === 'insert') {
      const parent = find(step.parent)
      const { made, spellings } = build(parent, before(parent, step.index), step.nodes)
      if (linked) spell(tree.doc, spellings)
      return made
    }
    const node = find(step.path)
    switch (step.op) {
      case 'move': {
        const parent = find(step.new_parent)
        const after = before(parent, step.index)
        if (linked) {
          place(node, parent, after && itemOf(after))
          return [node]
        }
        const { made } = build(parent, after, [node], (original) => tree.children(original))
        itemOf(node).delete(transaction)
        return made
      }
      case 'remove':
        if (!linked || node.parent === tree.top) return itemOf(node).delete(transaction)
        return place(node, tree.doc.getXmlFragment('xtxp.removed'), layout.lastRemoved())
      case 'set_attr':
        return node.setAttribute(step.name, step.value)
      case 'remove_attr':
        return node.removeAttribute(step.name)
      case 'insert_text':
        return node.insert(step.offset, step.text)
      case 'delete_text':
        return node.delete(step.offset, step.len)
    }
  }
  return steps.flatMap((step) => run(step) ?? [])
}

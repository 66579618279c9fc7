/** Yjs 14, which has one type of node, with a name or none, attributes, and a list of text, values and nodes. */

import * as Y from '@y/y'
import { emitted, fromHex, toHex } from './wire.js'

/** @typedef {Record<string, any>} Json */
/** @typedef {(request: Json, doc: Y.Doc) => object | void} Command */

/** @param {Json} request */
export function open({ client }) {
  const doc = new Y.Doc()
  doc.clientID = client
  return doc
}

/**
 * What each index of a node's list holds.
 * @type {(node: any) => { char?: string, value?: any, marks: Json }[]}
 */
const unitsOf = (node) =>
  Array.from(node.toDelta().children).flatMap((/** @type {any} */ { insert, format }) => {
    const marks = { ...format }
    return typeof insert === 'string' ? insert.split('').map((char) => ({ char, marks })) : insert.map((/** @type {unknown} */ value) => ({ value, marks }))
  })

/** @type {(doc: Y.Doc, path: any[]) => any} */
const at = (doc, [root, ...steps]) => steps.reduce((node, step) => (typeof step === 'string' ? node.getAttr(step) : unitsOf(node)[step].value), doc.get(root))

/**
 * An object with the key "$node" stands for a new node. Its list holds strings of text and arrays of values.
 * @type {(spec: any) => any}
 */
function make(spec) {
  if (spec?.$node === undefined) return spec
  const node = /** @type {any} */ (new Y.Node(spec.$node || null))
  for (const [key, value] of Object.entries(spec.keys ?? {})) node.setAttr(key, make(value))
  for (const part of (spec.list ?? []).toReversed()) node.insert(0, contentOf(part))
  return node
}

/** @param {string | unknown[]} part */
const contentOf = (part) => (typeof part === 'string' ? part : part.map(make))

/**
 * Yjs's own `clone` throws on a node that has another as an attribute.
 * @type {(value: any) => any}
 */
function copyOf(value) {
  if (!(value instanceof Y.Node)) return value
  const copy = /** @type {any} */ (new Y.Node(value.name))
  for (const [key, member] of Object.entries(value.getAttrs())) copy.setAttr(key, copyOf(member))
  for (const { insert, format } of Array.from(/** @type {Iterable<any>} */ (value.toDelta().children)).toReversed()) {
    copy.insert(0, typeof insert === 'string' ? insert : insert.map(copyOf), format)
  }
  return copy
}

/** @type {Record<string, (node: any, step: Json, doc: Y.Doc) => void>} */
const EDITS = {
  set: (node, { key, value }) => node.setAttr(key, make(value)),
  unset: (node, { key }) => node.deleteAttr(key),
  insert: (node, { index, content, marks }) => node.insert(index, contentOf(content), marks ?? {}),
  type: (node, { index, text }) => node.insert(index, text, unitsOf(node)[index - 1]?.marks),
  delete: (node, { index, length }) => node.delete(index, length),
  format: (node, { index, length, marks }) => node.format(index, length, marks),
  move(node, { index, to, offset }, doc) {
    const parent = at(doc, to)
    parent.insert(offset, [copyOf(unitsOf(node)[index].value)])
    node.delete(parent === node && offset <= index ? index + 1 : index)
  },
}

/** @type {(doc: Y.Doc, steps: Json[]) => void} */
const take = (doc, steps) => doc.transact(() => steps.forEach((step) => EDITS[step.do](at(doc, step.path), step, doc)))

/**
 * A value as JSON. Go has no way to read the marks of an element, which only `whole` keeps.
 * @type {(value: any, whole: boolean) => unknown}
 */
function describe(value, whole) {
  if (!(value instanceof Y.Node)) return value
  const keys = Object.entries(value.getAttrs()).map(([key, member]) => [key, describe(member, whole)])
  const units = unitsOf(value).map(({ char, value: member, marks }) =>
    char ? [char.charCodeAt(0), marks] : [[describe(member, whole)], whole || !member?.name ? marks : {}],
  )
  return { $node: value.name ?? '', keys: Object.fromEntries(keys), units }
}

/** @type {Command} */
export const read = ({ roots, whole }, doc) => ({ roots: Object.fromEntries(roots.map((/** @type {string} */ root) => [root, describe(doc.get(root), whole)])) })

/** @type {Command} */
export const edit = ({ steps }, doc) => emitted(doc, () => take(doc, steps))

/**
 * Reads a copy of the document once that has taken some steps.
 * @type {Command}
 */
export function rehearse(request, doc) {
  const copy = new Y.Doc()
  Y.applyUpdate(copy, Y.encodeStateAsUpdate(doc))
  take(copy, request.steps)
  return read(request, copy)
}

/** @type {Command} */
export const apply = ({ update }, doc) => emitted(doc, () => Y.applyUpdate(doc, fromHex(update)))

/** @type {Command} */
export const diff = ({ state_vector }, doc) => ({ update: toHex(Y.encodeStateAsUpdate(doc, fromHex(state_vector))) })

/** @type {Command} */
export const string = ({ path }, doc) => ({ text: at(doc, path).toString() })

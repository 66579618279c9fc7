/** The edits and readings of `rich` vectors, on stock Yjs. */

import { isDeepStrictEqual } from 'node:util'
import * as Y from 'yjs'

/** @import { Tree } from '../src/index.js' */
/** @typedef {Record<string, any>} Json */

/** @type {(tree: Tree, path: number[]) => any} */
export const nodeAt = (tree, path) => tree.at(path)

/** @type {(object: Json) => Json} */
export const sorted = (object) => Object.fromEntries(Object.entries(object).toSorted(([a], [b]) => (a < b ? -1 : 1)))

/**
 * A text's delta, with equal neighbours joined.
 * @param {Y.XmlText} text
 */
export function runsOf(text) {
  /** @type {Json[]} */
  const runs = []
  for (const op of text.toDelta()) {
    const last = runs.at(-1)
    if (typeof last?.insert === 'string' && typeof op.insert === 'string' && isDeepStrictEqual(last.attributes, op.attributes)) last.insert += op.insert
    else runs.push(op)
  }
  return runs
}

/**
 * Yjs writes marks in the order of the object's keys, and ends the others after those. The specification sorts them all.
 * @type {(text: Y.XmlText, offset: number, marks?: Json) => Json}
 */
function exactly(text, offset, marks) {
  const run = offset > 0 && text.toDelta().find((/** @type {Json} */ { insert }) => (offset -= typeof insert === 'string' ? insert.length : 1) <= 0)
  return sorted({ ...Object.fromEntries(Object.keys(run?.attributes ?? {}).map((key) => [key, null])), ...marks })
}

/**
 * On a deletion Yjs compares marks by identity. Copies make it act as it does on a loaded document.
 * @param {Y.Text} text
 */
export function forgetIdentities(text) {
  for (let item = text._start; item; item = item.right) {
    if (item.content instanceof Y.ContentFormat) item.content.value = structuredClone(item.content.value)
  }
  return text
}

/** @type {Record<string, (node: any, step: Json) => void>} */
const EDITS = {
  insert: (node, { offset = 0, text, marks }) => node.insert(offset, text, marks && exactly(node, offset, marks)),
  embed: (node, { offset = 0, value, marks }) => node.insertEmbed(offset, value, exactly(node, offset, marks)),
  format: (node, { offset = 0, len = 0, marks }) => node.format(offset, len, sorted(marks)),
  delete: (node, { offset = 0, len = 0 }) => forgetIdentities(node).delete(offset, len),
  set: (node, { name, value }) => node.setAttribute(name, value),
}

/** @type {(tree: Tree, step: Json) => Y.RelativePosition} */
export const positionOf = (tree, { path, offset = 0, left }) => Y.createRelativePositionFromTypeIndex(nodeAt(tree, path), offset, left ? -1 : 0)

/** @type {(tree: Tree, position: Y.RelativePosition) => { path?: number[], offset?: number }} */
export function placeOf(tree, position) {
  const place = Y.createAbsolutePositionFromRelativePosition(position, tree.doc, false)
  const path = place && tree.path(/** @type {any} */ (place.type))
  return path ? { path, offset: place.index } : {}
}

/** @type {WeakMap<Tree, Y.UndoManager>} */
export const undos = new WeakMap()

/**
 * Makes an undo step of each later transaction with the origin 'edit'.
 * @param {Tree} tree
 */
export function recordUndo(tree) {
  if (!undos.has(tree)) undos.set(tree, new Y.UndoManager(tree.doc, { captureTimeout: 0, trackedOrigins: new Set(['edit']) }))
}

/** @type {(tree: Tree, steps: Json[]) => void} */
export const editRich = (tree, steps) => tree.doc.transact(() => steps.forEach((step) => EDITS[step.do](nodeAt(tree, step.path), step)), 'edit')

/**
 * Every update that an action causes, Yjs's own clean-up included.
 * @type {(doc: Y.Doc, action: () => unknown, event?: 'update' | 'updateV2') => Uint8Array[]}
 */
export function updatesOf(doc, action, event = 'update') {
  /** @type {Uint8Array[]} */
  const made = []
  const listener = doc.on(event, (update) => void made.push(update))
  action()
  doc.off(event, listener)
  return made
}

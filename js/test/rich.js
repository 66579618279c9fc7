/** The steps of `rich` vectors, on stock Yjs. The differential tests use them too. */

import assert from 'node:assert/strict'
import { isDeepStrictEqual } from 'node:util'
import * as Y from 'yjs'
import { Tree, canonical, importXML } from '../src/index.js'
import { fromHex, toHex, updateOf } from './helpers.js'

/** @typedef {Record<string, any>} Json */

/** @type {(tree: Tree, path: number[]) => any} */
export const nodeAt = (tree, path) => tree.at(path)

/** @type {(object: Json) => Json} */
const sorted = (object) => Object.fromEntries(Object.entries(object).toSorted(([a], [b]) => (a < b ? -1 : 1)))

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
 * @param {Y.XmlText} text
 */
function forgetIdentities(text) {
  for (let item = text._start; item; item = item.right) {
    if (item.content instanceof Y.ContentFormat) item.content.value = structuredClone(item.content.value)
  }
  return text
}

/** @type {Record<string, (node: any, step: Json) => void>} */
export const EDITS = {
  insert: (node, { offset = 0, text, marks }) => node.insert(offset, text, marks && exactly(node, offset, marks)),
  embed: (node, { offset = 0, value, marks }) => node.insertEmbed(offset, value, exactly(node, offset, marks)),
  format: (node, { offset = 0, len = 0, marks }) => node.format(offset, len, sorted(marks)),
  delete: (node, { offset = 0, len = 0 }) => forgetIdentities(node).delete(offset, len),
  set: (node, { name, value }) => node.setAttribute(name, value),
}

/** @type {(tree: Tree, step: Json) => Y.RelativePosition} */
export const positionOf = (tree, { path, offset = 0, left }) => Y.createRelativePositionFromTypeIndex(nodeAt(tree, path), offset, left ? -1 : 0)

/** @type {(tree: Tree, position: Y.RelativePosition) => { path?: number[], offset?: number }} */
export function locate(tree, position) {
  const place = Y.createAbsolutePositionFromRelativePosition(position, tree.doc, false)
  const path = place && tree.path(/** @type {any} */ (place.type))
  return path ? { path, offset: place.index } : {}
}

/** @type {Record<string, (tree: Tree, step: Json, context: { other: Tree, undo: Y.UndoManager }) => Uint8Array | void>} */
const STEPS = {
  edit: (tree, { ops }) => updateOf(tree.doc, () => tree.edit(ops)),
  undo: (_tree, _step, { undo }) => void undo.undo(),
  redo: (_tree, _step, { undo }) => void undo.redo(),
  sync: ({ doc }, _, { other }) => Y.applyUpdate(doc, Y.encodeStateAsUpdate(other.doc), 'remote'),
  apply: ({ doc }, { hex }) => Y.applyUpdate(doc, fromHex(hex), 'remote'),
  apply_v2: ({ doc }, { hex }) => Y.applyUpdateV2(doc, fromHex(hex), 'remote'),
  state: ({ doc }) => Y.encodeStateAsUpdate(doc),
  state_v2: ({ doc }) => Y.encodeStateAsUpdateV2(doc),
  expect: (tree, { expect }) => assert.deepEqual({ canonical: canonical(tree) }, expect),
  runs: (tree, { path, value }) => assert.deepEqual(runsOf(nodeAt(tree, path)), value),
  value: (tree, { path, name, value }) => assert.deepEqual(nodeAt(tree, path).getAttribute(name), value),
  position: (tree, step) => assert.equal(toHex(Y.encodeRelativePosition(positionOf(tree, step))), step.hex),
  locate: (tree, { hex, path, offset = 0 }) => assert.deepEqual(locate(tree, Y.decodeRelativePosition(fromHex(hex))), path ? { path, offset } : {}),
}

/**
 * An undo manager with one step for each call of `editRich`.
 * @param {Tree} tree
 */
export const newUndo = (tree) => new Y.UndoManager(tree.top, { captureTimeout: 0, trackedOrigins: new Set(['edit']) })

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

const CHECKS = new Set(['expect', 'runs', 'value', 'position', 'locate'])
const FIELDS = new Set('do client path offset len left text name value marks ops hex bytes expect'.split(' '))

/** @param {Json} vector */
export async function runRich({ seed, steps, ...unknown }) {
  assert.deepEqual(unknown, {}, 'unknown field')
  assert(steps.some((/** @type {Json} */ step) => step.bytes !== undefined || CHECKS.has(step.do)), 'the vector expects nothing')
  const peers = [1, 2].map((client) => {
    const tree = new Tree(new Y.Doc({ gc: false }))
    if (seed) Y.applyUpdate(tree.doc, importXML(seed))
    tree.doc.clientID = client
    return { tree, undo: newUndo(tree) }
  })
  for (const step of steps) {
    assert(step.do in STEPS || step.do in EDITS, `unknown step ${step.do}`)
    for (const field of Object.keys(step)) assert(FIELDS.has(field), `unknown field ${field}`)
    for (const [i, { tree, undo }] of peers.entries()) {
      if (step.client && step.client !== i + 1) continue
      const made = step.do in EDITS ? updatesOf(tree.doc, () => editRich(tree, [step]))[0] : STEPS[step.do](tree, step, { other: peers[1 - i].tree, undo })
      if (step.bytes !== undefined) assert.equal(toHex(made ?? new Uint8Array()), step.bytes)
    }
  }
}

/** Rich text, typed attributes, relative positions and format v2, on stock Yjs. */

import * as Y from 'yjs'
import { fromHex, toHex } from '../../test/helpers.js'
import { editRich, locate, newUndo, nodeAt, positionOf, runsOf, updatesOf } from '../../test/rich.js'

/** @import { Command } from '../main.js' */

/** @type {WeakMap<object, Y.UndoManager>} */
const undos = new WeakMap()

/**
 * Answers with what an action changed, in both formats.
 * @type {(doc: Y.Doc, action: () => unknown) => object}
 */
function changes(doc, action) {
  /** @type {Uint8Array[]} */
  let v2 = []
  const v1 = updatesOf(doc, () => (v2 = updatesOf(doc, action, 'updateV2')))
  return { v1: v1.map(toHex), v2: v2.map(toHex) }
}

/** @type {Command} */
export function richEdit({ steps }, tree) {
  if (!undos.has(tree)) undos.set(tree, newUndo(tree))
  return changes(tree.doc, () => editRich(tree, steps))
}

/** @type {Command} */
export const richUndo = ({ redo }, tree) => changes(tree.doc, () => undos.get(tree)?.[redo ? 'redo' : 'undo']())

/** @type {Command} */
export const applyV2 = ({ update }, { doc }) => changes(doc, () => Y.applyUpdateV2(doc, fromHex(update), 'remote'))

/** @type {Command} */
export const stateV2 = (_, { doc }) => ({ update: toHex(Y.encodeStateAsUpdateV2(doc)) })

/** @type {Command} */
export const richRead = ({ text, element }, tree) => ({ runs: runsOf(nodeAt(tree, text)), attributes: nodeAt(tree, element).getAttributes() })

/** @type {Command} */
export function position(request, tree) {
  const made = positionOf(tree, request)
  return { bytes: toHex(Y.encodeRelativePosition(made)), json: made }
}

/** @type {Command} */
export const locateAll = ({ positions }, tree) => ({
  places: positions.map((/** @type {object} */ json) => locate(tree, Y.createRelativePositionFromJSON(json))),
})

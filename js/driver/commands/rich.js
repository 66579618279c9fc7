/** Rich text, typed attributes, relative positions and format v2, on stock Yjs. */

import * as Y from 'yjs'
import { fromHex, toHex } from '../../test/helpers.js'
import { editRich, nodeAt, placeOf, positionOf, recordUndo, runsOf, undos, updatesOf } from '../richtext.js'

/** @import { Tree } from '../../src/index.js' */
/** @import { Command } from '../main.js' */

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

/** @type {(tree: Tree, steps: object[]) => void} */
function editWithUndo(tree, steps) {
  recordUndo(tree)
  editRich(tree, steps)
}

/**
 * The first update is the action's own. Yjs's clean-up may follow it.
 * @type {(doc: Y.Doc, action: () => unknown) => object}
 */
const firstUpdate = (doc, action) => ({ update: toHex(updatesOf(doc, action)[0] ?? new Uint8Array()) })

/** @type {Command} */
export const edit_rich = ({ step }, tree) => firstUpdate(tree.doc, () => editWithUndo(tree, [step]))

/**
 * Both undo and redo. Yjs's undo manager knows nothing of placements, so it is used for rich edits and shared types alone.
 * @type {Command}
 */
export function undo(request, tree) {
  const manager = undos.get(tree)
  if (!manager) return { left_out: 'undo of the XML tree' }
  return firstUpdate(tree.doc, () => (request.do === 'undo' ? manager.undo() : manager.redo()))
}
export { undo as redo }

/** @type {Command} */
export const runs = ({ path }, tree) => ({ value: runsOf(nodeAt(tree, path)) })

/** @type {Command} */
export const value = ({ path, name }, tree) => ({ value: nodeAt(tree, path).getAttribute(name) })

/** @type {Command} */
export const locate = ({ bytes }, tree) => placeOf(tree, Y.decodeRelativePosition(fromHex(bytes)))

/** @type {Command} */
export const richEdit = ({ steps }, tree) => changes(tree.doc, () => editWithUndo(tree, steps))

/** @type {Command} */
export const richUndo = ({ redo }, tree) => changes(tree.doc, () => undos.get(tree)?.[redo ? 'redo' : 'undo']())

/** @type {Command} */
export const apply_v2 = ({ update }, { doc }) => changes(doc, () => Y.applyUpdateV2(doc, fromHex(update), 'remote'))

/** @type {Command} */
export const state_v2 = (_, { doc }) => ({ update: toHex(Y.encodeStateAsUpdateV2(doc)) })

/** @type {Command} */
export const richRead = ({ text, element }, tree) => ({ runs: runsOf(nodeAt(tree, text)), attributes: nodeAt(tree, element).getAttributes() })

/** @type {Command} */
export function position(request, tree) {
  const made = positionOf(tree, request)
  return { bytes: toHex(Y.encodeRelativePosition(made)), json: made }
}

/** @type {Command} */
export const locateAll = ({ positions }, tree) => ({
  places: positions.map((/** @type {object} */ json) => placeOf(tree, Y.createRelativePositionFromJSON(json))),
})

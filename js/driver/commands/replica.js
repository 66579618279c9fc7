/** Replicas: making, editing and syncing them. */

import * as Y from 'yjs'
import { Tree, XtxpError, importXML } from '../../src/index.js'
import { READER, fromHex, newTree, toHex, updateOf } from '../../test/helpers.js'
import { recordUndo } from '../richtext.js'
import { editType, lacking, namesRoot } from '../types.js'

/** @import { Node } from '../../src/index.js' */
/** @import { Command } from '../main.js' */

/** @type {Map<string, Node | null>} by label */
const handles = new Map()

/** Whether Yjs may delete redundant marks after an update, as an edit of its own. The harness, which starts with `reset`, expects none. */
let tidies = true

/** @type {Command} */
export function reset(_request, _tree, replicas) {
  tidies = false
  replicas.clear()
  handles.clear()
}

/** @type {Command} */
export function open({ id, client = READER, gc = false, root, pending_limit }, _, replicas) {
  if (root || pending_limit) return { left_out: root ? 'other roots' : 'a limit on what is pending' }
  const doc = new Y.Doc({ gc })
  doc.clientID = client
  replicas.set(id, new Tree(doc))
}

/** @type {Command} */
function importFile({ id, xml, profile }, _, replicas) {
  if (xml === undefined) return { left_out: 'XML that is not decoded yet' }
  try {
    const update = importXML(xml, { profile })
    replicas.set(id, newTree(READER, update))
    return { update: toHex(update) }
  } catch (error) {
    const unsupported = error instanceof XtxpError && error.code === 'unsupported_xml'
    if (unsupported && /<!DOCTYPE[^>]*\[/.test(xml)) return { left_out: 'declarations in the internal subset' }
    throw error
  }
}
export { importFile as import }

/** @type {Command} */
export function close({ id }, _, replicas) {
  replicas.delete(id)
}

/**
 * A replica that is loaded from its own state must keep its client ID, which Yjs would change.
 * @type {Command}
 */
export function apply({ update }, { doc }) {
  const { clientID } = doc
  doc.clientID = READER
  try {
    if (!tidies) doc.once('afterTransaction', (transaction) => void (transaction._needFormattingCleanup = false))
    Y.applyUpdate(doc, fromHex(update))
  } finally {
    doc.clientID = clientID
  }
}

/**
 * Runs operations in order. Those on the XML tree that stand in a row are one call, and so have one rank.
 * @type {(tree: Tree, ops: any[]) => void}
 */
function editAll(tree, ops) {
  const row = []
  for (const op of ops) {
    if (namesRoot(op)) {
      tree.edit(row.splice(0))
      editType(tree.doc, op)
    } else {
      row.push(op)
    }
  }
  tree.edit(row)
}

/** @type {Command} */
export function edit({ ops }, tree) {
  const lacks = Array.isArray(ops) && ops.map(lacking).find(Boolean)
  if (lacks) return { left_out: lacks }
  if (!Array.isArray(ops) || !ops.some(namesRoot)) return { update: toHex(updateOf(tree.doc, () => tree.edit(ops))) }
  // Yjs cannot take a write back, so a copy meets any fault first.
  editAll(newTree(tree.doc.clientID, Y.encodeStateAsUpdate(tree.doc)), ops)
  if (ops.every(namesRoot)) recordUndo(tree)
  return { update: toHex(updateOf(tree.doc, () => editAll(tree, ops), 'edit')) }
}

/** @type {Command} */
export const diff = ({ state_vector }, { doc }) => ({ update: toHex(Y.encodeStateAsUpdate(doc, fromHex(state_vector))) })

/** @type {Command} */
export const merge = ({ updates }) => ({ update: toHex(Y.mergeUpdates(updates.map(fromHex))) })

/** @type {Command} */
export function hold({ path, node }, tree) {
  handles.set(node, tree.at(path))
}

/** @type {Command} */
export const set_held = ({ node, name, value }, tree, replicas) => edit({ ops: [{ op: 'set_attr', path: handles.get(node), name, value }] }, tree, replicas)

/**
 * A Y.Doc takes any number as its client ID, so the refusal comes with the next edit.
 * @type {Command}
 */
export function set_client({ client }, tree) {
  const before = tree.doc.clientID
  tree.doc.clientID = client
  try {
    tree.edit([])
  } catch (error) {
    tree.doc.clientID = before
    throw error
  }
}

/** @type {Command} */
export const genesis = ({ xml, profile }) => ({ update: toHex(importXML(xml, { profile })) })

/**
 * Applies updates in one transaction, so that Yjs makes no clean-up edits of its own between them.
 * @type {Command}
 */
export function load({ updates }, { doc }) {
  doc.transact(() => {
    for (const update of updates) Y.applyUpdate(doc, fromHex(update))
  })
}

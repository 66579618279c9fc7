/** The commands that the Yrs driver has too, then `genesis` and `load`. */

import * as Y from 'yjs'
import { Tree, canonical, importXML, snapshot } from '../../src/index.js'
import { fromHex, toHex, updateOf } from '../../test/helpers.js'

/** @import { Command } from '../main.js' */

/** @type {Command} */
export function open({ id, client, gc }, _, replicas) {
  const doc = new Y.Doc({ gc })
  doc.clientID = client
  replicas.set(id, new Tree(doc))
}

/** @type {Command} */
export function close({ id }, _, replicas) {
  replicas.delete(id)
}

/** @type {Command} */
export const apply = ({ update }, { doc }) => Y.applyUpdate(doc, fromHex(update))

/** @type {Command} */
export const edit = ({ ops }, tree) => ({ update: toHex(updateOf(tree.doc, () => tree.edit(ops))) })

/** @type {Command} */
export const diff = ({ state_vector }, { doc }) => ({ update: toHex(Y.encodeStateAsUpdate(doc, fromHex(state_vector))) })

/** @type {Command} */
export const version = (_, { doc }) => ({ state_vector: toHex(Y.encodeStateVector(doc)), snapshot: toHex(snapshot(doc)) })

/** @type {Command} */
export const show = (_, tree) => ({ canonical: canonical(tree) })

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

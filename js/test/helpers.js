/** What the tests and the driver share. */

import * as Y from 'yjs'
import { Tree } from '../src/index.js'

/** A client ID for replicas that only read. Yjs takes another if it receives edits under its own. */
export const READER = 2 ** 52 + 20_011

/** @param {Uint8Array} bytes */
export const toHex = (bytes) => Buffer.from(bytes).toString('hex')

/** @param {string} hex */
export const fromHex = (hex) => Uint8Array.from(Buffer.from(hex, 'hex'))

/**
 * A replica that keeps its tombstones.
 * @param {number} client
 * @param {Uint8Array[]} updates
 */
export function newTree(client, ...updates) {
  const tree = new Tree(new Y.Doc({ gc: false }))
  for (const update of updates) Y.applyUpdate(tree.doc, update)
  tree.doc.clientID = client
  return tree
}

/**
 * The update that one transaction makes: empty if it makes none.
 * @param {Y.Doc} doc
 * @param {() => unknown} transaction
 * @param {unknown} [origin]
 */
export function updateOf(doc, transaction, origin = null) {
  /** @type {Uint8Array} */
  let made = new Uint8Array()
  const listener = doc.on('update', (update) => {
    made = update
  })
  try {
    doc.transact(transaction, origin)
  } finally {
    doc.off('update', listener)
  }
  return made
}

/** Snapshots, and the documents at them. */

import * as decoding from 'lib0/decoding'
import * as Y from 'yjs'
import { Tree } from '../../src/index.js'
import { fromHex } from '../../test/helpers.js'

/** @import { Command } from '../main.js' */

/** @param {string} hex a snapshot's canonical encoding */
function decodeSnapshot(hex) {
  const decoder = decoding.createDecoder(fromHex(hex))
  const uint = () => decoding.readVarUint(decoder)
  /** @type {<T>(read: () => T) => T[]} */
  const list = (read) => Array.from({ length: uint() }, read)
  const clocks = new Map(list(() => [uint(), uint()]))
  const deleted = Y.createDeleteSet()
  list(() => deleted.clients.set(uint(), list(() => ({ clock: uint(), len: uint() }))))
  return Y.createSnapshot(deleted, clocks)
}

/** @type {Command} */
export function check_snapshot({ snapshot }) {
  decodeSnapshot(snapshot)
}

/** @type {Command} */
export function fork({ id, from, snapshot }, _, replicas) {
  const { doc } = /** @type {Tree} */ (replicas.get(from))
  replicas.set(id, new Tree(Y.createDocFromSnapshot(doc, decodeSnapshot(snapshot))))
}

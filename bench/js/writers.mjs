// Clients that only write attributes, and never lag once they sync. They emit the bytes that a replica
// each would, but share one: eight replicas of two million writes take minutes and over 6 GB.
import * as encoding from 'lib0/encoding'
import * as Y from 'yjs'
import { replica } from './replica.mjs'

/** The update of one write. @param {Y.Item} item whose origin is the value that it replaces */
function updateOf (item) {
  const encoder = new Y.UpdateEncoderV1()
  /** @param {number[]} numbers */
  const put = (...numbers) => numbers.forEach(n => encoding.writeVarUint(encoder.restEncoder, n))
  put(1, 1, item.id.client, item.id.clock)
  item.write(encoder, 0)
  if (item.origin) put(1, item.origin.client, 1, item.origin.clock, 1)
  else put(0)
  return encoder.toUint8Array()
}

/**
 * @param {Uint8Array} genesis @param {() => {target: Y.ID, key: string, value: string}} next
 * @returns {(id: number) => import('./collaborate.mjs').Client}
 */
export function attributeWriters (genesis, next) {
  const all = replica(1, [genesis])
  /** For each client, the winners that it sees of the attributes written since it synced. @type {Map<string, Y.ID | null>[]} */
  const views = []
  return client => {
    /** @type {Map<string, Y.ID | null>} */
    const view = new Map()
    views.push(view)
    function write () {
      const { target, key, value } = next()
      const element = /** @type {Y.ContentType} */ (Y.getItem(all.store, target).content).type
      const attribute = `${target.clock} ${key}`
      for (const each of views) if (!each.has(attribute)) each.set(attribute, element._map.get(key)?.lastId ?? null)
      const id = Y.createID(client, Y.getState(all.store, client))
      const update = updateOf(new Y.Item(id, null, view.get(attribute) ?? null, null, null, target, key, new Y.ContentAny([value])))
      view.set(attribute, id)
      Y.applyUpdate(all, update)
      return update
    }
    return { receive: () => view.clear(), write }
  }
}

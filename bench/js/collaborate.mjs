// Logs of updates by several clients, in causal order with the genesis first.
import * as Y from 'yjs'
import { VALUES, WORDS, chance, comment, drawing, idOf, int, pick, stroke, u32 } from './drawing.mjs'
import { edit, elements, replica } from './replica.mjs'
import { attributeWriters } from './writers.mjs'

/** @param {Y.Doc} doc @param {Uint8Array[]} updates */
export function applyAll (doc, updates) {
  doc.transact(() => { for (const u of updates) Y.applyUpdate(doc, u) })
  return doc
}

/** @param {number} n */
export function clientIds (n) {
  /** @type {Set<number>} */
  const ids = new Set()
  while (ids.size < n) ids.add(u32())
  return [...ids]
}

/**
 * The element or text with this ID, if the replica has received it and it is not removed.
 * @param {Y.Doc} doc @param {Y.ID | undefined} id @returns {any}
 */
function find (doc, id) {
  if (!id || id.clock >= Y.getState(doc.store, id.client)) return null
  const item = Y.getItem(doc.store, id)
  return item.deleted ? null : /** @type {Y.ContentType} */ (item.content).type
}

/** @typedef {{receive: (updates: Uint8Array[]) => unknown, write: () => Uint8Array}} Client */

/**
 * Eight clients edit in random turns. After every `period()` of its own edits a
 * client receives the shared log, except for the newest `lag()` updates.
 * @param {Uint8Array} genesis @param {number} count
 * @param {() => number} period @param {() => number} lag @param {(id: number) => Client} join
 */
function collaborate (genesis, count, period, lag, join) {
  const clients = clientIds(8).map(c => ({ ...join(c), seen: 0, wait: period() }))
  /** @type {{by: object, update: Uint8Array}[]} */
  const log = []
  while (log.length < count) {
    const me = pick(clients)
    if (me.wait-- === 0) {
      const upTo = Math.max(me.seen, log.length - lag())
      me.receive(log.slice(me.seen, upTo).filter(e => e.by !== me).map(e => e.update))
      me.seen = upTo
      me.wait = period()
    }
    log.push({ by: me, update: me.write() })
  }
  return [genesis, ...log.map(e => e.update)]
}

/** Clients with a replica each. @param {Uint8Array} genesis @param {(doc: Y.Doc) => void} change @returns {(id: number) => Client} */
const replicas = (genesis, change) => id => {
  const doc = replica(id, [genesis])
  return { receive: updates => applyAll(doc, updates), write: () => edit(doc, () => change(doc)) }
}

/** Inserts, attribute writes, removals and text edits. @param {number} size of the drawing @param {number} count */
export function mixed (size, count) {
  const { genesis, groups, shapes, texts } = drawing(size)
  return collaborate(genesis, count, () => 10 + int(90), () => int(400), replicas(genesis, doc => {
    for (;;) {
      const roll = int(100)
      const node = find(doc, pick(roll < 35 ? groups : roll < 80 ? shapes : texts))
      if (!node) continue
      if (roll < 35) { // 30% new paths, 5% new comments
        const el = roll < 30 ? stroke() : comment()
        node.insert(chance(70) ? node.length : int(node.length + 1), [el])
        if (roll < 30) shapes.push(idOf(el)); else texts.push(idOf(el.get(0)))
      } else if (roll < 70) { // 35% attribute writes
        const key = pick(Object.keys(VALUES))
        node.setAttribute(key, VALUES[key]())
      } else if (roll < 80) { // 10% removals
        node.parent.delete(node.parent.toArray().indexOf(node), 1)
      } else if (node.length > 0 && chance(30)) { // 20% text edits
        node.delete(int(node.length), 1)
      } else {
        node.insert(int(node.length + 1), pick(WORDS).slice(0, 1 + int(5)))
      }
      return
    }
  }))
}

/** 90% of the writes go to the transform of one of ten hot shapes. @param {number} size of the drawing @param {number} count */
export function drag (size, count) {
  const { genesis, shapes } = drawing(size)
  const hot = Array.from({ length: 10 }, () => pick(shapes))
  return collaborate(genesis, count, () => 24 + int(36), () => 0, attributeWriters(genesis, () => {
    const [target, key] = chance(90) ? [pick(hot), 'transform'] : [pick(shapes), pick(Object.keys(VALUES))]
    return { target, key, value: VALUES[key]() }
  }))
}

/** Each client inserts a first child, having seen only the genesis. @param {number} clients */
export function sameSpot (clients) {
  const { genesis } = drawing(1)
  return [genesis, ...clientIds(clients).map(client => {
    const doc = replica(client, [genesis])
    return edit(doc, () => elements(doc)[0].insert(0, [stroke()]))
  })]
}

// Histories of a map, an array and a text. No two edits conflict, so every engine must reach the same content.
import * as Y from 'yjs'
import { applyAll, clientIds } from './collaborate.mjs'
import { chance, id, int, phrase, pick, u32 } from './drawing.mjs'
import { edit, play, replica, rootOf } from './replica.mjs'

/** @typedef {import('./replica.mjs').Edit} Edit */

/**
 * @typedef {object} History
 * @property {unknown} start the root's content in the genesis
 * @property {[client: number, seen: number, edit: Edit][]} turns who made each edit, having seen how many of the turns before
 * @property {Edit[]} edits the same edits, for one replica to make
 * @property {Uint8Array[]} updates the genesis, and the update of each turn
 */

const CLIENTS = 8

const coordinate = () => (100 * int(2000) + 1 + int(99)) / 100
/** @type {Record<string, () => unknown>} */
const FIELDS = { name: phrase, x: coordinate, y: coordinate, count: () => int(1000), done: () => chance(50) }

/**
 * Clients make the edits in random turns, each having seen all before.
 * @param {Y.Doc} doc the genesis @param {string} name @param {number} clients @param {Edit[]} edits @returns {History}
 */
function inTurns (doc, name, clients, edits) {
  const root = rootOf(doc, name)
  const ids = clientIds(clients)
  /** @type {History} */
  const history = { start: root.toJSON(), turns: edits.map((step, n) => [int(clients), n, step]), edits, updates: [Y.encodeStateAsUpdate(doc)] }
  for (const [client, , step] of history.turns) {
    doc.clientID = ids[client]
    history.updates.push(edit(doc, () => play(root, step)))
  }
  return history
}

/** A map of nested maps, and as many writes to a random field of a random one. @param {number} count */
export function records (count) {
  const doc = replica(u32())
  const keys = Array.from({ length: count }, id)
  doc.transact(() => {
    for (const key of keys) doc.getMap('map').set(key, new Y.Map(Object.entries(FIELDS).map(([field, value]) => [field, value()])))
  })
  return inTurns(doc, 'map', CLIENTS, keys.map(() => {
    const field = pick(Object.keys(FIELDS))
    return { record: pick(keys), field, value: FIELDS[field]() }
  }))
}

/** One client inserts short strings at random indexes. @param {number} count */
export const randomInserts = count => inTurns(replica(u32()), 'array', 1, Array.from({ length: count }, (_, n) => ({ at: int(n + 1), value: id() })))

/**
 * Clients type at once, each in a paragraph of its own, and see each other's keystrokes only when a round ends.
 * A round of a single keystroke follows each long one: a pause, after which Loro need not look further back.
 * @param {number} count @returns {History}
 */
export function typists (count) {
  const EMPTY = '- .\n'
  const doc = replica(u32())
  doc.getText('text').insert(0, EMPTY.repeat(CLIENTS))
  const updates = [Y.encodeStateAsUpdate(doc)]
  /** @type {History} */
  const history = { start: doc.getText('text').toJSON(), turns: [], edits: [], updates }
  const clients = clientIds(CLIENTS).map(client => ({ doc: replica(client, updates), length: 0, cursor: 0, ahead: '' }))
  /** Where a client's own text starts. @param {number} client */
  const startOf = client => clients.slice(0, client).reduce((sum, c) => sum + c.length + EMPTY.length, EMPTY.indexOf('.'))
  for (let round = 0; history.turns.length < count; round++) {
    const seen = history.turns.length
    const starts = clients.map((_, client) => startOf(client))
    for (let n = Math.min(round % 2 ? 1 : 100 + int(600), count - seen, Math.ceil(count / 20)); n > 0; n--) {
      const client = int(CLIENTS)
      const me = clients[client]
      const { at, value } = keystroke(me)
      const step = { at: starts[client] + at, value }
      updates.push(edit(me.doc, () => play(me.doc.getText('text'), step)))
      history.turns.push([client, seen, step])
      history.edits.push({ at: startOf(client) + at, value })
    }
    clients.forEach((me, client) => applyAll(me.doc, updates.slice(1 + seen).filter((_, n) => history.turns[seen + n][0] !== client)))
  }
  return history
}

/**
 * Returns the next keystroke in a paragraph. Of all, 10% are backspaces, and 2% follow a jump of the cursor.
 * @param {{length: number, cursor: number, ahead: string}} paragraph
 */
function keystroke (paragraph) {
  if (chance(2)) paragraph.cursor = int(paragraph.length + 1)
  if (paragraph.cursor > 0 && chance(10)) {
    paragraph.length--
    return { at: --paragraph.cursor }
  }
  const ahead = paragraph.ahead || phrase() + pick([' ', ' ', ' ', ', ', '. '])
  paragraph.ahead = ahead.slice(1)
  paragraph.length++
  return { at: paragraph.cursor++, value: ahead[0] }
}

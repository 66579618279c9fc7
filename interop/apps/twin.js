/** Stock Yjs as the twin of a Go replica, for every shared type. */

import { fullHash } from '../../js/src/index.js'
import { emitted, fromHex, sorted, toHex } from './wire.js'

/**
 * The module's own copy of Yjs, since the full hash knows types by their classes.
 * @type {typeof import('yjs')}
 */
const Y = await import(new URL('../../js/node_modules/yjs/dist/yjs.mjs', import.meta.url).href)

/** @import { Doc, YEvent } from 'yjs' */
/** @typedef {Record<string, any>} Json */
/** @typedef {{ doc: Doc, events: Json[] }} Twin */
/** @typedef {(request: Json, twin: Twin) => object} Command */

const ROOTS = { array: Y.Array, map: Y.Map, text: Y.Text, xml: Y.XmlFragment }

/** @type {(object: Json, convert: (value: any) => unknown) => Json} */
const mapValues = (object, convert) => Object.fromEntries(Object.entries(object).map(([key, value]) => [key, convert(value)]))

/** @type {Record<string, (content: any) => unknown>} what an object with such a key stands for */
const MAKERS = {
  $bytes: fromHex,
  $bigint: BigInt,
  $float: Number,
  $doc: ({ guid, options }) => new Y.Doc({ guid, ...options }),
  $map: (entries) => new Y.Map(Object.entries(mapValues(entries, make))),
  $array: (values) => Y.Array.from(values.map(make)),
  $text: (text) => new Y.Text(text),
  $xmltext: (text) => new Y.XmlText(text),
  $element: (tag) => new Y.XmlElement(tag),
  $fragment: () => new Y.XmlFragment(),
}

/** @type {(spec: any) => any} */
function make(spec) {
  if (Array.isArray(spec)) return spec.map(make)
  if (typeof spec !== 'object' || spec === null) return spec
  const [key] = Object.keys(spec)
  return key?.startsWith('$') ? MAKERS[key](spec[key]) : mapValues(spec, make)
}

/** @param {any} type */
const nameOf = (type) => (type._item ? `${type._item.id.client}:${type._item.id.clock}` : Y.findRootTypeKey(type))

/**
 * A value as JSON, in which a shared type is only its name.
 * @type {(value: any) => unknown}
 */
function describe(value) {
  if (value instanceof Y.AbstractType) return { $type: nameOf(value) }
  if (value instanceof Y.Doc) return { $doc: value.guid }
  if (value instanceof Uint8Array) return { $bytes: toHex(value) }
  if (typeof value === 'bigint') return { $bigint: String(value) }
  if (typeof value === 'number' && !Number.isFinite(value)) return { $float: String(value) }
  if (Array.isArray(value)) return value.map(describe)
  return typeof value === 'object' && value !== null ? mapValues(value, describe) : value
}

/** @type {(type: any, delta: Json[]) => Json[]} */
const describeDelta = (type, delta) =>
  delta.map(({ insert, ...op }) => {
    if (insert === undefined) return op
    if (typeof insert === 'string') return { ...op, text: insert }
    return { ...op, values: describe(type instanceof Y.Text ? [insert] : insert) }
  })

/** @type {(type: any) => Json} */
const keysOf = (type) => (type instanceof Y.Map ? Object.fromEntries(type) : (type.getAttributes?.() ?? {}))

/** @type {(type: any) => Json[]} */
const deltaOf = (type) => type.toDelta?.() ?? [{ insert: type.toArray?.() ?? [] }]

/**
 * What each index of a list holds.
 * @type {(type: any) => any[]}
 */
const listOf = (type) => deltaOf(type).flatMap(({ insert }) => (typeof insert === 'string' ? insert.split('') : type instanceof Y.Text ? [insert] : insert))

/** @type {(doc: Doc, path: any[]) => any} */
const at = (doc, [root, ...steps]) => steps.reduce((type, step) => (typeof step === 'string' ? keysOf(type)[step] : listOf(type)[step]), doc.share.get(root))

/** @type {(root: string, event: YEvent<any>) => Json} */
function describeEvent(root, { target, path, keys, delta }) {
  const now = keysOf(target)
  const changes = Array.from(keys, ([key, { action, oldValue }]) => [
    key,
    { added: action === 'add', deleted: action === 'delete', old: describe(oldValue), value: describe(now[key]) },
  ])
  return { name: nameOf(target), path: [root, ...path], keys: Object.fromEntries(changes), delta: describeDelta(target, delta) }
}

/** @type {(request: Json) => Twin} */
export function open({ client }) {
  const doc = new Y.Doc({ gc: false })
  doc.clientID = client
  /** @type {Twin} */
  const twin = { doc, events: [] }
  for (const [name, kind] of Object.entries(ROOTS)) {
    doc.get(name, kind).observeDeep((/** @type {YEvent<any>[]} */ events, /** @type {Json} */ { origin }) => {
      if (origin === twin) twin.events.push(...events.map((event) => describeEvent(name, event)))
    })
  }
  return twin
}

/**
 * On a deletion Yjs compares marks by identity. Copies make it act as it does on a loaded document.
 * @param {any} text
 */
function forgetIdentities(text) {
  for (let item = text._start; item; item = item.right) {
    if (item.content instanceof Y.ContentFormat) item.content.value = structuredClone(item.content.value)
  }
  return text
}

/** @type {Record<string, (type: any, step: Json) => void>} */
const EDITS = {
  set: (type, { key, value }) => (type instanceof Y.Map ? type.set(key, make(value)) : type.setAttribute(key, make(value))),
  unset: (type, { key }) => (type instanceof Y.Map ? type.delete(key) : type.removeAttribute(key)),
  insert: (type, { index, values }) => type.insert(index, make(values)),
  push: (type, { values }) => type.push(make(values)),
  delete: (type, { index, length }) => forgetIdentities(type).delete(index, length),
  type: (type, { index, text }) => type.insert(index, text),
  embed: (type, { index, value, marks }) => type.insertEmbed(index, make(value), sorted(marks)),
  format: (type, { index, length, marks }) => type.format(index, length, sorted(marks)),
  delta: (type, { delta }) =>
    forgetIdentities(type).applyDelta(delta.map((/** @type {Json} */ op) => ({ ...op, insert: make(op.insert), attributes: sorted(op.attributes) }))),
}

/** @type {Command} */
export const edit = ({ steps }, twin) =>
  emitted(twin.doc, () => twin.doc.transact(() => steps.forEach((/** @type {Json} */ step) => EDITS[step.do](at(twin.doc, step.path), step)), twin))

/** @type {Command} */
export const apply_v2 = ({ update }, twin) => emitted(twin.doc, () => Y.applyUpdateV2(twin.doc, fromHex(update), twin))

/** @type {Command} */
export const diff = ({ state_vector }, { doc }) => ({ update: toHex(Y.encodeStateAsUpdate(doc, fromHex(state_vector))) })

/** @type {Command} */
export const state_v2 = (_, { doc }) => ({ update: toHex(Y.encodeStateAsUpdateV2(doc)) })

/** @type {Command} */
export function position({ path, index, left }, { doc }) {
  const made = Y.createRelativePositionFromTypeIndex(at(doc, path), index, left ? -1 : 0)
  return { update: toHex(Y.encodeRelativePosition(made)) }
}

/**
 * JSON.stringify refuses a BigInt, for which Go writes its digits.
 * @param {unknown} value
 */
const stringify = (value) => JSON.stringify(value, (_, v) => (typeof v === 'bigint' ? `$bigint${v}` : v)).replaceAll(/"\$bigint(-?\d+)"/g, '$1')

/** @type {(doc: Doc, json: Json) => string} */
function placeOf(doc, json) {
  const place = Y.createAbsolutePositionFromRelativePosition(Y.createRelativePositionFromJSON(json), doc, false)
  return place && !place.type._item?.deleted ? `${place.index} in ${nameOf(place.type)}` : ''
}

/** @type {(request: Json, twin: Twin) => Promise<object>} */
export const hash = async (_, { doc }) => ({ hash: await fullHash(/** @type {any} */ (doc)) })

/**
 * All that the twin shows, and its events since the last call.
 * @type {(request: Json, twin: Twin) => Promise<object>}
 */
export async function read({ positions }, twin) {
  const { doc, events } = twin
  const queue = [...doc.share.values()]
  /** @type {Json} */
  const types = {}
  for (const type of queue) {
    const keys = keysOf(type)
    types[nameOf(type)] = { keys: describe(keys), delta: describeDelta(type, deltaOf(type)) }
    queue.push(...[...Object.values(keys), ...listOf(type)].filter((value) => value instanceof Y.AbstractType))
  }
  return {
    types,
    events: events.splice(0),
    json: mapValues(Object.fromEntries(doc.share), stringify),
    ...(await hash({}, twin)),
    places: (positions ?? []).map((/** @type {Json} */ json) => placeOf(doc, json)),
  }
}

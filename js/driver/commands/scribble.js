/** Random edits of everything that Yjs can hold and the XML tree does not show. */

import * as prng from 'lib0/prng'
import * as Y from 'yjs'
import { toHex, updateOf } from '../../test/helpers.js'

/** @import { Command } from '../main.js' */
/** @typedef {prng.PRNG} Random */

const KEYS = ['a', 'b', 'é', '']
const WORDS = ['x', 'word ', 'é', '🌍', 'a🚲b', '\n']
const VALUES = [0, -1, 2 ** 31, 0.5, 0.1, 1e300, '', 'text', '🌍', true, false, null, [], [1, ['x']], { k: { n: null } }]
const FORMATS = [{ bold: true }, { bold: null }, { link: { href: '#a' } }, { bold: true, size: 2 }]

/** @param {Y.Doc} doc */
const roots = (doc) => ({ map: doc.getMap('map'), array: doc.getArray('array'), text: doc.getText('text'), xml: doc.getXmlFragment('xml') })

/** @param {Random} random */
const value = (random) =>
  prng.oneOf(random, [
    () => prng.oneOf(random, VALUES),
    () => prng.oneOf(random, VALUES),
    () => [undefined, 2n ** 60n, Uint8Array.of(1)],
    () => prng.uint8Array(random, 3),
    () => new Y.Map(),
    () => new Y.Array(),
    () => new Y.Text(prng.oneOf(random, WORDS)),
    () => new Y.Doc({ guid: prng.word(random, 4, 4), autoLoad: prng.bool(random), meta: { n: 1 } }),
  ])()

/**
 * Every live type. Map keys are sorted, so that the order of delivery does not decide what is edited.
 * @param {Y.Doc} doc
 */
function liveTypes(doc) {
  /** @type {unknown[]} */
  const types = Object.values(roots(doc))
  for (const type of types) {
    /** @type {unknown[]} */
    let inside = []
    if (type instanceof Y.Map) inside = KEYS.map((key) => type.get(key))
    if (type instanceof Y.Array || type instanceof Y.XmlFragment) inside = type.toArray()
    types.push(...inside.filter((each) => each instanceof Y.AbstractType))
  }
  return types
}

/**
 * Formats a range unless it starts or ends inside a surrogate pair. Yjs would cut the pair there even if
 * it wrote nothing, and so differ from its own peers.
 * @type {(type: Y.Text, index: number, length: number, formats: object) => void}
 */
function format(type, index, length, formats) {
  const units = type.toDelta().map((/** @type {any} */ { insert }) => (typeof insert === 'string' ? insert : ' ')).join('')
  if ([index, index + length].every((at) => (units.codePointAt(at - 1) ?? 0) <= 0xffff)) type.format(index, length, formats)
}

/** @type {(random: Random, type: unknown) => void} */
function editType(random, type) {
  const key = prng.oneOf(random, KEYS)
  const action = prng.int32(random, 0, 5)
  if (type instanceof Y.Map) return void (action === 0 ? type.delete(key) : type.set(key, value(random)))
  if (!(type instanceof Y.Array || type instanceof Y.Text || type instanceof Y.XmlFragment)) return

  const index = prng.int32(random, 0, type.length)
  const length = prng.int32(random, 0, Math.min(3, type.length - index))
  if (action < 2) {
    type.delete(index, length)
  } else if (type instanceof Y.Array) {
    type.insert(index, Array.from({ length: action - 1 }, () => value(random)))
  } else if (type instanceof Y.Text) {
    if (action === 2) format(type, index, length, { ...prng.oneOf(random, FORMATS) })
    else if (action === 3) type.insertEmbed(index, { image: key })
    else type.insert(index, prng.oneOf(random, WORDS))
  } else if (action === 2 && type instanceof Y.XmlElement) {
    type.setAttribute(key, /** @type {any} */ (prng.oneOf(random, VALUES)))
  } else {
    const node = prng.oneOf(random, [() => new Y.XmlElement('p'), () => new Y.XmlText('t'), () => new Y.XmlHook('hook')])()
    type.insert(index, [/** @type {any} */ (node)])
  }
}

/**
 * Makes one transaction of up to four edits, chosen by `seed`.
 * @type {Command}
 */
export function scribble({ seed }, { doc }) {
  const random = prng.create(seed)
  const update = updateOf(doc, () => {
    for (let n = prng.int32(random, 1, 4); n > 0; n--) editType(random, prng.oneOf(random, liveTypes(doc)))
  })
  return { update: toHex(update) }
}

/** @type {(type: unknown) => unknown} */
function describe(type) {
  if (type instanceof Y.Text) return { delta: type.toDelta() }
  if (type instanceof Y.Map) return { map: KEYS.map((key) => type.get(key)) }
  if (type instanceof Y.XmlElement) return { attributes: KEYS.map((key) => type.getAttribute(key)), children: type.toArray() }
  if (type instanceof Y.Array || type instanceof Y.XmlFragment) return { list: type.toArray() }
  if (type instanceof Y.Doc) return { guid: type.guid, autoLoad: type.autoLoad, meta: type.meta }
  return typeof type === 'bigint' || type === undefined ? { other: String(type) } : type
}

/**
 * Reads all that `scribble` writes, as JSON text.
 * @type {Command}
 */
export function scribbled(_, { doc }) {
  // JSON.stringify calls toJSON before the replacer, so the replacer looks the value up again.
  const json = JSON.stringify(roots(doc), function (key) {
    return describe(this[key])
  })
  return { json }
}

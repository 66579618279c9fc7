/** What a single node says, wherever it is shown. */

import * as Y from 'yjs'
import { XTXP, compareUTF8, join } from './names.js'

/** @typedef {Y.XmlElement<any> | Y.XmlText} Node */
/** @typedef {Y.XmlFragment} Parent an element, or the fragment that holds the top-level nodes */
/** @typedef {'element' | 'text' | 'comment' | 'cdata' | 'pi' | 'doctype' | 'xml-decl'} Kind */

export const PLACEMENT = 'xtxp:at'

/** @type {Map<string, Kind>} */
export const RESERVED = new Map(
  /** @type {const} */ (['comment', 'cdata', 'pi', 'doctype', 'xml-decl']).map((kind) => [join(XTXP, kind), kind]),
)

/** @param {Node} node */
export const itemOf = (node) => /** @type {Y.Item} */ (node._item)

/**
 * The type that a list item holds, if it holds one.
 * @param {Y.Item | Y.GC} item
 */
export const listedType = (item) =>
  item instanceof Y.Item && item.parentSub === null && item.content instanceof Y.ContentType ? item.content.type : null

/**
 * @param {unknown} type
 * @returns {type is Node}
 */
export const isNode = (type) =>
  type instanceof Y.XmlText || (type instanceof Y.XmlElement && !type.nodeName.startsWith(PLACEMENT))

/** @param {unknown} type */
export const isOrdinary = (type) => isNode(type) && kindOf(type) === 'element'

/**
 * Whether a type can show a node as its child: a text shows none, and a reserved element only texts.
 * @param {unknown} parent
 * @param {Node} node
 */
export const canShow = (parent, node) =>
  !isNode(parent) || isOrdinary(parent) || (parent instanceof Y.XmlElement && node instanceof Y.XmlText)

/**
 * What a node stands for in XML. An element's expanded name is its `nodeName`.
 * @param {Node} node
 * @returns {Kind}
 */
export const kindOf = (node) => (node instanceof Y.XmlText ? 'text' : (RESERVED.get(node.nodeName) ?? 'element'))

/**
 * A node's ID as `client:clock`. It is the same in every replica and, in the linked profile, survives moves.
 * @param {Node} node
 */
export const idOf = (node) => `${itemOf(node).id.client}:${itemOf(node).id.clock}`

/**
 * The live items of a type's list.
 * @param {Y.AbstractType<any>} type
 */
export function* liveItems(type) {
  for (let item = type._start; item; item = item.right) if (!item.deleted) yield item
}

/**
 * A node's attributes as they are stored.
 * @param {Node} node
 * @returns {Generator<[string, unknown]>}
 */
export function* storedAttributes(node) {
  for (const [name, { deleted, content }] of node._map) {
    if (deleted || !(content instanceof Y.ContentAny || content instanceof Y.ContentJSON)) continue
    const value = content.arr.at(-1)
    if (value !== undefined) yield [name, value]
  }
}

/**
 * JSON content can escape half of a surrogate pair, which reads as U+FFFD.
 * @param {string} value
 */
const wellFormed = (value) => value.replaceAll(/\p{Surrogate}/gu, '\uFFFD')

/**
 * JSON text that is the same in every replica: relays reorder an object's keys.
 * @param {unknown} value
 * @returns {string}
 */
function json(value) {
  if (typeof value === 'bigint') return String(value)
  if (typeof value === 'string') return JSON.stringify(wellFormed(value))
  if (Array.isArray(value) || value instanceof Uint8Array) return `[${Array.from(value, json)}]`
  if (typeof value !== 'object' || value === null) return JSON.stringify(value ?? null)
  const members = new Map(Object.entries(value).flatMap(([key, member]) => (member === undefined ? [] : [[wellFormed(key), member]])))
  const sorted = [...members].toSorted(([a], [b]) => compareUTF8(a, b))
  return `{${sorted.map(([key, member]) => `${json(key)}:${json(member)}`)}}`
}

/**
 * A node's attributes by expanded name. A value that is not a string reads as its JSON text.
 * @param {Node} node
 * @returns {Map<string, string>}
 */
export const attributes = (node) =>
  new Map(Array.from(storedAttributes(node), ([name, value]) => [name, typeof value === 'string' ? wellFormed(value) : json(value)]))

/**
 * The text of a text node, comment, CDATA section, processing instruction or DOCTYPE.
 * @param {Node} node
 * @param {string} [embed] what an embed reads as; by default one unit, so that indexes are offsets
 * @returns {string}
 */
export function text(node, embed = '\uFFFC') {
  if (isOrdinary(node)) return ''
  let out = ''
  for (const item of liveItems(node)) {
    if (node instanceof Y.XmlText) {
      if (item.content instanceof Y.ContentString) out += item.content.str
      else if (item.countable) out += embed.repeat(item.length)
    } else {
      const child = listedType(item)
      if (child instanceof Y.XmlText) out += text(child, embed)
    }
  }
  return out
}

/** The full hash: of all that a Y.Doc holds, with typed values, formatting and nested types. */

import * as Y from 'yjs'
import { sha256 } from './canonical.js'
import { Layout } from './layout.js'
import { compareUTF8 } from './names.js'
import { PLACEMENT, isOrdinary, listedType, liveItems } from './nodes.js'

/** @import { Parent } from './nodes.js' */
/** @typedef {Y.AbstractType<any>} Type */
/** @typedef {{ marks: Map<string, unknown>, text?: string, value?: unknown }} Unit characters, or one value */

const [END, KEY, MARKS, TEXT, ANY, SUBDOC, TYPE] = [0, 1, 2, 3, 4, 5, 6]
const [ANY_ARRAY, ANY_OBJECT, ANY_FLOAT64] = [117, 118, 123]
const ONE_NAN = [ANY_FLOAT64, 0x7f, 0xf8, 0, 0, 0, 0, 0, 0]
const PRIVATE_ROOTS = new Set(['xtxp', 'xtxp.removed'])

/**
 * The entries that have a value, sorted.
 * @template T
 * @param {Iterable<[string, T]>} entries
 */
const defined = (entries) => [...entries].filter(([, value]) => value !== undefined).toSorted(([a], [b]) => compareUTF8(a, b))

/** @type {(out: Y.UpdateEncoderV1, entries: Iterable<[string, unknown]>) => void} */
function writeObject(out, entries) {
  const members = defined(entries)
  out.writeInfo(ANY_OBJECT)
  out.writeLen(members.length)
  for (const [key, member] of members) {
    out.writeString(key)
    writeAny(out, member)
  }
}

/**
 * lib0's encoding of a value, in the one form that all equal values have.
 * @type {(out: Y.UpdateEncoderV1, value: unknown) => void}
 */
function writeAny(out, value) {
  if (typeof value === 'bigint' && Number.isSafeInteger(Number(value))) {
    out.writeAny(Number(value))
  } else if (Number.isNaN(value)) {
    for (const byte of ONE_NAN) out.writeInfo(byte)
  } else if (Array.isArray(value)) {
    out.writeInfo(ANY_ARRAY)
    out.writeLen(value.length)
    for (const element of value) writeAny(out, element)
  } else if (typeof value === 'object' && value !== null && !(value instanceof Uint8Array)) {
    writeObject(out, Object.entries(value))
  } else {
    out.writeAny(value === 0 ? 0 : (value ?? null))
  }
}

/** @param {Map<string, unknown>} marks */
function fingerprint(marks) {
  const out = new Y.UpdateEncoderV1()
  writeObject(out, marks)
  return out.toUint8Array().join()
}

/**
 * A number in JSON that is too large for a float reads as null.
 * @param {unknown} value
 */
const asJSON = (value) => (value === undefined ? value : JSON.parse(JSON.stringify(value)))

/** @param {Y.Item['content']} content */
const valuesOf = (content) => (content instanceof Y.ContentJSON || content instanceof Y.ContentEmbed ? content.getContent().map(asJSON) : content.getContent())

/** @param {Type} type */
const entriesOf = (type) => defined(Array.from(type._map, ([key, item]) => [key, item.deleted ? undefined : valuesOf(item.content).at(-1)]))

/**
 * The units that a type's list shows.
 * @param {Type} type
 * @param {Layout} [layout] for the root and the elements of the XML tree, whose children it decides
 */
function unitsOf(type, layout) {
  /** @type {Map<unknown, Type> | undefined} */
  const children = layout && new Map(Array.from(layout.slots(/** @type {Parent} */ (type)), ([node, shownBy]) => [shownBy, node]))
  const hasText = !children || isOrdinary(type)
  const hidesPlacements = type._item === null || type instanceof Y.XmlFragment
  /** @type {Unit[]} */
  const units = []
  let marks = new Map()
  for (const item of liveItems(type)) {
    const { content } = item
    const listed = listedType(item)
    if (content instanceof Y.ContentFormat) {
      if (hasText) marks = new Map(marks).set(content.key, asJSON(content.value) ?? undefined)
    } else if (content instanceof Y.ContentString) {
      if (hasText) units.push({ marks, text: content.str })
    } else if (children) {
      if (children.has(listed)) units.push({ marks, value: children.get(listed) })
    } else if (!(hidesPlacements && listed instanceof Y.XmlElement && listed.nodeName.startsWith(PLACEMENT))) {
      for (const value of valuesOf(content)) units.push({ marks, value })
    }
  }
  return units
}

/** The bytes that are hashed. */
class Writer {
  out = new Y.UpdateEncoderV1()
  /** @type {[Type, Layout | undefined][]} the types that have been mentioned, in order */
  queue = []

  /** @type {(value: unknown, layout?: Layout) => void} */
  value(value, layout) {
    if (value instanceof Y.AbstractType) {
      this.out.writeInfo(TYPE)
      value._write(this.out)
      this.queue.push([value, value instanceof Y.XmlElement ? layout : undefined])
    } else if (value instanceof Y.Doc) {
      this.out.writeInfo(SUBDOC)
      this.out.writeString(value.guid)
    } else {
      this.out.writeInfo(ANY)
      writeAny(this.out, value)
    }
  }

  /** @type {(tag: number, string: string) => void} */
  string(tag, string) {
    this.out.writeInfo(tag)
    this.out.writeString(string)
  }

  /** @type {(type: Type, layout?: Layout) => void} */
  type(type, layout) {
    for (const [key, value] of entriesOf(type)) {
      this.string(KEY, key)
      this.value(value)
    }
    let before = new Map()
    let stretch = ''
    const endStretch = () => {
      if (stretch) this.string(TEXT, stretch)
      stretch = ''
    }
    for (const { marks, text, value } of unitsOf(type, layout)) {
      if (marks !== before && fingerprint(marks) !== fingerprint(before)) {
        endStretch()
        this.out.writeInfo(MARKS)
        writeObject(this.out, marks)
      }
      before = marks
      if (text === undefined) {
        endStretch()
        this.value(value, layout)
      } else {
        stretch += text
      }
    }
    endStretch()
    this.out.writeInfo(END)
  }
}

/**
 * The SHA-256, in hex, of every root of a document. Equal content has an equal hash, whatever its history.
 * @param {Y.Doc} doc
 */
export async function fullHash(doc) {
  const writer = new Writer()
  const tree = doc.share.has('xmesh') ? new Layout(doc) : undefined
  for (const [name, root] of defined(doc.share)) {
    const layout = name === 'xmesh' ? tree : undefined
    if (PRIVATE_ROOTS.has(name) || entriesOf(root).length + unitsOf(root, layout).length === 0) continue
    writer.string(KEY, name)
    writer.queue.push([root, layout])
  }
  writer.out.writeInfo(END)
  for (const [type, layout] of writer.queue) writer.type(type, layout)
  return sha256(Uint8Array.from(writer.out.toUint8Array()))
}

/** The JSON operations on maps, arrays and texts, on stock Yjs. */

import * as Y from 'yjs'
import { XtxpError } from '../src/index.js'
import { parseFragment } from '../src/parse.js'
import { forgetIdentities, sorted } from './richtext.js'

/** @import { Source } from '../src/parse.js' */
/** @typedef {Record<string, any>} Json */

const PRIVATE_ROOTS = new Set(['xtxp', 'xtxp.removed'])

/** @param {Y.AbstractType<any>} type */
function contentsOf(type) {
  const contents = []
  for (let item = type._start; item; item = item.right) contents.push(item.content)
  return contents
}

/**
 * The class that a root has by what it has held, if that tells.
 * @type {(doc: Y.Doc, name: string) => any}
 */
function shapeOf(doc, name) {
  const root = doc.get(name)
  const contents = contentsOf(root).filter((content) => !(content instanceof Y.ContentDeleted))
  const hasText = contents.some((content) => [Y.ContentString, Y.ContentEmbed, Y.ContentFormat].some((kind) => content instanceof kind))
  const hasXML = contents.some((content) => content instanceof Y.ContentType && (content.type instanceof Y.XmlElement || content.type instanceof Y.XmlText))
  if (hasXML || name === 'xmesh') return Y.XmlFragment
  if (hasText) return Y.Text
  if (contents.length > 0) return Y.Array
  return root._map.size > 0 ? Y.Map : undefined
}

/** @param {Y.Doc} doc */
export function jsonOf(doc) {
  const names = [...doc.share].filter(([name, root]) => !PRIVATE_ROOTS.has(name) && (root._start || root._map.size > 0))
  return Object.fromEntries(names.map(([name]) => [name, doc.get(name, shapeOf(doc, name)).toJSON()]))
}

/** @type {(type: any, step: string | number) => any} */
function stepInto(type, step) {
  if (typeof step === 'string') {
    if (type instanceof Y.Array) throw new XtxpError('wrong_kind', 'an array has no keys')
    const value = type instanceof Y.Map ? type.get(step) : type.getAttribute(step)
    if (value === undefined) throw new XtxpError('no_key', `there is no key ${step}`)
    return value
  }
  if (type instanceof Y.Map) throw new XtxpError('wrong_kind', 'a map has no indexes')
  checkRange(type, step, 1)
  if (!(type instanceof Y.Text)) return type.get(step)
  return type.toDelta().flatMap((/** @type {Json} */ { insert }) => (typeof insert === 'string' ? insert.split('') : [insert]))[step]
}

/**
 * The type at a path, which must be of one of the classes. An empty root becomes the first.
 * @type {(doc: Y.Doc, path: any[], classes: any[]) => any}
 */
function typeAt(doc, [name, ...steps], classes) {
  if (PRIVATE_ROOTS.has(name)) throw new XtxpError('reserved_name', `the root ${name} is the format's`)
  let type = doc.get(name, shapeOf(doc, name) ?? (steps.length === 0 ? classes[0] : typeof steps[0] === 'string' ? Y.Map : Y.Array))
  for (const step of steps) type = type instanceof Y.AbstractType && stepInto(type, step)
  if (!classes.some((kind) => type instanceof kind)) throw new XtxpError('wrong_kind', 'the path leads to another kind of value')
  type._searchMarker = null // a marker can change on which side of a tombstone an insert goes
  return type
}

/** @type {(type: any, index: number, len?: number) => void} */
function checkRange(type, index, len = 0) {
  if (index < 0 || len < 0 || index + len > type.length) throw new XtxpError('out_of_range', `${index} and ${len} pass the length ${type.length}`)
}

/** @param {unknown} value */
const isObject = (value) => typeof value === 'object' && value !== null && !Array.isArray(value)

/** @type {(object: Json, as: (key: string) => unknown) => Y.Map<unknown>} */
const mapOf = (object, as) => new Y.Map(Object.entries(sorted(object)).map(([key, member]) => [key, valueAs(member, as(key))]))

/** @type {Record<string, (value: any) => unknown>} */
const FORMS = {
  map: (value) => mapOf(value, () => undefined),
  array: (value) => Y.Array.from(value),
  text: (value) => new Y.Text(value),
  shared(value) {
    if (Array.isArray(value)) return Y.Array.from(/** @type {any[]} */ (value.map(FORMS.shared)))
    return isObject(value) ? mapOf(value, () => 'shared') : value
  },
  xml_text: (value) => new Y.XmlText(value),
  xml_element: (value) => new Y.XmlElement(value),
  xml_fragment: () => new Y.XmlFragment(),
  bytes: (value) => Uint8Array.from(Buffer.from(value, 'base64')),
  subdoc: ({ guid, options }) => new Y.Doc({ guid, ...options }),
}

/** @type {(value: any, as: any) => any} */
function valueAs(value, as) {
  if (as === undefined) return value
  return isObject(as) ? mapOf(value, (key) => as[key]) : FORMS[as](value)
}

/** @type {(source: Source) => Y.XmlElement | Y.XmlText} */
function nodeOf(source) {
  if (typeof source === 'string') return new Y.XmlText(source)
  const element = new Y.XmlElement(source.tag)
  for (const [name, value] of source.attributes) element.setAttribute(name, value)
  element.insert(0, source.children.map(nodeOf))
  return element
}

/**
 * Yjs writes marks in the order of the object's keys, and ends the others after those. The specification sorts them all.
 * @type {(text: Y.Text, delta: Json[]) => void}
 */
function applyDelta(text, delta) {
  checkRange(text, 0, delta.reduce((sum, step) => sum + (step.retain ?? step.delete ?? 0), 0))
  const names = [...contentsOf(text).map((content) => /** @type {Json} */ (content).key), ...delta.flatMap((step) => Object.keys(step.attributes ?? {}))]
  const none = Object.fromEntries(names.filter((name) => name !== undefined).map((name) => [name, null]))
  const steps = delta.map(({ as, attributes, ...step }) =>
    'insert' in step ? { insert: valueAs(step.insert, as), attributes: sorted({ ...none, ...attributes }) } : { ...step, attributes: sorted(attributes ?? {}) },
  )
  forgetIdentities(text).applyDelta(steps)
}

const KEYED = [Y.Map, Y.XmlElement, Y.XmlText]

/** @type {Record<string, [any[], (type: any, op: Json) => void]>} the classes that each operation edits, and how */
const EDITS = {
  set: [KEYED, (type, { key, value, as }) => type[type instanceof Y.Map ? 'set' : 'setAttribute'](key, valueAs(value, as))],
  delete: [KEYED, (type, { key }) => type[type instanceof Y.Map ? 'delete' : 'removeAttribute'](key)],
  insert_values: [[Y.Array], (array, { index, values, as }) => array.insert(index, values.map((/** @type {unknown} */ value) => valueAs(value, as)))],
  append: [[Y.Array], (array, { values, as }) => array.push(values.map((/** @type {unknown} */ value) => valueAs(value, as)))],
  delete_values: [[Y.Array], (array, { index, len }) => array.delete(index, len)],
  insert_text: [[Y.Text], (type, { offset, text }) => type.insert(offset, text)],
  delete_text: [[Y.Text], (type, { offset, len }) => forgetIdentities(type).delete(offset, len)],
  apply_delta: [[Y.Text], (text, { delta }) => applyDelta(text, delta)],
  insert: [[Y.XmlFragment], (parent, { index, xml }) => parent.insert(index, parseFragment(xml, '').map(nodeOf))],
  set_attr: [[Y.XmlElement], (element, { name, value }) => element.setAttribute(name, value)],
  remove_attr: [[Y.XmlElement], (element, { name }) => element.removeAttribute(name)],
}

/**
 * Whether an operation's path starts with the name of a root.
 * @param {Json} op
 */
export const namesRoot = (op) => Array.isArray(op?.path ?? op?.parent) && typeof (op.path ?? op.parent)[0] === 'string'

/**
 * What Yjs has no counterpart of in an operation, if anything.
 * @param {Json} op
 */
export function lacking(op) {
  if ([op?.path, op?.parent, op?.new_parent].some((place) => typeof place === 'string')) return 'selectors'
  return (op?.op === 'wrap' || (namesRoot(op) && !Object.hasOwn(EDITS, op.op))) && `the operation ${op.op} on shared types`
}

/** @type {(doc: Y.Doc, op: Json) => void} */
export function editType(doc, op) {
  const [classes, edit] = EDITS[op.op]
  const type = typeAt(doc, op.path ?? op.parent, classes)
  if ('index' in op || 'offset' in op) checkRange(type, op.index ?? op.offset, op.len)
  edit(type, op)
}

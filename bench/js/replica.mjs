// What the generator and the Yjs runner both do with documents and files.
import * as decoding from 'lib0/decoding'
import * as encoding from 'lib0/encoding'
import * as Y from 'yjs'

/**
 * Local edits to make. Elements are numbered in document order, from 0 for the root.
 * @typedef {object} Script
 * @property {[element: number, name: string, value: string][]} [attributes]
 * @property {[offset: number, deleted: number, inserted: string][]} [patches] edits of element 1's text
 * @property {number[]} [indexes] where to insert children of the root
 * @property {number[]} [parents] the parent of each element after the root
 * @property {[element: number, parent: number, index: number][][]} [moves] one list for each client
 * @property {Edit[]} [edits] of a map, an array or a text
 */

/**
 * In a map, a write of `value` to a field of a record. In an array or a text,
 * an insert of `value` at an index, or without a value the deletion of a character.
 * @typedef {{record?: string, field?: string, at?: number, value?: any}} Edit
 */

/** A document that has applied `updates` one by one. @param {number} client @param {Uint8Array[]} updates */
export function replica (client, updates = []) {
  const doc = new Y.Doc({ gc: false })
  doc.getXmlFragment('xmesh')
  for (const update of updates) Y.applyUpdate(doc, update)
  doc.clientID = client
  return doc
}

/** Runs one transaction and returns the update that it emits. @param {Y.Doc} doc @param {() => unknown} change */
export function edit (doc, change) {
  /** @type {Uint8Array | undefined} */
  let update
  doc.once('update', u => { update = u })
  doc.transact(change)
  if (!update) throw new Error('an edit changed nothing')
  return update
}

/** The elements in document order. @param {Y.Doc} doc */
export const elements = doc => /** @type {Y.XmlElement[]} */ ([...doc.getXmlFragment('xmesh').createTreeWalker(node => node instanceof Y.XmlElement)])

/** Returns what plays a script's attribute writes, an update each. @param {Y.Doc} doc @param {Script} script */
export function attributeWriter (doc, { attributes = [] }) {
  const nodes = elements(doc)
  return () => attributes.map(([node, name, value]) => edit(doc, () => nodes[node].setAttribute(name, value)))
}

/** Returns what plays a script's text patches, an update each. @param {Y.Doc} doc @param {Script} script */
export function typist (doc, { patches = [] }) {
  const text = /** @type {Y.XmlText} */ (elements(doc)[1].get(0))
  return () => patches.map(([at, deleted, inserted]) => edit(doc, () => { text.delete(at, deleted); text.insert(at, inserted) }))
}

/** The root that is named for its type. @param {Y.Doc} doc @param {string} name @returns {any} */
export const rootOf = (doc, name) => name === 'map' ? doc.getMap(name) : name === 'array' ? doc.getArray(name) : doc.getText(name)

/** @param {Y.Map<any> | Y.Array<any> | Y.Text} root @param {Edit} edit */
export function play (root, { record = '', field = '', at = 0, value }) {
  if (root instanceof Y.Map) root.get(record).set(field, value)
  else if (root instanceof Y.Array) root.insert(at, [value])
  else if (value === undefined) root.delete(at, 1)
  else root.insert(at, value)
}

/** Joins records, each after its length. @param {Uint8Array[]} records */
export const frame = records => encoding.encode(out => records.forEach(record => encoding.writeVarUint8Array(out, record)))

/** @param {Uint8Array} data */
export function unframe (data) {
  const decoder = decoding.createDecoder(data)
  const records = []
  while (decoding.hasContent(decoder)) records.push(decoding.readVarUint8Array(decoder))
  return records
}

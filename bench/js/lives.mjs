// A history of XML as steps that Loro can play, and the edit that follows its opening.
import * as Y from 'yjs'
import { elements, replica } from './replica.mjs'

/**
 * An edit by a writer who has seen all before it. Elements are numbered as they are made, from 0 for the root.
 * A text is the only child of its element, and goes by that element's number.
 * @typedef {{Insert: [parent: number | null, index: number, tag: string, attributes: object, text: string | null]}
 *   | {Write: [element: number, name: string, value: string]}
 *   | {Remove: number}
 *   | {Type: [element: number, offset: number, deleted: number, inserted: string]}} Step
 */

/**
 * A write of `value` to an attribute of the element at a path of child indexes from the root.
 * Without a name, an insert of `value` at an offset in that element's text.
 * @typedef {{path: number[], name?: string, at?: number, value: string}} NextEdit
 */

/** Every value that an attribute has had, the winner last. @param {Y.XmlElement} el @param {string} name @returns {string[]} */
function values (el, name) {
  const items = []
  for (let item = el._map.get(name) ?? null; item; item = item.left) items.push(item)
  return items.reverse().flatMap(item => item.content.getContent())
}

/**
 * Returns what each update does when it arrives, so that one writer who plays the steps reaches the same document.
 * The writes of an attribute take their values in the order that Yjs gives them, which keeps the losers and ends with the winner.
 * An edit of what is already removed gives no step.
 * @param {Uint8Array[]} updates
 */
export function stepsOf (updates) {
  const doc = replica(1)
  /** @type {Step[]} */
  const steps = []
  /** @type {Map<unknown, number>} */
  const numbers = new Map()
  /** @type {Map<Y.XmlElement, Record<string, [number, string, string][]>>} */
  const writes = new Map()
  /** @param {unknown} el */
  const number = el => /** @type {number} */ (numbers.get(el))

  /** @param {Y.XmlElement} el @param {number} index */
  function insert (el, index) {
    const text = el.firstChild instanceof Y.XmlText ? el.firstChild.toString() : null
    steps.push({ Insert: [numbers.get(el.parent) ?? null, index, el.nodeName, el.getAttributes(), text] })
    numbers.set(el, numbers.size)
    writes.set(el, {})
    if (text === null) el.forEach((child, i) => insert(/** @type {Y.XmlElement} */ (child), i))
  }

  /** @param {any} event */
  function record ({ target, attributesChanged, changes, delta }) {
    const typed = target instanceof Y.XmlText
    let at = 0
    for (const { retain = 0, insert: inserted = '', delete: deleted = 0 } of delta) {
      if (typed && !retain) steps.push({ Type: [number(target.parent), at, deleted, inserted] })
      else for (const [i, el] of [...inserted].entries()) insert(el, at + i)
      at += retain + inserted.length
    }
    for (const item of changes.deleted) steps.push({ Remove: number(item.content.type) })
    for (const name of attributesChanged ?? []) {
      const byName = writes.get(target) ?? {}
      /** @type {[number, string, string]} */
      const write = [number(target), name, '']
      byName[name] ??= []
      byName[name].push(write)
      steps.push({ Write: write })
    }
  }

  doc.getXmlFragment('xmesh').observeDeep(events => events.forEach(record))
  for (const update of updates) Y.applyUpdate(doc, update)
  for (const [el, byName] of writes) {
    for (const [name, list] of Object.entries(byName)) {
      values(el, name).slice(-list.length).forEach((value, i) => { list[i][2] = value })
    }
  }
  return steps
}

/** Drags the last of the elements that were dragged most. @param {Y.Doc} doc @returns {NextEdit} */
export function dragAgain (doc) {
  const counted = elements(doc).map(el => ({ el, drags: values(el, 'transform').length }))
  const { el } = counted.reduce((most, next) => next.drags >= most.drags ? next : most)
  const edit = { path: pathOf(el), name: 'transform', value: 'translate(1,2)' }
  el.setAttribute(edit.name, edit.value)
  return edit
}

/** Types in the middle of element 1's text. @param {Y.Doc} doc @returns {NextEdit} */
export function typeAgain (doc) {
  const el = elements(doc)[1]
  const text = /** @type {Y.XmlText} */ (el.firstChild)
  const edit = { path: pathOf(el), at: text.length >> 1, value: '!' }
  text.insert(edit.at, edit.value)
  return edit
}

/** @param {Y.XmlElement} el @returns {number[]} */
const pathOf = el => el.parent instanceof Y.XmlElement ? [...pathOf(el.parent), el.parent.toArray().indexOf(el)] : []

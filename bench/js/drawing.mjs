// Seeded random drawings, built with stock Yjs.
import * as Y from 'yjs'
import { edit, replica } from './replica.mjs'

let rng = 1
/** @param {number} seed */
export function reseed (seed) { rng = (Math.imul(seed, 0x9e3779b1) ^ 0x5bd1e995) || 1 }
export function u32 () { rng ^= rng << 13; rng ^= rng >>> 17; rng ^= rng << 5; return rng >>> 0 }
/** @param {number} n */
export const int = n => Math.floor(u32() / 2 ** 32 * n)
/** @param {number} percent */
export const chance = percent => int(100) < percent
/** @template T @param {T[]} list */
export const pick = list => list[int(list.length)]

export const SVG = '{http://www.w3.org/2000/svg}'
const LABEL = '{http://www.inkscape.org/namespaces/inkscape}label'
export const WORDS = ['north', 'valve', 'stage', 'input', 'river', 'total', 'draft', 'panel']
const num = () => (int(200000) / 100).toString()
const point = () => `${num()},${num()}`
const colour = () => '#' + int(1 << 24).toString(16).padStart(6, '0')
export const phrase = () => Array.from({ length: 1 + int(4) }, () => pick(WORDS)).join(' ')
const curve = () => `M${point()}` + Array.from({ length: 1 + int(3) }, () => ` C${point()} ${point()} ${point()}`).join('')
/** @type {Record<string, () => string>} */
export const VALUES = { transform: () => `translate(${point()})`, fill: colour, stroke: colour, opacity: () => `0.${1 + int(9)}` }

/** @param {string} tag @param {Record<string, string>} attrs @param {string} [text] */
export function element (tag, attrs = {}, text) {
  const el = new Y.XmlElement(tag)
  for (const [key, value] of Object.entries(attrs)) el.setAttribute(key, value)
  if (text !== undefined) el.insert(0, [new Y.XmlText(text)])
  return el
}
export const id = () => 'n' + u32().toString(36)
const group = () => element(SVG + 'g', { id: id(), transform: VALUES.transform(), [LABEL]: phrase() })
export const stroke = () => element(SVG + 'path', { id: id(), d: curve(), fill: 'none', stroke: colour(), 'stroke-width': `${1 + int(4)}`, 'stroke-linecap': 'round' })
const label = () => element(SVG + 'text', { id: id(), x: num(), y: num(), fill: colour(), 'font-size': '12', 'font-family': 'sans-serif' }, phrase())
export const comment = () => element('{https://xtxp.link/ns}comment', {}, phrase())
function shape () {
  const roll = int(100)
  if (roll < 55) return stroke()
  if (roll < 75) return element(SVG + 'rect', { id: id(), x: num(), y: num(), width: num(), height: num(), fill: colour(), stroke: colour() })
  if (roll < 92) return element(SVG + 'circle', { id: id(), cx: num(), cy: num(), r: num(), fill: colour(), opacity: VALUES.opacity() })
  return label()
}

/** A drawing of `count` elements, in groups of 5 to 44 children, at most 6 deep. @param {number} count */
export function drawing (count) {
  const doc = replica(0)
  /** @type {Y.XmlElement[]} */
  const groups = []
  /** @type {Y.XmlElement[]} */
  const shapes = []
  let left = count - 1
  /** @param {Y.XmlElement} parent @param {number} size @param {number} depth */
  function fill (parent, size, depth) {
    for (let last = null; size > 0 && left > 0; size--) {
      const nested = depth === 0 || (depth < 6 && chance(4))
      const el = nested ? group() : shape()
      parent.insertAfter(last, [el])
      last = el
      left--
      if (nested) { groups.push(el); fill(el, 5 + int(40), depth + 1) } else shapes.push(el)
    }
  }
  const genesis = edit(doc, () => {
    const svg = element(SVG + 'svg', { width: '2000', height: '2000', viewBox: '0 0 2000 2000' })
    doc.getXmlFragment('xmesh').insert(0, [svg])
    groups.push(svg)
    fill(svg, Infinity, 0)
  })
  return { doc, genesis, groups: groups.map(idOf), shapes: shapes.map(idOf), texts: shapes.filter(s => s.length).map(s => idOf(s.get(0))) }
}

/** @param {Y.AbstractType<any>} node */
export const idOf = node => /** @type {Y.Item} */ (node._item).id

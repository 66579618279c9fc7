/** Expanded names, fixed prefixes, and what XML can hold. */

import { NAME_RE } from 'xmlchars/xml/1.0/ed4.js'
import { XtxpError } from './errors.js'

export const SVG = 'http://www.w3.org/2000/svg'
export const XML = 'http://www.w3.org/XML/1998/namespace'
export const XMLNS = 'http://www.w3.org/2000/xmlns/'
export const XTXP = 'https://xtxp.link/ns'

/** The namespace of each fixed prefix. */
export const FIXED = new Map([
  ['inkscape', 'http://www.inkscape.org/namespaces/inkscape'],
  ['sodipodi', 'http://sodipodi.sourceforge.net/DTD/sodipodi-0.dtd'],
  ['svg', SVG],
  ['xlink', 'http://www.w3.org/1999/xlink'],
  ['xml', XML],
])

const NOT_CHAR = /[^\t\n\r -\uD7FF\uE000-\uFFFD\u{10000}-\u{10FFFF}]/u

/** @param {string} name */
export const isNCName = (name) => NAME_RE.test(name) && !name.includes(':')

/** @type {(uri: string, local: string) => string} */
export const join = (uri, local) => (uri ? `{${uri}}${local}` : local)

/**
 * @param {string} name an expanded name
 * @returns {[uri: string, local: string]}
 */
export function split(name) {
  const end = name.startsWith('{') ? name.lastIndexOf('}') : -1
  return end < 0 ? ['', name] : [name.slice(1, end), name.slice(end + 1)]
}

/**
 * Turns `fill`, `{uri}local` or `xlink:href` into an attribute's expanded name.
 * @param {string} name
 */
export function expand(name) {
  let [uri, local] = split(name)
  const colon = name.startsWith('{') ? -1 : name.indexOf(':')
  const fixed = FIXED.get(name.slice(0, Math.max(colon, 0)))
  if (fixed) [uri, local] = [fixed, name.slice(colon + 1)]
  if (!isNCName(local) || NOT_CHAR.test(uri) || uri === XMLNS || (!uri && local === 'xmlns')) {
    throw new XtxpError('invalid_name', `${JSON.stringify(name)} cannot name an attribute`)
  }
  return join(uri, local)
}

/** @param {string} text */
export function checkText(text) {
  const at = text.search(NOT_CHAR)
  if (at >= 0) throw new XtxpError('invalid_text', `XML cannot hold the character at offset ${at}`)
}

/**
 * Orders strings as their UTF-8 bytes, which is by code point; `<` compares UTF-16 units.
 * @param {string} a
 * @param {string} b
 */
export function compareUTF8(a, b) {
  let i = 0
  while (i < a.length && a[i] === b[i]) i++
  return (a.codePointAt(i) ?? -1) - (b.codePointAt(i) ?? -1)
}

/**
 * Puts attributes in canonical order.
 * @template T
 * @param {Iterable<[string, T]>} attributes
 */
export function sortAttributes(attributes) {
  return [...attributes].toSorted(([a], [b]) => {
    const [x, y] = [split(a), split(b)]
    return compareUTF8(x[0], y[0]) || compareUTF8(x[1], y[1]) || compareUTF8(a, b)
  })
}

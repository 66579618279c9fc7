/** The two canonical encodings, of a tree and of a snapshot, and their hashes. */

import * as Y from 'yjs'
import { FIXED, SVG, sortAttributes, split } from './names.js'
import { attributes, kindOf, text } from './nodes.js'

/** @import { Node } from './nodes.js' */
/** @import { Tree } from './tree.js' */

const FIXED_PREFIX = new Map(Array.from(FIXED, ([prefix, uri]) => [uri, prefix]))

/** @param {string} value */
const escapeText = (value) => value.replaceAll('&', '&amp;').replaceAll('<', '&lt;')

/** @type {(name: string, value: string) => string} */
const attribute = (name, value) => ` ${name}="${escapeText(value).replaceAll('"', '&quot;')}"`

/** @param {Node} node anything but an ordinary element */
function leaf(node) {
  const data = text(node, '')
  switch (kindOf(node)) {
    case 'text':
      return escapeText(data)
    case 'comment':
      return `<!--${data}-->`
    case 'cdata':
      return `<![CDATA[${data.replaceAll(']]>', ']]]]><![CDATA[>')}]]>`
    case 'pi':
      return `<?${attributes(node).get('target') ?? ''}${data && ' '}${data}?>`
    case 'doctype':
      return `<!DOCTYPE ${data}>`
    default:
      return ''
  }
}

/**
 * Canonical form v0. It is for comparing documents, and is not always well-formed XML.
 * @param {Tree} tree
 */
export function canonical(tree) {
  /** @type {Map<string, string>} by namespace */
  const prefixes = new Map()
  let numbered = 0
  /** @type {(uri: string, local: string) => string} */
  const qualify = (uri, local) => {
    if (!uri) return local
    if (!prefixes.has(uri)) prefixes.set(uri, FIXED_PREFIX.get(uri) ?? `ns${++numbered}`)
    return `${prefixes.get(uri)}:${local}`
  }

  /** @type {string[]} */
  const out = []
  /** The part of `out` after which the prefixes are declared, once all are known. */
  let rootTag = -1
  const stack = [{ rest: tree.children(tree.top).values(), defaultURI: '', end: '' }]
  for (let level = stack.at(-1); level; level = stack.at(-1)) {
    const { done, value: node } = level.rest.next()
    if (done) {
      out.push(level.end)
      stack.pop()
    } else if (node instanceof Y.XmlText || kindOf(node) !== 'element') {
      out.push(leaf(node))
    } else {
      const [uri, local] = split(node.nodeName)
      const bare = uri === SVG || uri === ''
      const name = bare ? local : qualify(uri, local)
      if (rootTag < 0) rootTag = out.length
      out.push(`<${name}${bare && uri !== level.defaultURI ? attribute('xmlns', uri) : ''}`)
      for (const [key, value] of sortAttributes(attributes(node))) out.push(attribute(qualify(...split(key)), value))
      const children = tree.children(node)
      out.push(children.length > 0 ? '>' : '/>')
      if (children.length > 0) stack.push({ rest: children.values(), defaultURI: bare ? uri : level.defaultURI, end: `</${name}>` })
    }
  }
  for (const [uri, prefix] of [...prefixes].toSorted((a, b) => (a[1] < b[1] ? -1 : 1))) {
    if (prefix !== 'xml') out[rootTag] += attribute(`xmlns:${prefix}`, uri)
  }
  return out.join('')
}

/**
 * @template T
 * @param {Map<number, T>} clients
 */
const ascending = (clients) => [...clients].toSorted(([a], [b]) => a - b)

/**
 * The canonical encoding of a document's snapshot. `Y.encodeSnapshot` has another layout.
 * @param {Y.Doc} doc
 */
export function snapshot(doc) {
  const { sv, ds } = Y.snapshot(doc)
  const numbers = [
    sv.size,
    ascending(sv),
    ds.clients.size,
    ascending(ds.clients).map(([client, ranges]) => [client, ranges.length, ...ranges.flatMap(({ clock, len }) => [clock, len])]),
  ].flat(2)
  const bytes = []
  for (let n of numbers) {
    for (; n > 0x7f; n = Math.floor(n / 0x80)) bytes.push(0x80 + (n % 0x80))
    bytes.push(n)
  }
  return Uint8Array.from(bytes)
}

/** @param {Uint8Array<ArrayBuffer>} bytes */
export async function sha256(bytes) {
  const digest = new Uint8Array(await crypto.subtle.digest('SHA-256', bytes))
  return Array.from(digest, (byte) => byte.toString(16).padStart(2, '0')).join('')
}

/**
 * The SHA-256 of the canonical form, in hex.
 * @param {Tree} tree
 */
export const documentHash = async (tree) => sha256(new TextEncoder().encode(canonical(tree)))

/**
 * The hash that names a document's version, which a host sends as its ETag.
 * @param {Y.Doc} doc
 */
export const snapshotHash = async (doc) => (await sha256(snapshot(doc))).slice(0, 16)

// Canonical form v0 and the snapshot hash over stock Yjs, for documents without placements.
import { createHash } from 'node:crypto'
import * as encoding from 'lib0/encoding'
import * as Y from 'yjs'

const SVG = 'http://www.w3.org/2000/svg'
const FIXED = new Map([
  [SVG, 'svg'],
  ['http://www.w3.org/XML/1998/namespace', 'xml'],
  ['http://www.w3.org/1999/xlink', 'xlink'],
  ['http://www.inkscape.org/namespaces/inkscape', 'inkscape'],
  ['http://sodipodi.sourceforge.net/DTD/sodipodi-0.dtd', 'sodipodi']
])

/** @type {Record<string, (text: string, el: Y.XmlElement) => string>} */
const RESERVED = {
  '{https://xtxp.link/ns}comment': text => `<!--${text}-->`,
  '{https://xtxp.link/ns}cdata': text => `<![CDATA[${text.replaceAll(']]>', ']]]]><![CDATA[>')}]]>`,
  '{https://xtxp.link/ns}doctype': text => `<!DOCTYPE ${text}>`,
  '{https://xtxp.link/ns}pi': (text, el) => `<?${el.getAttribute('target')}${text && ' '}${text}?>`,
  '{https://xtxp.link/ns}xml-decl': () => ''
}

/** @param {string | Uint8Array} data */
export const sha256 = data => createHash('sha256').update(data).digest('hex')

/** The check value of a tree given as each node's list of children. @param {number[][]} children */
export const shape = children => sha256(JSON.stringify(children))

/** The check value of a map, an array or a text: the hash of its JSON, with sorted keys. @param {unknown} value */
export const jsonHash = value => sha256(JSON.stringify(value, (_, v) =>
  v?.constructor === Object ? Object.fromEntries(Object.keys(v).sort().map(key => [key, v[key]])) : v))

/** @param {string} text */
const escape = text => text.replaceAll('&', '&amp;').replaceAll('<', '&lt;')
/** @param {string} value */
const quote = value => `="${escape(value).replaceAll('"', '&quot;')}"`
/** @param {string} a @param {string} b */
const compare = (a, b) => a < b ? -1 : a > b ? 1 : 0

/** @param {string} name an expanded name */
function split (name) {
  const end = name[0] === '{' ? name.lastIndexOf('}') : -1
  return { uri: end < 0 ? '' : name.slice(1, end), local: name.slice(end + 1) }
}

/** @param {Y.Doc} doc */
export function canonical (doc) {
  /** @type {Map<string, string>} */
  const prefixes = new Map()
  /** @type {string[]} */
  const out = []
  let numbered = 0
  let root = -1

  /** @param {{uri: string, local: string}} name */
  function qualify ({ uri, local }) {
    if (!uri) return local
    if (!prefixes.has(uri)) prefixes.set(uri, FIXED.get(uri) ?? `ns${++numbered}`)
    return `${prefixes.get(uri)}:${local}`
  }

  /** @param {unknown} node @param {string} outer the default namespace in scope */
  function write (node, outer) {
    if (!(node instanceof Y.XmlElement)) return out.push(escape(String(node)))
    if (Object.hasOwn(RESERVED, node.nodeName)) return out.push(RESERVED[node.nodeName](node.toArray().join(''), node))
    const name = split(node.nodeName)
    const bare = name.uri === SVG || name.uri === ''
    const inner = bare ? name.uri : outer
    const tag = bare ? name.local : qualify(name)
    out.push(`<${tag}${inner === outer ? '' : ' xmlns' + quote(inner)}`)
    if (root < 0) root = out.length - 1
    const attributes = Object.entries(node.getAttributes()).map(([key, value]) => ({ key: split(key), value }))
    attributes.sort((a, b) => compare(a.key.uri, b.key.uri) || compare(a.key.local, b.key.local))
    for (const { key, value } of attributes) out.push(` ${qualify(key)}${quote(String(value))}`)
    if (node.length === 0) return out.push('/>')
    out.push('>')
    node.forEach(child => write(child, inner))
    return out.push(`</${tag}>`)
  }

  doc.getXmlFragment('xmesh').forEach(node => write(node, ''))
  for (const [uri, prefix] of [...prefixes].sort((a, b) => compare(a[1], b[1]))) {
    if (prefix !== 'xml') out[root] += ` xmlns:${prefix}${quote(uri)}`
  }
  return out.join('')
}

/** @param {Y.Doc} doc */
export const hash = doc => sha256(canonical(doc))

/** @param {Y.Doc} doc */
export function snapshotHash (doc) {
  const { sv, ds } = Y.snapshot(doc)
  const out = encoding.createEncoder()
  /** @param {number[]} numbers */
  const put = (...numbers) => numbers.forEach(n => encoding.writeVarUint(out, n))
  put(sv.size)
  for (const [client, clock] of [...sv].sort((a, b) => a[0] - b[0])) put(client, clock)
  put(ds.clients.size)
  for (const [client, ranges] of [...ds.clients].sort((a, b) => a[0] - b[0])) {
    put(client, ranges.length)
    for (const range of ranges) put(range.clock, range.len)
  }
  return sha256(encoding.toUint8Array(out)).slice(0, 16)
}

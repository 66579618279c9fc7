/** Reads XML text into the nodes that the format stores. saxes does the syntax, this file the namespaces. */

import { SaxesParser } from 'saxes'
import { XtxpError } from './errors.js'
import { FIXED, XML, XMLNS, XTXP, isNCName, join } from './names.js'
import { RESERVED } from './nodes.js'

/** @typedef {{ tag: string, attributes: [string, string][], children: Source[], spelling: string[] }} SourceElement */
/** @typedef {SourceElement | string} Source an element, reserved or not, or a text node */
/** @typedef {{ prefix: string, uri: string, outer: Scope } | null} Scope the declarations, latest first */

const QUOTED = `(?:"[^"]*"|'[^']*')`
const VERSION_11 = /^\uFEFF?<\?xml\s+version\s*=\s*["']1\.1["']/
const DOCTYPE = new RegExp(
  String.raw`^\s+([^\s[]+)(?:\s+(?:SYSTEM|PUBLIC\s+${QUOTED})\s+${QUOTED})?\s*(?:\[(.*)\]\s*)?$`,
  's',
)
/** What an internal subset may hold here: space, comments, instructions, and entities of literal text. */
const SUBSET_PART = /[ \t\n]+|<!--.*?-->|<\?.*?\?>|<!ENTITY\s+([^\s%]+)\s+(?:"([^"<&%\t\n\]]*)"|'([^'<&%\t\n\]]*)')\s*>/gsy

/** @param {string} message */
const malformed = (message) => new XtxpError('malformed_xml', message)

/** @type {(kind: string, children: string[], attributes?: [string, string][]) => SourceElement} */
const reserved = (kind, children, attributes = []) => ({ tag: join(XTXP, kind), attributes, children, spelling: [] })

/** @type {(scope: Scope, test: (declaration: NonNullable<Scope>) => boolean) => Scope} */
function latest(scope, test) {
  while (scope && !test(scope)) scope = scope.outer
  return scope
}

/** @type {(scope: Scope, prefix: string) => string | undefined} */
const bound = (scope, prefix) => latest(scope, (declared) => declared.prefix === prefix)?.uri

/** @type {(scope: Scope, uri: string, isElement: boolean) => string | undefined} */
function usualPrefix(scope, uri, isElement) {
  if (uri === (isElement ? bound(scope, '') : '')) return ''
  const prefix = latest(scope, (declared) => declared.uri === uri && declared.prefix !== '')?.prefix
  return prefix && bound(scope, prefix) === uri ? prefix : undefined
}

/**
 * @param {string} name
 * @returns {[prefix: string, local: string]}
 */
function splitQName(name) {
  const parts = name.split(':')
  if (parts.length > 2 || !parts.every(isNCName)) throw malformed(`${name} is not a name`)
  return parts.length === 2 ? [parts[0], parts[1]] : ['', name]
}

/**
 * Resolves the names of a start tag.
 * @param {{ name: string, attributes: Record<string, string> }} tag
 * @param {Scope} scope
 */
function resolve(tag, scope) {
  /** @type {string[]} */
  const spelling = []
  /** @type {[string, string][]} */
  const others = []
  for (const [name, uri] of Object.entries(tag.attributes)) {
    if (name !== 'xmlns' && !name.startsWith('xmlns:')) {
      others.push([name, uri])
      continue
    }
    const prefix = name === 'xmlns' ? '' : splitQName(name)[1]
    if (prefix === 'xmlns' || uri === XMLNS || (prefix === 'xml') !== (uri === XML) || (prefix && !uri)) {
      throw malformed(`${name}="${uri}" is not a legal declaration`)
    }
    scope = { prefix, uri, outer: scope }
    spelling.push(name, uri)
  }

  /** @type {(qname: string, isElement: boolean) => string} */
  const expandName = (qname, isElement) => {
    const [prefix, local] = splitQName(qname)
    const uri = prefix || isElement ? bound(scope, prefix) : ''
    if (uri === undefined) throw malformed(`the prefix of ${qname} is not declared`)
    const name = join(uri, local)
    if (prefix !== usualPrefix(scope, uri, isElement)) spelling.push(isElement ? '' : name, prefix)
    return name
  }
  const name = expandName(tag.name, true)
  if (RESERVED.has(name)) throw new XtxpError('reserved_name', `the format keeps ${name} for itself`)
  const attributes = new Map(others.map(([qname, value]) => [expandName(qname, false), value]))
  if (attributes.size < others.length) throw malformed(`${tag.name} has an attribute twice`)
  return { scope, element: { tag: name, attributes: [...attributes], children: [], spelling } }
}

/**
 * Adds a DOCTYPE's entities to those that are known.
 * @param {string} doctype
 * @param {Record<string, string>} entities
 */
function readDoctype(doctype, entities) {
  const [, name, subset = ''] = DOCTYPE.exec(doctype) ?? []
  if (!name) throw malformed('the DOCTYPE is not well-formed')
  let end = 0
  for (const [part, entity, double, single] of subset.matchAll(SUBSET_PART)) {
    end += part.length
    if (entity && !isNCName(entity)) throw malformed(`${entity} is not a name`)
    if (entity) entities[entity] ??= double ?? single
  }
  if (end < subset.length) {
    const found = JSON.stringify(subset.slice(end, end + 40))
    throw new XtxpError('unsupported_xml', `the DOCTYPE has ${found}; import this file with the xtxp command`)
  }
}

/** @type {(xml: string, given: [prefix: string, uri: string][]) => Source[]} `given` need no declaration */
function parse(xml, given) {
  /** @type {Source[]} */
  const top = []
  /** @type {{ children: Source[], scope: Scope }[]} */
  const open = []
  /** @type {typeof open[0]} */
  let current = { children: top, scope: null }
  for (const [prefix, uri] of given) current.scope = { prefix, uri, outer: current.scope }
  /** @param {Source} node */
  const add = (node) => void current.children.push(node)

  // Left to itself, saxes would read every version after 1.0 as 1.1.
  const defaultXMLVersion = VERSION_11.test(xml) ? '1.1' : '1.0'
  const parser = new SaxesParser({ xmlns: false, defaultXMLVersion, forceXMLVersion: true })
  parser.on('error', ({ message }) => {
    throw message.includes('undefined entity') ? new XtxpError('unresolved_entity', message) : malformed(message)
  })
  parser.on('xmldecl', ({ version = '', standalone }) => {
    add(reserved('xml-decl', [], Object.entries(standalone ? { version, standalone } : { version })))
  })
  parser.on('doctype', (doctype) => {
    readDoctype(doctype, parser.ENTITIES)
    add(reserved('doctype', [doctype.trim()]))
  })
  parser.on('comment', (comment) => add(reserved('comment', [comment])))
  parser.on('cdata', (cdata) => add(reserved('cdata', [cdata])))
  parser.on('processinginstruction', ({ target = '', body }) => {
    if (!isNCName(target)) throw malformed(`${target} is not a name`)
    add(reserved('pi', [body], [['target', target]]))
  })
  parser.on('text', (text) => {
    if (open.length > 0 && text) add(text)
  })
  parser.on('opentag', (tag) => {
    const { element, scope } = resolve(tag, current.scope)
    add(element)
    open.push(current)
    current = { children: element.children, scope }
  })
  parser.on('closetag', () => {
    current = open.pop() ?? current
  })
  parser.write(xml).close()
  return top
}

/** @param {string} xml a whole file */
export const parseDocument = (xml) => parse(xml, [['', ''], ['xml', XML]])

/**
 * @param {string} xml the content of an element
 * @param {string} defaultURI
 */
export const parseFragment = (xml, defaultURI) =>
  /** @type {SourceElement} */ (parse(`<_>${xml}</_>`, [['', defaultURI], ...FIXED])[0]).children

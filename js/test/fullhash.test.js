import assert from 'node:assert/strict'
import { createHash } from 'node:crypto'
import { test } from 'node:test'
import * as Y from 'yjs'
import { fullHash, importXML } from '../src/index.js'
import { newTree } from './helpers.js'

/** @param {string} hex with any spaces */
const hashOf = (hex) => createHash('sha256').update(hex.replaceAll(' ', ''), 'hex').digest('hex')

/** @param {(doc: Y.Doc) => unknown} edit */
function hashAfter(edit) {
  const doc = new Y.Doc()
  edit(doc)
  return fullHash(doc)
}

/** @param {unknown} value */
const hashWith = (value) => hashAfter((doc) => doc.getMap('m').set('k', value))

test('the full hash is of the bytes that the rule gives', async () => {
  const doc = new Y.Doc()
  doc.getText('t').applyDelta([{ insert: 'a' }, { insert: 'b', attributes: { i: true } }, { insert: { e: 1 } }])
  doc.getMap('m').set('z', Y.Array.from([new Y.XmlElement('p'), Uint8Array.of(9)]))
  doc.getMap('m').set('d', new Y.Doc({ guid: 'g' }))
  const roots = '01 016d  01 0174  00'
  const map = '01 0164 05 0167  01 017a 06 00  00'
  const text = '03 0161  02 7601 0169 78  03 0162  02 7600  04 7601 0165 7d01  00'
  const array = '06 03 0170  04 7401 09  00'
  assert.equal(await fullHash(doc), hashOf(`${roots} ${map} ${text} ${array} 00`))
})

test('roots that show nothing are left out of the full hash', async () => {
  const hash = await hashAfter((doc) => {
    doc.getMap('xtxp').set('tree', 'linked/1')
    doc.getMap('m').set('k', undefined)
    doc.getText('t').insert(0, 'x', { bold: true })
    doc.getText('t').delete(0, 1)
    doc.getXmlFragment('f').push([new Y.XmlElement('xtxp:at 1 2 3')])
  })
  assert.equal(hash, hashOf('00'))
})

test('a value has one form in the full hash', async () => {
  /** @type {[unknown, string][]} */
  const forms = [
    [-0, '7d00'],
    [Number.NaN, '7b 7ff8000000000000'],
    [5n, '7d05'],
    [2n ** 53n, '7a 0020000000000000'],
    [[undefined], '7501 7e'],
    [{ '🌍': true, '\uFFFD': true, gone: undefined, 9: null, 10: null }, '7604 023130 7e 0139 7e 03efbfbd 78 04f09f8c8d 78'],
  ]
  const hashes = await Promise.all(forms.map(([value]) => hashWith(value)))
  assert.deepEqual(hashes, forms.map(([, hex]) => hashOf(`01 016d 00  01 016b 04 ${hex} 00`)))
})

test('the full hash of a linked document is that of its visible tree', async () => {
  const tree = newTree(1, importXML('<r><a>x</a><b/><c/></r>'))
  const before = await fullHash(tree.doc)
  tree.edit([
    { op: 'move', path: [0], new_parent: [1], index: 0 },
    { op: 'remove', path: [1] },
  ])
  const plain = newTree(1, importXML('<r><b><a>x</a></b></r>', { profile: 'plain' }))
  assert.equal(await fullHash(tree.doc), await fullHash(plain.doc))
  assert.notEqual(await fullHash(tree.doc), before)
})

import assert from 'node:assert/strict'
import { readFileSync } from 'node:fs'
import { test } from 'node:test'
import * as prng from 'lib0/prng'
import * as Y from 'yjs'
import { Tree, attributes, canonical, idOf, importXML, kindOf, text } from '../src/index.js'
import { READER, newTree, updateOf } from './helpers.js'

/** @import { Node, Op, Parent } from '../src/index.js' */

const PROFILES = /** @type {const} */ (['plain', 'linked'])
const DRAWING = '<svg><g id="a"><rect/></g><g id="b"/><text>a🌍b</text><!--c--></svg>'

/** @type {(tree: Tree, ...path: number[]) => any} */
const at = (tree, ...path) => tree.at(path) ?? assert.fail(`no node at ${path}`)

test('a handle and its ID survive a linked move', () => {
  const tree = newTree(1, importXML(DRAWING))
  const rect = at(tree, 0, 0)
  const [moved] = tree.edit([
    { op: 'move', path: rect, new_parent: at(tree, 1), index: 0 },
    { op: 'set_attr', path: rect, name: 'x', value: '1' },
  ])
  assert.equal(moved, rect)
  assert.equal(tree.lookup(idOf(rect)), rect)
  assert.deepEqual(tree.path(rect), [1, 0])
  assert.equal(canonical(tree), '<svg><g id="a"/><g id="b"><rect x="1"/></g><text>a🌍b</text><!--c--></svg>')
})

test('a plain move ends the handles inside its node, also within its own transaction', () => {
  const tree = newTree(1, importXML(DRAWING, { profile: 'plain' }))
  const rect = at(tree, 0, 0)
  /** @type {Op} */
  const move = { op: 'move', path: [0], new_parent: [1], index: 0 }
  assert.throws(() => tree.edit([move, { op: 'remove', path: rect }]), { code: 'node_gone' })
  assert.equal(canonical(tree), DRAWING)
  const [copy] = tree.edit([move])
  assert.deepEqual([tree.path(copy), tree.path(rect)], [[0, 0], null])
})

test('a plain move keeps formatting and typed attributes', () => {
  const tree = newTree(1, importXML('<a><b>xy</b><c/></a>', { profile: 'plain' }))
  at(tree, 0).setAttribute('level', 2)
  at(tree, 0, 0).format(0, 1, { bold: true })
  tree.edit([{ op: 'move', path: [0], new_parent: [1], index: 0 }])
  assert.equal(at(tree, 0, 0).getAttribute('level'), 2)
  assert.deepEqual(at(tree, 0, 0, 0).toDelta(), [{ insert: 'x', attributes: { bold: true } }, { insert: 'y' }])
})

test("another document's node is refused", () => {
  const [ours, theirs] = [1, 2].map((client) => newTree(client, importXML(DRAWING)))
  assert.throws(() => ours.edit([{ op: 'remove', path: at(theirs, 0) }]), { code: 'node_gone' })
})

test('a top-level comment is deleted in both profiles, and cannot move', () => {
  for (const profile of PROFILES) {
    const tree = newTree(1, importXML('<!--c--><a/>', { profile }))
    const [comment] = tree.children(tree.top)
    assert.deepEqual([kindOf(comment), text(comment)], ['comment', 'c'])
    assert.throws(() => tree.edit([{ op: 'move', path: comment, new_parent: [], index: 0 }]), { code: 'top_level' })
    tree.edit([{ op: 'remove', path: comment }])
    assert.equal(canonical(tree), '<a/>')
  }
})

test('a tree opened on a full document shows the moves in it', () => {
  const writer = newTree(1, importXML('<a><b/><c/></a>'))
  writer.edit([{ op: 'move', path: [0], new_parent: [1], index: 0 }])
  const doc = new Y.Doc()
  Y.applyUpdate(doc, Y.encodeStateAsUpdate(writer.doc))
  assert.equal(canonical(new Tree(doc)), '<a><c><b/></c></a>')
})

test('an observer hears the origin, may edit, and can stop', () => {
  const tree = newTree(1, importXML('<a><b/><c/></a>'))
  /** @type {unknown[]} */
  const heard = []
  const stop = tree.observe(({ origin, local }) => {
    heard.push([origin, local])
    if (origin === 'drag') tree.edit([{ op: 'remove', path: [0, 0] }], 'reply')
  })
  tree.edit([{ op: 'move', path: [0], new_parent: [1], index: 0 }], 'drag')
  stop()
  tree.edit([{ op: 'set_attr', path: [], name: 'x', value: '1' }])
  assert.deepEqual(heard, [['drag', true], ['reply', true]])
  assert.equal(canonical(tree), '<a x="1"><c/></a>')
})

test('a read inside a transaction sees what Yjs has done in it so far', () => {
  const [tree, other] = [1, 2].map((client) => newTree(client, importXML('<a><b/><c/></a>')))
  other.edit([{ op: 'move', path: [0], new_parent: [1], index: 0 }])
  tree.doc.transact(() => {
    Y.applyUpdate(tree.doc, Y.encodeStateAsUpdate(other.doc))
    assert.equal(canonical(tree), '<a><c><b/></c></a>')
    at(tree).delete(1)
    assert.equal(canonical(tree), '<a><b/></a>')
  })
})

test('a tree 10,000 deep is imported and read', () => {
  const xml = `${'<a>'.repeat(10_000)}x${'</a>'.repeat(10_000)}`
  assert.equal(canonical(newTree(READER, importXML(xml))), xml)
})

test('a DOCTYPE that could change the genesis is refused rather than misread', () => {
  for (const declaration of ['<!ENTITY e "<b/>">', '<!ATTLIST a xmlns CDATA "urn:x">', '<!ENTITY % p "">']) {
    assert.throws(() => importXML(`<!DOCTYPE a [${declaration}]><a/>`), { code: 'unsupported_xml' })
  }
})

test('the example in the manual prints what it says', async (t) => {
  const page = readFileSync(new URL('../../docs/javascript.md', import.meta.url), 'utf8')
  const [, example] = /```js\n(.*?)```/s.exec(page) ?? assert.fail('no example')
  const log = t.mock.method(console, 'log', () => {})
  const resolved = example.replaceAll(/from '(\w+)'/g, (_, name) => `from '${import.meta.resolve(name)}'`)
  await import(`data:text/javascript,${encodeURIComponent(resolved)}`)
  const promised = Array.from(example.matchAll(/\/\/ prints (.*)/g), ([, line]) => line)
  assert.deepEqual(log.mock.calls.map((call) => call.arguments.join(' ')), promised)
})

/** A copy of a tree that reads a node again only when a change names it. */
class Mirror {
  /** @type {Map<unknown, { text: string, attributes: Map<string, string>, children: Node[] }>} */
  #copies = new Map()

  /** @param {Tree} tree */
  constructor(tree) {
    this.tree = tree
    this.#copies.set(tree.top, { text: '', attributes: new Map(), children: this.#children(tree.top) })
    tree.observe((change) => {
      for (const [node, copy] of Array.from(this.#copies, ([key, value]) => /** @type {const} */ ([/** @type {any} */ (key), value]))) {
        if (change.children.has(node)) copy.children = this.#children(node)
        if (change.texts.has(node)) copy.text = text(node)
        for (const name of change.attributes.get(node) ?? []) {
          const value = attributes(node).get(name)
          if (value === undefined) copy.attributes.delete(name)
          else copy.attributes.set(name, value)
        }
      }
    })
  }

  /** @param {Node | Parent} parent */
  #children(parent) {
    const children = this.tree.children(parent)
    for (const node of children.filter((child) => !this.#copies.has(child))) {
      this.#copies.set(node, { text: ownText(node), attributes: attributes(node), children: this.#children(node) })
    }
    return children
  }

  verify() {
    for (const node of descendants(this.tree)) {
      const copy = this.#copies.get(node) ?? assert.fail(`the mirror lacks ${idOf(node)}`)
      assert.deepEqual(
        [copy.text, copy.attributes, copy.children.map(idOf)],
        [ownText(node), attributes(node), this.tree.children(node).map(idOf)],
      )
    }
  }
}

/** @param {Node} node */
const ownText = (node) => (node instanceof Y.XmlText ? text(node) : '')

/** @param {Tree} tree */
function descendants(tree) {
  const nodes = tree.children(tree.top)
  for (const node of nodes) nodes.push(...tree.children(node))
  return nodes
}

/** @type {(random: prng.PRNG, tree: Tree) => Op} an operation that may well be refused */
function randomOp(random, tree) {
  const nodes = descendants(tree)
  const [path, parent] = [prng.oneOf(random, nodes), prng.oneOf(random, nodes)]
  const index = prng.int32(random, 0, tree.children(parent).length)
  /** @type {Op[]} */
  const choices = [
    { op: 'insert', parent, index, xml: '<g>t<g/></g>' },
    { op: 'move', path, new_parent: parent, index },
    { op: 'move', path, new_parent: parent, index },
    { op: 'move', path, new_parent: parent, index },
    { op: 'remove', path },
    { op: 'set_attr', path, name: 'x', value: `${index}` },
    { op: 'remove_attr', path, name: 'x' },
    { op: 'insert_text', path, offset: 1, text: '🌍' },
    { op: 'delete_text', path, offset: 0, len: 1 },
  ]
  return prng.oneOf(random, choices)
}

for (const profile of PROFILES) {
  test(`${profile}: in random histories a mirror keeps up, a refusal writes nothing, and a fresh reader agrees`, () => {
    let made = 0
    for (let seed = 1; seed <= 40; seed++) {
      const random = prng.create(seed)
      const mirrors = [1, 2, 3].map((client) => new Mirror(newTree(client, importXML(DRAWING, { profile }))))
      /** @type {Uint8Array[]} */
      const log = []
      for (let step = 0; step < 120; step++) {
        const mirror = prng.oneOf(random, mirrors)
        const { tree } = mirror
        if (log.length > 0 && prng.bool(random)) {
          for (const update of log) if (prng.bool(random)) Y.applyUpdate(tree.doc, update)
        } else {
          const ops = Array.from({ length: prng.int32(random, 1, 2) }, () => randomOp(random, tree))
          const before = Y.snapshot(tree.doc)
          try {
            log.push(...[updateOf(tree.doc, () => tree.edit(ops))].filter((update) => update.length > 0))
          } catch (error) {
            assert.equal(/** @type {Error} */ (error).name, 'XtxpError', `seed ${seed}: ${error}`)
            assert(Y.equalSnapshots(before, Y.snapshot(tree.doc)), `seed ${seed}: a refusal left a trace`)
          }
        }
        mirror.verify()
      }
      for (const { tree } of mirrors) {
        assert.equal(canonical(tree), canonical(newTree(READER, Y.encodeStateAsUpdate(tree.doc))), `seed ${seed}`)
      }
      made += log.length
    }
    assert(made > 400, `only ${made} edits were accepted`)
  })
}

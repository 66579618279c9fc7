/** Runs conformance vectors as vectors/README.md says. */

import assert from 'node:assert/strict'
import * as decoding from 'lib0/decoding'
import * as prng from 'lib0/prng'
import * as Y from 'yjs'
import { Tree, attributes, canonical, documentHash, idOf, importXML, snapshot, snapshotHash } from '../src/index.js'
import { READER, fromHex, newTree, shuffled, toHex, updateOf } from './helpers.js'
import { runRich } from './rich.js'

/** @import { Node } from '../src/index.js' */
/** @typedef {Record<string, any>} Json */
/** @typedef {'plain' | 'linked'} Profile */

/** @type {(object: Json, known: string) => void} */
function only(object, known) {
  for (const key of Object.keys(object)) assert(known.split(' ').includes(key), `unknown field ${key}`)
}

/** @type {(code: string | undefined, action: () => unknown) => Promise<unknown>} */
async function outcome(code, action) {
  return code ? assert.rejects(async () => action(), { code }) : action()
}

/**
 * Every node of the document, checking that each is reached once and knows its parent.
 * @param {Tree} tree
 */
function allNodes(tree) {
  const seen = new Set()
  /** @type {(Node | Y.XmlFragment)[]} */
  const stack = [tree.top]
  for (let parent = stack.pop(); parent; parent = stack.pop()) {
    seen.add(parent)
    for (const child of tree.children(parent).toReversed()) {
      assert(!seen.has(child) && !stack.includes(child), `${idOf(child)} is shown twice`)
      assert(tree.parent(child) === parent, `${idOf(child)} has another parent`)
      stack.push(child)
    }
  }
  return /** @type {Node[]} */ ([...seen].slice(1))
}

/** @type {Record<string, (tree: Tree, want: any) => unknown>} what each field of `expect` reads */
const READINGS = {
  canonical,
  hash: documentHash,
  state_vector: ({ doc }) => Object.fromEntries(Y.snapshot(doc).sv),
  snapshot: ({ doc }) => toHex(snapshot(doc)),
  snapshot_hash: ({ doc }) => snapshotHash(doc),
  pending: ({ doc }) => doc.store.pendingStructs !== null || doc.store.pendingDs !== null,
  nodes: (tree, want) =>
    Object.fromEntries(
      Object.keys(want).map((id) => {
        const node = tree.lookup(id)
        return [id, node && tree.path(node)]
      }),
    ),
  duplicate_ids(tree) {
    const paths = new Map()
    for (const node of allNodes(tree)) {
      const id = attributes(node).get('id')
      if (id !== undefined) paths.set(id, [...(paths.get(id) ?? []), tree.path(node)])
    }
    return Object.fromEntries([...paths].filter(([, list]) => list.length > 1))
  },
}

/** @type {(tree: Tree, expect?: Json) => Promise<void>} */
async function check(tree, expect = {}) {
  for (const [field, want] of Object.entries(expect)) {
    assert(field === 'error' || Object.hasOwn(READINGS, field), `unknown expectation ${field}`)
    if (field === 'error') assert.throws(() => canonical(tree), { code: want })
    else assert.deepEqual(await READINGS[field](tree, want), want)
  }
}

/** @param {Tree} tree */
const stateOf = (tree) => ({ shows: tree.profile === 'unknown' ? null : canonical(tree), snapshot: toHex(snapshot(tree.doc)) })

/** @type {(indexes: number[]) => number[][]} */
const permutations = (indexes) =>
  indexes.length < 2 ? [indexes] : indexes.flatMap((first, i) => permutations(indexes.toSpliced(i, 1)).map((rest) => [first, ...rest]))

/**
 * Delivers updates in many orders, and returns the replica that each order ended in.
 * @type {(updates: Uint8Array[], given?: number[][]) => Tree[]}
 */
function converge(updates, given = []) {
  const listed = updates.map((_, i) => i)
  const random = prng.create(updates.length)
  const own = updates.length <= 4 ? permutations(listed) : [listed, listed.toReversed(), ...Array.from({ length: 8 }, () => shuffled(random, listed))]
  const orders = [...own, shuffled(random, [...listed, ...listed]), ...given].map((order) => order.map((i) => updates[i]))
  const trees = [...orders, [Y.mergeUpdates(updates)]].map((order) => {
    const tree = newTree(READER)
    for (const update of order) {
      Y.applyUpdate(tree.doc, update)
      if (tree.profile !== 'unknown') allNodes(tree)
    }
    const state = stateOf(tree)
    for (const update of updates) Y.applyUpdate(tree.doc, update)
    assert.deepEqual(stateOf(tree), state, 'delivering again changed the document')
    return tree
  })
  for (const tree of trees) assert.deepEqual(stateOf(tree), stateOf(trees[0]), 'two orders differ')
  return trees
}

/** @param {Uint8Array} bytes a snapshot's canonical encoding */
function decodeSnapshot(bytes) {
  const decoder = decoding.createDecoder(bytes)
  const uint = () => decoding.readVarUint(decoder)
  /** @type {<T>(read: () => T) => T[]} */
  const list = (read) => Array.from({ length: uint() }, read)
  const clocks = new Map(list(() => [uint(), uint()]))
  const deleted = Y.createDeleteSet()
  list(() => deleted.clients.set(uint(), list(() => ({ clock: uint(), len: uint() }))))
  return Y.createSnapshot(deleted, clocks)
}

/** The fields of each step, besides `do`, `profile` and `error`. */
const STEP_FIELDS = new Map([
  ['edit', 'peer ops as bytes max_bytes'],
  ['hold', 'peer path as'],
  ['set_held', 'peer node name value as bytes max_bytes'],
  ['snapshot', 'peer hex as'],
  ['fork', 'peer snapshot expect'],
  ['sync', 'from peer'],
  ['deliver', 'peer update'],
  ['apply', 'peer hex'],
  ['reload', 'peer'],
  ['set_client', 'peer client'],
  ['expect', 'peer expect'],
  ['compare', 'peer snapshot same'],
])

/** The peers of one run of a script. Each step is the method of its name. */
class Script {
  /** @type {Uint8Array[]} */
  log = []
  /** @type {Map<string, any>} updates, nodes and snapshots, by kind and label */
  labels = new Map()

  /**
   * @param {Json} vector
   * @param {Profile} profile
   */
  constructor({ seed, peers }, profile) {
    if (seed !== undefined) this.log.push(importXML(seed, { profile }))
    this.peers = new Map(Object.entries(peers).map(([name, client]) => [name, newTree(client, ...this.log)]))
  }

  /** @param {Json} step */
  async run(step) {
    const fields = STEP_FIELDS.get(step.do) ?? assert.fail(`unknown step ${step.do}`)
    only(step, `do profile error ${fields}`)
    const tree = step.peer === undefined ? undefined : this.peer(step.peer)
    const before = step.error && tree && Y.encodeStateAsUpdate(tree.doc)
    await outcome(step.error, () => /** @type {any} */ (this)[step.do](step, tree))
    if (before) assert.deepEqual(Y.encodeStateAsUpdate(tree.doc), before, 'a failed step left a trace')
  }

  /** @param {string} name */
  peer = (name) => this.peers.get(name) ?? assert.fail(`no peer ${name}`)
  /** @param {string} label */
  labelled = (label) => this.labels.get(label) ?? assert.fail(`no ${label}`)

  /** @type {(step: Json, tree: Tree) => void} */
  edit(step, tree) {
    const update = updateOf(tree.doc, () => tree.edit(step.ops))
    if (step.bytes !== undefined) assert.equal(toHex(update), step.bytes)
    assert(update.length <= (step.max_bytes ?? Infinity), `the update has ${update.length} bytes`)
    if (update.length > 0) this.log.push(update)
    this.labels.set(`update ${step.as}`, update)
  }

  /** @type {(step: Json, tree: Tree) => void} */
  hold(step, tree) {
    this.labels.set(`node ${step.as}`, itemId(tree.at(step.path) ?? assert.fail('no node to hold')))
  }

  /** @type {(step: Json, tree: Tree) => void} */
  set_held(step, tree) {
    const [path] = Y.getItem(tree.doc.store, this.labelled(`node ${step.node}`)).content.getContent()
    this.edit({ ...step, ops: [{ op: 'set_attr', path, name: step.name, value: step.value }] }, tree)
  }

  /** @type {(step: Json, tree?: Tree) => void} */
  snapshot(step, tree) {
    this.labels.set(`snapshot ${step.as}`, tree ? snapshot(tree.doc) : fromHex(step.hex))
  }

  /** @type {(step: Json, tree: Tree) => Promise<void>} */
  fork(step, { doc }) {
    const at = decodeSnapshot(this.labelled(`snapshot ${step.snapshot}`))
    return check(new Tree(Y.createDocFromSnapshot(doc, at)), step.expect)
  }

  /** @type {(step: Json, tree?: Tree) => void} */
  sync(step, tree) {
    if (tree) return Y.applyUpdate(tree.doc, Y.encodeStateAsUpdate(this.peer(step.from).doc, Y.encodeStateVector(tree.doc)))
    for (const { doc } of this.peers.values()) for (const update of this.log) Y.applyUpdate(doc, update)
  }

  /** @type {(step: Json, tree: Tree) => void} */
  deliver(step, { doc }) {
    Y.applyUpdate(doc, this.labelled(`update ${step.update}`))
  }

  /** @type {(step: Json, tree: Tree) => void} */
  apply(step, { doc }) {
    Y.applyUpdate(doc, fromHex(step.hex))
    this.log.push(fromHex(step.hex))
  }

  /** @type {(step: Json, tree: Tree) => void} */
  reload(step, { doc }) {
    this.peers.set(step.peer, newTree(doc.clientID, Y.encodeStateAsUpdate(doc)))
  }

  /**
   * A Y.Doc takes any number as its client ID, so the refusal comes with the next edit.
   * @type {(step: Json, tree: Tree) => void}
   */
  set_client(step, tree) {
    const before = tree.doc.clientID
    tree.doc.clientID = step.client
    try {
      tree.edit([])
    } catch (error) {
      tree.doc.clientID = before
      throw error
    }
  }

  /** @type {(step: Json, tree?: Tree) => Promise<void>} */
  async expect(step, tree) {
    for (const each of tree ? [tree] : this.peers.values()) await check(each, step.expect)
  }

  /** @type {(step: Json, tree: Tree) => void} */
  compare(step, { doc }) {
    assert.equal(toHex(snapshot(doc)) === toHex(this.labelled(`snapshot ${step.snapshot}`)), step.same)
  }
}

/** @param {Node} node */
const itemId = (node) => /** @type {Y.Item} */ (node._item).id

/** @param {Json} step or a whole vector */
const expects = (step) => ['expect', 'error', 'bytes', 'max_bytes', 'same'].some((field) => field in step)

/** @type {(vector: Json) => Profile[]} */
const profiles = ({ profile }) => (profile ? [profile] : ['plain', 'linked'])

/** @param {Json} vector */
async function runScript(vector) {
  only(vector, 'seed profile peers steps expect known_gap')
  /** @type {Json[]} */
  const steps = vector.steps
  assert([vector, ...steps].some(expects), 'the vector expects nothing')
  for (const profile of profiles(vector)) {
    const script = new Script(vector, profile)
    for (const step of steps) if ((step.profile ?? profile) === profile) await script.run(step)
    script.sync({})

    let { expect } = vector
    if (vector.known_gap) {
      only(vector.known_gap, 'reason ideal_canonical')
      const ideal = vector.known_gap.ideal_canonical
      if (profile === 'linked') expect = { canonical: ideal }
      else for (const tree of script.peers.values()) assert.notEqual(canonical(tree), ideal, 'the known gap has closed')
    }
    await script.expect({ expect })
    if (script.log.length === 0) continue
    const [replica] = converge(script.log)
    for (const tree of script.peers.values()) assert.deepEqual(stateOf(tree), stateOf(replica))
  }
}

/** @param {Json} vector */
function runPublished(vector) {
  only(vector, 'seed peers rounds expect')
  const { seed, peers, rounds, expect } = vector
  only(expect, 'canonical known_gap snapshot fork')
  const peer = Object.keys(peers)[0]
  /** @type {Json[]} */
  const steps = [{ do: 'snapshot', peer, as: '0' }]
  for (const [i, round] of /** @type {Json[]} */ (rounds).entries()) {
    for (const [name, edits] of Object.entries(round)) for (const ops of edits) steps.push({ do: 'edit', peer: name, ops })
    steps.push({ do: 'sync' }, { do: 'snapshot', peer, as: `${i + 1}` })
    if (expect.snapshot?.changes_after_round === i + 1) steps.push({ do: 'compare', peer, snapshot: `${i}`, same: false })
  }
  if (expect.fork) steps.push({ do: 'fork', peer, snapshot: `${expect.fork.at_round}`, expect: { canonical: expect.fork.canonical } })
  const final = expect.canonical === undefined ? {} : { expect: { canonical: expect.canonical } }
  return runScript({ seed, peers, steps, known_gap: expect.known_gap, ...final })
}

/** @param {Json} vector */
async function runImport(vector) {
  // The place of an error is a SHOULD, and saxes puts it in the message only.
  only(vector, 'xml profile error line column genesis expect')
  assert(vector.error ?? vector.genesis ?? vector.expect, 'the vector expects nothing')
  for (const profile of profiles(vector)) {
    await outcome(vector.error, () => {
      const genesis = importXML(vector.xml, { profile })
      if (vector.genesis !== undefined) assert.equal(toHex(genesis), vector.genesis)
      return check(newTree(READER, genesis), vector.expect)
    })
  }
}

/** @param {Json} vector */
async function runUpdates(vector) {
  only(vector, 'updates streams orders expect')
  assert(Object.keys(vector.expect ?? {}).length > 0, 'the vector expects nothing')
  for (const tree of converge(vector.updates.map(fromHex), vector.orders)) await check(tree, vector.expect)
}

/**
 * The operation that a vector names, or that its shape tells.
 * @param {Json} vector
 * @returns {string}
 */
export const operationOf = (vector) => vector.operation ?? ['rounds', 'outcomes', 'updates'].find((field) => field in vector)

/** @type {Map<string, (vector: Json) => Promise<void>>} */
const OPERATIONS = new Map([
  ['import', runImport],
  ['rich', runRich],
  ['script', runScript],
  ['updates', runUpdates],
  ['rounds', runPublished],
])

/**
 * Rejects unless the module does what the vector says.
 * @param {Json} vector
 */
export async function run(vector) {
  const { name: _name, description: _description, operation: _operation, covers: _covers, ...body } = vector
  const operation = operationOf(vector)
  await (OPERATIONS.get(operation) ?? assert.fail(`unknown operation ${operation}`))(body)
}

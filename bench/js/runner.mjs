// Times Yjs for the benchmark driver: node --expose-gc runner.mjs TASK WORKLOAD
// The driver's measure.go describes the lines that this program reads and prints.
import fs from 'node:fs'
import path from 'node:path'
import readline from 'node:readline'
import * as Y from 'yjs'
import { canonical, hash, jsonHash, sha256, shape, snapshotHash } from './canonical.mjs'
import { attributeWriter, edit, elements, play, replica, rootOf, typist, unframe } from './replica.mjs'

const [task, workload] = process.argv.slice(2)
const collect = /** @type {() => void} */ (globalThis.gc)

/** How many of a workload's last updates the diff and snapshot tasks follow. */
const TAIL = 200

/** @param {string} ext */
const file = ext => new Uint8Array(fs.readFileSync(`${workload}.${ext}`))
/** @param {string} ext */
const records = ext => unframe(file(ext))
/** @returns {import('./replica.mjs').Script} */
const script = () => JSON.parse(fs.readFileSync(`${workload}.script.json`, 'utf8'))
/** @param {string} line */
const say = line => fs.writeSync(1, line + '\n')

/** Runs the measured part of a task. @template T @param {() => T} work */
function timed (work) {
  collect()
  say('start')
  const start = process.hrtime.bigint()
  const out = work()
  say(`time ${process.hrtime.bigint() - start}`)
  return out
}

function liveBytes () {
  collect()
  const { heapUsed, arrayBuffers } = process.memoryUsage()
  return heapUsed + arrayBuffers
}

/** @param {Y.Doc[]} docs */
const hashes = docs => () => docs.map(hash).join()
/** @param {Uint8Array[]} updates */
const replayed = updates => () => hash(replica(2, updates))

function headAndTail () {
  const head = records('updates')
  const tail = head.splice(Math.max(1, head.length - TAIL))
  return { head, tail, doc: replica(1, head) }
}

/** @param {typeof typist} player */
function local (player) {
  const genesis = records('updates')
  return replayed(genesis.concat(timed(player(replica(1, genesis), script()))))
}

/** The workload's map, array or text, in a document with the default settings. @param {Uint8Array[]} updates */
function sharedRoot (updates) {
  const root = rootOf(new Y.Doc(), path.basename(workload))
  for (const update of updates) Y.applyUpdate(root.doc, update)
  return root
}

/**
 * Each mirrors the task of the same name in runner/, and returns what computes its check value.
 * @type {Record<string, () => () => string>}
 */
const tasks = {
  apply () {
    const [genesis, ...updates] = records('updates')
    const doc = replica(1, [genesis])
    timed(() => updates.forEach(update => Y.applyUpdate(doc, update)))
    return hashes([doc])
  },
  load () {
    const states = records('states')
    return hashes(timed(() => states.map(state => replica(1, [state]))))
  },
  'load-v2' () {
    const [state, doc] = [file('v2'), replica(1)]
    timed(() => Y.applyUpdateV2(doc, state))
    return hashes([doc])
  },
  'load-hash' () {
    const states = records('states')
    const sums = timed(() => states.map(state => hash(replica(1, [state]))))
    return () => sums.join()
  },
  encode () {
    const doc = replica(1, records('states'))
    return replayed([timed(() => Y.encodeStateAsUpdate(doc))])
  },
  canonical () {
    const doc = replica(1, records('states'))
    const xml = timed(() => canonical(doc))
    return () => sha256(xml)
  },
  diff () {
    const { head, tail, doc } = headAndTail()
    return replayed(head.concat(timed(() => tail.map(update => {
      const before = Y.encodeStateVector(doc)
      Y.applyUpdate(doc, update)
      return Y.encodeStateAsUpdate(doc, before)
    }))))
  },
  snapshot () {
    const { tail, doc } = headAndTail()
    const sums = timed(() => tail.map(update => { Y.applyUpdate(doc, update); return snapshotHash(doc) }))
    return () => sums[sums.length - 1]
  },
  'set-attr': () => local(attributeWriter),
  type: () => local(typist),
  insert () {
    const doc = replica(1, records('updates'))
    const [root] = elements(doc)
    const { indexes = [] } = script()
    timed(() => indexes.map(at => edit(doc, () => root.insert(at, [new Y.XmlElement('{http://www.w3.org/2000/svg}path')]))))
    return () => shape([root.toArray().map(node => node._item?.id.clock ?? -1)])
  },
  'shared-edit' () {
    const genesis = records('updates').slice(0, 1)
    const root = sharedRoot(genesis)
    const { edits = [] } = script()
    const updates = timed(() => edits.map(step => edit(root.doc, () => play(root, step))))
    return () => jsonHash(sharedRoot(genesis.concat(updates)).toJSON())
  },
  'shared-apply' () {
    const [genesis, ...updates] = records('updates')
    const root = sharedRoot([genesis])
    timed(() => updates.forEach(update => Y.applyUpdate(root.doc, update)))
    return () => jsonHash(root.toJSON())
  },
  'shared-load' () {
    const states = records('states')
    const root = timed(() => sharedRoot(states))
    return () => jsonHash(root.toJSON())
  },
  'shared-json' () {
    const root = sharedRoot(records('states'))
    const text = timed(() => JSON.stringify(root.toJSON()))
    return () => jsonHash(JSON.parse(text))
  }
}

let first = true
readline.createInterface({ input: process.stdin }).on('line', () => {
  const before = liveBytes()
  const check = tasks[task]()
  if (first) say(`result ${liveBytes() - before} 0 0 ${check()}`)
  first = false
})

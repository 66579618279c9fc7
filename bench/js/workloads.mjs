// Writes one seeded workload, made with stock Yjs.
//
//   node workloads.mjs OUTDIR NAME --seed N --scale F --shared DIR --xtxp PROGRAM
//
// NAME.updates       v1 updates, each after its length (unsigned LEB128); the first is the genesis
// NAME.states        the final state of each document, framed in the same way
// NAME.v2            the final state as one v2 update
// NAME.script.json   local edits to make after the genesis: see Script in replica.mjs
// NAME.turns.json    how a map, an array or a text came about, for Loro to play: see History in shared.mjs
// NAME.steps.json    how an XML document came about, for Loro to play: see Step in lives.mjs
// NAME.edit.json     the edit to make once the final state is opened: see NextEdit in lives.mjs
// NAME.sources       XML files, framed in the same way
// NAME.want.json     the expected check values, from Yjs or from a plain model; written last
import { execFileSync } from 'node:child_process'
import fs from 'node:fs'
import path from 'node:path'
import { parseArgs } from 'node:util'
import zlib from 'node:zlib'
import * as Y from 'yjs'
import { canonical, hash, jsonHash, shape, snapshotHash } from './canonical.mjs'
import { applyAll, drag, mixed, sameSpot } from './collaborate.mjs'
import { SVG, VALUES, drawing, element, id, int, pick, reseed, u32 } from './drawing.mjs'
import { dragAgain, stepsOf, typeAgain } from './lives.mjs'
import { List, Tree } from './models.mjs'
import { attributeWriter, edit, elements, frame, replica, rootOf, typist } from './replica.mjs'
import { randomInserts, records, typists } from './shared.mjs'

/** @typedef {import('./replica.mjs').Script} Script */

const { values: opt, positionals: [outDir, name] } = parseArgs({
  allowPositionals: true,
  options: {
    seed: { type: 'string', default: '1' },
    scale: { type: 'string', default: '1' },
    shared: { type: 'string', default: '' },
    xtxp: { type: 'string', default: 'xtxp' }
  }
})

/** @param {number} n */
const scaled = (n, least = 1) => Math.max(least, Math.round(n * Number(opt.scale)))
/** @param {string} ext @param {string | Uint8Array} data */
const save = (ext, data) => fs.writeFileSync(path.join(outDir, `${name}.${ext}`), data)

/** Saves a log and the state that it leads to. @param {Uint8Array[]} updates */
function log (updates, delivered = updates) {
  const doc = applyAll(replica(1), updates)
  save('updates', frame(delivered))
  save('states', frame([Y.encodeStateAsUpdate(doc)]))
  save('v2', Y.encodeStateAsUpdateV2(doc))
  return { hash: hash(doc), snapshot: snapshotHash(doc) }
}

/** Saves a script, and its document in the linked profile, which is the default. @param {Y.Doc} doc @param {Script} script */
function scripted (doc, script) {
  doc.getMap('xtxp').set('tree', 'linked/1')
  save('updates', frame([Y.encodeStateAsUpdate(doc)]))
  save('script.json', JSON.stringify(script))
  return script
}

/** A real editing trace. Above scale 1 it repeats, each copy typed before the last. */
function trace () {
  const raw = fs.readFileSync(path.join(opt.shared, 'bench/traces/automerge-paper.json.gz'))
  /** @type {{startContent: string, txns: {patches: [number, number, string][]}[]}} */
  const { startContent, txns } = JSON.parse(zlib.gunzipSync(raw).toString())
  const all = txns.flatMap(t => t.patches).filter(([, deleted, inserted]) => deleted || inserted)
  const { doc } = drawing(1)
  elements(doc)[0].insert(0, [element(SVG + 'text', {}, startContent)])
  return { doc, patches: Array.from({ length: scaled(all.length) }, (_, i) => all[i % all.length]) }
}

/** That trace, an update for each keystroke. */
function typed () {
  const { doc, patches } = trace()
  const genesis = Y.encodeStateAsUpdate(doc)
  return { patches, updates: [genesis].concat(typist(replica(u32(), [genesis]), { patches })()) }
}

/** Saves a log, its state, the steps for Loro, and one more edit. @param {Uint8Array[]} updates */
function life (updates, steps = stepsOf(updates), editAgain = dragAgain) {
  const doc = applyAll(replica(1), updates)
  save('updates', frame(updates))
  save('states', frame([Y.encodeStateAsUpdate(doc)]))
  save('steps.json', JSON.stringify(steps))
  const before = hash(doc)
  save('edit.json', JSON.stringify(editAgain(doc)))
  return { hash: before, edited: hash(doc) }
}

/** A script in which each client makes `count` moves without seeing the others. @param {number} clients @param {number} count */
function moves (clients, count) {
  const { doc } = drawing(scaled(5000, 50))
  const nodes = elements(doc)
  const number = new Map(nodes.map((node, i) => [/** @type {unknown} */ (node), i]))
  const parents = nodes.slice(1).map(node => number.get(node.parent) ?? 0)
  const groups = [...new Set(parents)]
  const lists = Array.from({ length: clients }, () => new Tree(parents).shuffle(count, groups))
  scripted(doc, { parents, moves: lists })
  // Placements take effect by rank, then by descending client. Engines differ in how they
  // order concurrent siblings, so several clients' results are compared without order.
  const tree = new Tree(parents)
  for (let rank = 0; rank < count; rank++) for (const list of lists.toReversed()) tree.move(...list[rank])
  return { shape: shape(clients > 1 ? tree.children.map(list => list.toSorted((a, b) => a - b)) : tree.children) }
}

/** Saves the history of the root that has the workload's name. @param {import('./shared.mjs').History} history */
function shared ({ start, turns, edits, updates }) {
  const doc = applyAll(new Y.Doc(), updates)
  save('updates', frame(updates))
  save('states', frame([Y.encodeStateAsUpdate(doc)]))
  save('script.json', JSON.stringify({ edits }))
  save('turns.json', JSON.stringify({ start, turns }))
  return { json: jsonHash(rootOf(doc, name).toJSON()) }
}

/** Each saves its files and returns the expected check values. @type {Record<string, () => Record<string, string>>} */
const workloads = {
  drawing: () => log([drawing(scaled(100000)).genesis]),
  drag: () => log(drag(scaled(5000, 50), scaled(200000))),
  mixed: () => log(mixed(scaled(1000, 50), scaled(100000))),
  'same-spot': () => log(sameSpot(scaled(8000))),

  // The start of `mixed`, and the same updates in random order after the genesis.
  ordered: () => log(mixed(scaled(1000, 50), scaled(20000))),
  shuffled () {
    const updates = mixed(scaled(1000, 50), scaled(20000))
    const delivered = [...updates]
    for (let i = delivered.length - 1; i > 1; i--) {
      const j = 1 + int(i)
      ;[delivered[i], delivered[j]] = [delivered[j], delivered[i]]
    }
    return log(updates, delivered)
  },

  // The sibling list is kept here because Yjs finds an index by a linear walk.
  wide () {
    const { genesis } = drawing(1)
    const doc = replica(u32(), [genesis])
    const [root] = elements(doc)
    /** @type {List<Y.XmlElement>} */
    const siblings = new List()
    return log([genesis].concat(Array.from({ length: scaled(100000) }, (_, n) => {
      const at = int(n + 1)
      const el = element(SVG + 'path', { id: id() })
      return edit(doc, () => root.insertAfter(siblings.insert(at, el) ?? null, [el]))
    })))
  },

  typing: () => log(typed().updates),

  // The histories of the workloads of these names, to be saved and opened. No peer plays the longer drag.
  'life-drawing': () => life([drawing(scaled(100000)).genesis]),
  'life-drag': () => life(drag(scaled(5000, 50), scaled(200000))),
  'life-drag10': () => life(drag(scaled(5000, 50), scaled(2000000)), []),
  'life-mixed': () => life(mixed(scaled(1000, 50), scaled(100000))),
  'life-typing' () {
    // Yjs walks the whole text to say what a keystroke did, so the steps come from the trace.
    const { patches, updates } = typed()
    return life(updates, stepsOf(updates.slice(0, 1)).concat(patches.map(patch => ({ Type: [1, ...patch] }))), typeAgain)
  },

  keystrokes () {
    const { doc, patches } = trace()
    typist(doc, scripted(doc, { patches }))()
    return { hash: hash(doc) }
  },

  attributes () {
    const size = scaled(5000, 10)
    const { doc } = drawing(size)
    attributeWriter(doc, scripted(doc, {
      attributes: Array.from({ length: scaled(100000) }, () => {
        const key = pick(Object.keys(VALUES))
        return [int(size), key, VALUES[key]()]
      })
    }))()
    return { hash: hash(doc) }
  },

  inserts () {
    const indexes = Array.from({ length: scaled(100000) }, (_, n) => int(n + 1))
    scripted(drawing(1).doc, { indexes })
    /** @type {List<number>} */
    const order = new List()
    indexes.forEach((at, n) => order.insert(at, n))
    return { shape: shape([order.blocks.flat()]) }
  },

  moves: () => moves(1, scaled(100000)),
  concurrent: () => moves(2, scaled(5000)),

  map: () => shared(records(scaled(100000))),
  array: () => shared(randomInserts(scaled(100000))),
  text: () => shared(typists(scaled(100000))),

  // The drawing as XML and as a genesis, two versions that each change 1% of its elements, and their merge.
  files () {
    const { doc, genesis } = drawing(scaled(100000))
    const base = canonical(doc)
    save('sources', frame([Buffer.from(base)]))
    save('base.xml', base)
    save('genesis', genesis)
    const nodes = elements(doc)
    /** @param {string} key */
    const change = key => {
      const touched = Array.from({ length: scaled(1000) }, () => pick(nodes))
      doc.transact(() => touched.forEach(node => node.setAttribute(key, VALUES.fill())))
      return touched
    }
    const want = { hash: hash(doc), edited: '', ours: '', merged: '' }
    nodes[0].setAttribute('color', 'red')
    save('ops.json', JSON.stringify([{ op: 'set_attr', path: [], name: 'color', value: 'red' }]))
    want.edited = hash(doc)
    const ours = change('color')
    save('ours.xml', canonical(doc))
    want.ours = hash(doc)
    change('stop-color')
    want.merged = hash(doc)
    doc.transact(() => [nodes[0], ...ours].forEach(node => node.removeAttribute('color')))
    save('theirs.xml', canonical(doc))
    return want
  },

  // Real files, whatever the seed and scale. Yjs reads no XML, so xtxp makes their geneses.
  corpus () {
    const dir = path.join(opt.shared, 'corpus')
    const files = ['svg', 'xml'].flatMap(kind => fs.readdirSync(path.join(dir, kind)).sort().map(file => path.join(dir, kind, file)))
    const states = files.map(file => new Uint8Array(execFileSync(opt.xtxp, ['import', file], { maxBuffer: Infinity })))
    save('sources', frame(files.map(file => fs.readFileSync(file))))
    save('states', frame(states))
    return { hash: states.map(state => hash(replica(1, [state]))).join() }
  }
}

if (!Object.hasOwn(workloads, name)) throw new Error(`unknown workload: ${name}`)
fs.mkdirSync(outDir, { recursive: true })
reseed(Number(opt.seed))
save('want.json', JSON.stringify(workloads[name]()))

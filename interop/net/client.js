// An unmodified y-websocket client, which takes commands as `xtxp peer --interactive` does: one a line, each answered
// by a line of JSON. Usage: node client.js URL

import { createInterface } from 'node:readline'
import WebSocket from 'ws'
import { Tree, canonical, documentHash, fullHash, params, snapshotHash } from 'xtxp'
import { WebsocketProvider } from 'y-websocket'
import * as Y from 'yjs'

const url = new URL(process.argv[2])
const doc = new Y.Doc({ gc: false })
const tree = new Tree(doc)
const provider = new WebsocketProvider(url.origin, url.pathname.slice(1), doc, {
  params: params(Object.fromEntries(url.searchParams)),
  WebSocketPolyfill: /** @type {any} */ (WebSocket),
  disableBc: true,
})

// y-websocket reports a denial nowhere but on the console.
let warning = ''
console.warn = (text) => (warning = text)

let closedWith = 0
let drops = 0
provider.on('connection-close', () => drops++)
provider.on('closed', ({ code }) => (closedWith = code))

/** The root element, as Yjs alone finds it. */
const root = () => /** @type {Y.XmlElement} */ (doc.getXmlFragment('xmesh').get(0))

/** @type {Record<string, () => string | Promise<string>>} */
const printers = {
  canonical: () => canonical(tree),
  hash: async () => `${await documentHash(tree)} ${await snapshotHash(doc)}`,
  yjs: () => doc.getXmlFragment('xmesh').toString(),
  'full-hash': async () => `${await fullHash(doc)} ${await snapshotHash(doc)}`,
  shapes: () => JSON.stringify(doc.getMap('shapes')),
  warning: () => warning,
  drops: () => String(drops),
  closed: () => String(closedWith),
}

/** @type {Record<string, (argument: string) => object | void | Promise<object>>} */
const commands = {
  print: async (what) => ({ text: await printers[what]() }),
  offline: () => provider.disconnect(),
  online: () => provider.connect(),
  presence(state) {
    if (state) provider.awareness.setLocalState(JSON.parse(state))
    const others = [...provider.awareness.getStates()].filter(([client]) => client !== doc.clientID)
    return { presence: Object.fromEntries(others) }
  },
  // These edit with Yjs alone, as an application that knows nothing of XTXP does.
  append: (name) => root().push([new Y.XmlElement(name)]),
  delete: (index) => root().delete(Number(index)),
  shape: (name) => void doc.getMap('shapes').set(name, new Y.Map([['label', new Y.Text(name)]])),
  unshape: (name) => doc.getMap('shapes').delete(name),
}

/** @param {string} line */
function run(line) {
  if (line.startsWith('[')) return void tree.edit(JSON.parse(line))
  const [word] = line.split(' ', 1)
  return commands[word](line.slice(word.length + 1))
}

for await (const line of createInterface({ input: process.stdin })) {
  try {
    console.log(JSON.stringify({ ok: true, ...(await run(line)) }))
  } catch (error) {
    console.log(JSON.stringify({ ok: false, error: String(error) }))
  }
}
provider.destroy()
doc.destroy()

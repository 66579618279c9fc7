// Unmodified Hocuspocus providers on one socket, which take commands as client.js does.
// Usage: node provider.js VERSION URL

import { createInterface } from 'node:readline'
import * as v3 from 'hocuspocus-provider-3'
import * as v4 from 'hocuspocus-provider-4'
import WebSocket from 'ws'
import * as Y from 'yjs'

const [version, url] = process.argv.slice(2)
const { HocuspocusProvider, HocuspocusProviderWebsocket } = version === '4' ? v4 : /** @type {typeof v4} */ (/** @type {unknown} */ (v3))

let drops = 0
const socket = new HocuspocusProviderWebsocket({
  url,
  WebSocketPolyfill: WebSocket,
  delay: 20,
  minDelay: 20,
  maxDelay: 100,
  onDisconnect: () => drops++,
})

/** One provider, with what it has told its application. */
class Tab {
  /** @type {string[]} */
  events = []
  /** How many shapes `type` has made, and how many it had when unsyncedChanges was last 0. */
  typed = 0
  saved = 0
  /** @type {NodeJS.Timeout | undefined} */
  typing

  /** @param {{name: string, token: string}} options */
  constructor({ token, ...options }) {
    this.token = token
    this.provider = new HocuspocusProvider({
      ...options,
      websocketProvider: socket,
      token: () => this.token,
      onAuthenticated: ({ scope }) => this.events.push(scope),
      onAuthenticationFailed: ({ reason }) => this.events.push(`failed ${reason.split(':')[0]}`),
      onStateless: ({ payload }) => this.events.push(`stateless ${payload}`),
      onUnsyncedChanges: ({ number }) => {
        if (number === 0) this.saved = this.typed
      },
    })
    this.shapes = this.provider.document.getMap('shapes')
    this.provider.attach()
  }

  /** Makes the next numbered shape, and deletes the draft of the last in an update of its own. */
  type() {
    this.shapes.delete(`draft ${version} ${this.typed}`)
    this.typed++
    this.provider.document.transact(() => {
      this.shapes.set(`${version} ${this.typed}`, true)
      this.shapes.set(`draft ${version} ${this.typed}`, true)
    })
  }
}

/** @type {Tab[]} */
const tabs = []
/** @type {Tab} */
let tab

/** @type {Record<string, () => unknown>} */
const printers = {
  names: () => [...tab.shapes.keys()].toSorted().join(','),
  shapes: () => JSON.stringify(tab.shapes),
  state: () => `${tab.provider.synced ? 'synced' : 'unsynced'} ${tab.provider.unsyncedChanges}`,
  events: () => tab.events.join(', '),
  others: () => JSON.stringify([...(tab.provider.awareness?.getStates() ?? [])].filter(([id]) => id !== tab.provider.document.clientID).map(([, state]) => state)),
  typed: () => tab.typed,
  saved: () => tab.saved,
  status: () => socket.status,
  drops: () => drops,
  heard: () => socket.lastMessageReceived,
}

/** @type {Record<string, (argument: string) => unknown>} */
const commands = {
  print: (what) => String(printers[what]()),
  open: (options) => tabs.push((tab = new Tab(JSON.parse(options)))),
  use: (index) => (tab = tabs[Number(index)]),
  close: () => tab.provider.destroy(),
  offline: () => socket.disconnect(),
  online: () => void socket.connect(),
  force: () => tab.provider.forceSync(),
  token: (token) => void (tab.token = token),
  'send-token': () => tab.provider.sendToken(),
  stateless: (payload) => tab.provider.sendStateless(payload),
  presence: (state) => tab.provider.awareness?.setLocalState(JSON.parse(state)),
  shape: (name) => tab.shapes.set(name, new Y.Map([['label', new Y.Text(name)]])),
  unshape: (name) => tab.shapes.delete(name),
  fill: (size) => void tab.shapes.set('filling', 'x'.repeat(Number(size))),
  type: () => (tab.typing = setInterval(Tab.prototype.type.bind(tab), 2)),
  rest: () => clearInterval(tab.typing),
}

// Commands that " && " joins run in one turn of the event loop.
for await (const line of createInterface({ input: process.stdin })) {
  try {
    const results = line.split(' && ').map((command) => {
      const [word] = command.split(' ', 1)
      return commands[word](command.slice(word.length + 1))
    })
    console.log(JSON.stringify({ ok: true, text: results.filter((result) => typeof result === 'string').join(' ') }))
  } catch (error) {
    console.log(JSON.stringify({ ok: false, error: String(error) }))
  }
}
process.exit()

/** A ProseMirror editor in jsdom, bound by y-prosemirror and connected by y-websocket, all unmodified. */

/** @import { EditorView } from 'prosemirror-view' */
/** @import { WebsocketProvider } from 'y-websocket' */
/** @import { Tree } from '../../src/index.js' */
/** @import { Command } from '../main.js' */

/** @type {Map<number, { view: EditorView, provider: WebsocketProvider }>} */
const editors = new Map()

/** @param {number} id */
function editorOf(id) {
  const editor = editors.get(id)
  if (!editor) throw new Error(`replica ${id} has no editor`)
  return editor
}

/**
 * Connects a replica to `url`, and once it has synced opens an editor on its fragment `root`.
 * @param {{ id: number, url: string, root: string }} request
 * @param {Tree} tree
 */
export async function openEditor({ id, url, root }, { doc }) {
  // These load late: ProseMirror looks for a DOM as it loads, and other tests need none of them.
  const { WebsocketProvider } = await import('y-websocket')
  const { WebSocket } = await import('ws')
  const { window } = new (await import('jsdom')).JSDOM('<main></main>', { pretendToBeVisual: true })
  Object.assign(globalThis, { window, document: window.document, getSelection: () => window.getSelection() })
  const { EditorState } = await import('prosemirror-state')
  const { EditorView } = await import('prosemirror-view')
  const { schema } = await import('prosemirror-schema-basic')
  const { ySyncPlugin, yCursorPlugin } = await import('y-prosemirror')

  const { origin, pathname, searchParams } = new URL(url)
  const provider = new WebsocketProvider(origin, pathname.slice(1), doc, {
    params: Object.fromEntries(searchParams),
    WebSocketPolyfill: /** @type {any} */ (WebSocket),
    disableBc: true,
  })
  await new Promise((resolve, reject) => {
    provider.once('sync', resolve)
    provider.once('connection-close', () => reject(new Error('the host closed the connection')))
  })
  const plugins = [ySyncPlugin(doc.getXmlFragment(root)), yCursorPlugin(provider.awareness)]
  // jsdom has no layout to scroll.
  const view = new EditorView(window.document.querySelector('main'), { state: EditorState.create({ schema, plugins }), handleScrollToSelection: () => true })
  view.focus()
  editors.set(id, { view, provider })
}

/** @type {Command} */
export function closeEditor({ id }, { doc }) {
  const { view, provider } = editorOf(id)
  view.destroy()
  provider.destroy()
  doc.destroy()
}

/** @type {Command} */
export const setOnline = ({ id, online }) => editorOf(id).provider[online ? 'connect' : 'disconnect']()

/**
 * Does what a user would over `len` characters from the first `near` in the editor's text.
 * @param {Record<string, any>} request
 */
export async function useEditor({ id, action, near, len = 0, text, type, attrs }) {
  const { TextSelection } = await import('prosemirror-state')
  const { view } = editorOf(id)
  const { tr, schema, doc } = view.state
  let from = near ? 0 : 1
  doc.descendants((node, at) => {
    if (!from && node.text?.includes(near)) from = at + node.text.indexOf(near)
  })
  if (!from) throw new Error(`the editor does not show ${near}`)
  /** @type {Record<string, () => unknown>} */
  const actions = {
    type: () => tr.insertText(text, from, from + len),
    mark: () => tr.addMark(from, from + len, schema.mark(type, attrs)),
    unmark: () => tr.removeMark(from, from + len, schema.marks[type]),
    split: () => tr.split(from),
    block: () => tr.setBlockType(from, from, schema.nodes[type], attrs),
    node: () => tr.insert(from, schema.node(type, attrs)),
    select: () => tr.setSelection(TextSelection.create(doc, from, from + len)),
  }
  actions[action]()
  view.dispatch(tr)
}

/** @type {Command} */
export function readEditor({ id }) {
  const { state, dom } = editorOf(id).view
  state.doc.check()
  const selections = [...dom.querySelectorAll('.ProseMirror-yjs-selection')].map((span) => span.textContent).join('')
  return { doc: state.doc.toJSON(), selections }
}

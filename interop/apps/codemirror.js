/** A CodeMirror view in jsdom, bound by y-codemirror.next to the root text "codemirror". */

import { EditorState } from '@codemirror/state'
import { EditorView } from '@codemirror/view'
import { JSDOM } from 'jsdom'
import { YSyncConfig, yCollab } from 'y-codemirror.next'
import * as Y from 'yjs'

export * from './replica.js'

/** @typedef {ReturnType<typeof open>} App */

const { window } = new JSDOM('', { pretendToBeVisual: true })
const { document, MutationObserver } = window
Object.assign(globalThis, { window, document, MutationObserver })
// jsdom lays nothing out, so the view is never given a frame in which to measure.
window.requestAnimationFrame = () => 0

export function open() {
  const doc = new Y.Doc()
  const text = doc.getText('codemirror')
  const view = new EditorView({ state: EditorState.create({ extensions: yCollab(text, null) }), parent: document.body })
  return { doc, view, sync: new YSyncConfig(text, null) }
}

/** @type {(request: { changes: import('@codemirror/state').ChangeSpec }, app: App) => void} */
export const change = ({ changes }, { view }) => view.dispatch({ changes })

/**
 * Selects a range, and answers with it as the binding tells it to peers.
 * @type {(request: { anchor: number, head: number }, app: App) => object}
 */
export function select({ anchor, head }, { view, sync }) {
  view.dispatch({ selection: { anchor, head } })
  const { yanchor, yhead } = sync.toYRange(view.state.selection.main)
  return { anchor: yanchor, head: yhead }
}

/** @type {(request: object, app: App) => object} */
export function read(_, { view: { state } }) {
  const { from, to } = state.selection.main
  return { text: state.doc.toString(), selected: state.sliceDoc(from, to) }
}

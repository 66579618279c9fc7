/** A headless Lexical editor, bound by @lexical/yjs as its collaboration plugin binds it. */

import { createHeadlessEditor } from '@lexical/headless'
import { LinkNode } from '@lexical/link'
import { ListItemNode, ListNode } from '@lexical/list'
import { HeadingNode } from '@lexical/rich-text'
import { createBinding, syncLexicalUpdateToYjs, syncYjsChangesToLexical } from '@lexical/yjs'
import * as lexical from 'lexical'
import * as Y from 'yjs'

export * from './replica.js'

/** @typedef {ReturnType<typeof open>} App */

/** @type {any} one with no peers to show */
const provider = { awareness: { getLocalState: () => null, getStates: () => new Map() } }

export function open() {
  const doc = new Y.Doc()
  const editor = createHeadlessEditor({
    nodes: [HeadingNode, LinkNode, ListItemNode, ListNode],
    onError: (error) => {
      throw error
    },
  })
  const binding = createBinding(editor, provider, 'main', doc, new Map([['main', doc]]))
  editor.registerUpdateListener(({ prevEditorState, editorState, dirtyElements, dirtyLeaves, normalizedNodes, tags }) => {
    syncLexicalUpdateToYjs(binding, provider, prevEditorState, editorState, dirtyElements, dirtyLeaves, normalizedNodes, tags)
  })
  binding.root.getSharedType().observeDeep((events, { origin }) => {
    if (origin !== binding) syncYjsChangesToLexical(binding, provider, /** @type {any} */ (events), false)
  })
  return { doc, editor }
}

/**
 * Appends blocks, given in Lexical's JSON.
 * @type {(request: { blocks: any[] }, app: App) => void}
 */
export function append({ blocks }, { editor }) {
  editor.update(() => lexical.$getRoot().append(...blocks.map(lexical.$parseSerializedNode)), { discrete: true })
}

/**
 * Types at the end of the document.
 * @type {(request: { text: string }, app: App) => void}
 */
export function type({ text }, { editor }) {
  editor.update(() => lexical.$getRoot().selectEnd().insertText(text), { discrete: true })
}

/** @type {(request: object, app: App) => object} */
export const read = (_, { editor }) => editor.read(() => editor.getEditorState().toJSON())

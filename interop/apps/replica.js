/** Syncing the Y.Doc of an application. */

import * as Y from 'yjs'
import { fromHex, toHex } from './wire.js'

/** @typedef {(request: Record<string, string>, app: { doc: Y.Doc }) => object | void} Command */

/** @type {Command} */
export const apply = ({ update }, { doc }) => Y.applyUpdate(doc, fromHex(update), 'remote')

/** @type {Command} */
export const diff = ({ state_vector }, { doc }) => ({ update: toHex(Y.encodeStateAsUpdate(doc, fromHex(state_vector))) })

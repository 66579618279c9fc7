/** A notebook in the shared model of JupyterLab. */

import { YNotebook } from '@jupyter/ydoc'

export * from './replica.js'

/** @typedef {ReturnType<typeof open>} App */

export function open() {
  const notebook = new YNotebook()
  return { notebook, doc: notebook.ydoc }
}

/** @type {(request: { notebook: any }, app: App) => void} */
export const load = (request, { notebook }) => notebook.fromJSON(request.notebook)

/** @type {(request: { cell: number, offset: number, text: string }, app: App) => void} */
export const type = ({ cell, offset, text }, { notebook }) => notebook.getCell(cell).updateSource(offset, offset, text)

/** @type {(request: object, app: App) => object} */
export const read = (_, { notebook }) => ({ notebook: notebook.toJSON() })

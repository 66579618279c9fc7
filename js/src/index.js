/**
 * XTXP documents on stock Yjs: the visible tree of a Y.Doc, with real moves.
 * docs/spec.md defines everything that this module computes.
 */

export { canonical, documentHash, snapshot, snapshotHash } from './canonical.js'
export { XtxpError } from './errors.js'
export { fullHash } from './fullhash.js'
export { attributes, idOf, kindOf, text } from './nodes.js'
export { params } from './params.js'
export { Tree } from './tree.js'
export { importXML } from './write.js'

/** @typedef {import('./nodes.js').Node} Node */
/** @typedef {import('./nodes.js').Parent} Parent */
/** @typedef {import('./nodes.js').Kind} Kind */
/** @typedef {import('./check.js').Op} Op */
/** @typedef {import('./tree.js').Change} Change */

/** What a replica shows. */

import * as Y from 'yjs'
import { attributes, canonical, documentHash, fullHash, idOf, snapshot, snapshotHash } from '../../src/index.js'
import { toHex } from '../../test/helpers.js'
import { jsonOf } from '../types.js'

/** @import { Node, Tree } from '../../src/index.js' */
/** @import { Command } from '../main.js' */

/**
 * Every node, in document order.
 * @param {Tree} tree
 */
function allNodes(tree) {
  const nodes = []
  const stack = tree.children(tree.top).toReversed()
  for (let node = stack.pop(); node; node = stack.pop()) {
    nodes.push(node)
    stack.push(...tree.children(node).toReversed())
  }
  return nodes
}

/** @type {Command} */
export const show = (_, tree) => ({ canonical: canonical(tree) })

/** @type {Command} */
export const hash = (_, tree) => documentHash(tree).then((digits) => ({ hash: digits }))

/** @type {Command} */
export function full_hash(_, tree) {
  tree.children(tree.top) // refuses an unknown profile
  return fullHash(tree.doc).then((digits) => ({ hash: digits }))
}

/** @type {Command} */
export const json = (_, { doc }) => ({ value: jsonOf(doc) })

/** @type {Command} */
export const snapshot_hash = (_, { doc }) => snapshotHash(doc).then((digits) => ({ hash: digits }))

/** @type {Command} */
export const version = (_, { doc }) => ({
  state_vector: toHex(Y.encodeStateVector(doc)),
  snapshot: toHex(snapshot(doc)),
  pending: doc.store.pendingStructs !== null || doc.store.pendingDs !== null,
})

/** @type {Command} */
function listNodes(_, tree) {
  /** @param {Node} node */
  const parentID = (node) => (tree.parent(node) === tree.top ? '' : idOf(/** @type {Node} */ (tree.parent(node))))
  return { nodes: allNodes(tree).map((node) => [idOf(node), parentID(node)]) }
}
export { listNodes as tree }

/** @type {Command} */
export function find({ node }, tree) {
  const found = tree.lookup(node)
  return { found: found !== null, path: found && tree.path(found) }
}

/** @type {Command} */
export function duplicate_ids(_, tree) {
  const paths = new Map()
  for (const node of allNodes(tree)) {
    const id = attributes(node).get('id')
    if (id !== undefined) paths.set(id, [...(paths.get(id) ?? []), tree.path(node)])
  }
  return { ids: Object.fromEntries([...paths].filter(([, list]) => list.length > 1)) }
}

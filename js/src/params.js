/**
 * Returns the query parameters for a provider that connects to a host. A host lets a
 * Yjs client into a linked document only if they say that it uses this module.
 *
 * @param {Record<string, string>} [others] such as `{ token }`
 * @returns {Record<string, string>}
 */
export function params(others = {}) {
  return { ...others, tree: 'linked/1' }
}

/** What requests and answers carry, for any version of Yjs. */

/** @param {Uint8Array} bytes */
export const toHex = (bytes) => Buffer.from(bytes).toString('hex')

/** @param {string} hex */
export const fromHex = (hex) => Uint8Array.from(Buffer.from(hex, 'hex'))

/**
 * The updates that an action makes a document emit, in both formats. Yjs's clean-up may follow the first.
 * @param {{ on: Function, off: Function }} doc
 * @param {() => unknown} action
 */
export function emitted(doc, action) {
  /** @type {{ v1: string[], v2: string[] }} */
  const updates = { v1: [], v2: [] }
  const v1 = doc.on('update', (/** @type {Uint8Array} */ update) => updates.v1.push(toHex(update)))
  const v2 = doc.on('updateV2', (/** @type {Uint8Array} */ update) => updates.v2.push(toHex(update)))
  action()
  doc.off('update', v1)
  doc.off('updateV2', v2)
  return updates
}

/**
 * An object that lists its keys sorted, even those that Yjs adds to it. Yjs writes marks in that order.
 * @param {Record<string, unknown>} [marks]
 */
export const sorted = (marks) => new Proxy({ ...marks }, { ownKeys: (target) => Object.keys(target).toSorted() })

/** What a Yjs program that knows nothing of the tree layer's rules can do to a linked document. */

import * as prng from 'lib0/prng'
import * as Y from 'yjs'
import { toHex, updateOf } from '../../test/helpers.js'

const VALUES = [
  [0, -0, -7, 2 ** 40, 0.1, 1e21, 1e-7, Math.fround(0.1), NaN, -Infinity, true, null, undefined, 2n ** 60n + 1n, Uint8Array.of(1)],
  [[undefined, Uint8Array.of(1, 2), '"\n\u0001\u2028<'], { b: 1, 10: {}, 9: [], a: undefined, '🌍': 1n, '\uFFFD': '' }],
].flat()

/**
 * Makes one transaction, chosen by `seed`, of placements with any node, rank and place, of Yjs
 * deletes, and of attributes that are not strings.
 * @type {import('../main.js').Command}
 */
export function stray({ seed }, { doc, root, top }) {
  const random = prng.create(seed)
  const removed = doc.getXmlFragment('xtxp.removed')
  const update = updateOf(doc, () => {
    for (let n = prng.int32(random, 1, 3); n > 0; n--) {
      const nodes = [top, removed].flatMap((fragment) => [...fragment.createTreeWalker(() => true)])
      const item = /** @type {Y.Item} */ (prng.oneOf(random, nodes)._item)
      if (prng.int32(random, 0, 5) === 0 && item !== root?._item) {
        doc.transact((transaction) => item.delete(transaction))
        continue
      }
      const parent = prng.oneOf(random, [top, removed, removed, ...nodes.filter((node) => node instanceof Y.XmlElement)])
      if (prng.int32(random, 0, 5) === 0 && parent instanceof Y.XmlElement) {
        parent.setAttribute(prng.oneOf(random, ['x', 'target']), /** @type {any} */ (prng.oneOf(random, VALUES)))
        continue
      }
      // Some placements name a node that this client has yet to write, and some elements are such nodes.
      const ahead = Y.createID(doc.clientID, Y.getState(doc.store, doc.clientID) + prng.int32(random, 0, 3))
      const { client, clock } = prng.oneOf(random, [item.id, item.id, item.id, ahead])
      const tag = prng.int32(random, 0, 3) === 0 ? 'g' : `xtxp:at ${client} ${clock} ${prng.int32(random, 0, 12)}`
      parent.insert(prng.int32(random, 0, parent.length), [new Y.XmlElement(tag)])
    }
  })
  return { update: toHex(update) }
}

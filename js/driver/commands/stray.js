/** What a Yjs program that knows nothing of the tree layer's rules can do to a linked document. */

import * as prng from 'lib0/prng'
import * as Y from 'yjs'
import { toHex, updateOf } from '../../test/helpers.js'

/**
 * Makes one transaction, chosen by `seed`, of marks with any node, rank and place, and of Yjs deletes.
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
      // Sometimes the ID is of a node that its client has yet to write.
      const clock = prng.int32(random, 0, 7) === 0 ? Y.getState(doc.store, item.id.client) + prng.int32(random, 0, 2) : item.id.clock
      const mark = new Y.XmlElement(`xtxp:at ${item.id.client} ${clock} ${prng.int32(random, 0, 12)}`)
      parent.insert(prng.int32(random, 0, parent.length), [mark])
    }
  })
  return { update: toHex(update) }
}

/** The tree layer: where the placements put each node. */

import * as Y from 'yjs'
import { XtxpError } from './errors.js'
import { PLACEMENT, canShow, idOf, isNode, isOrdinary, itemOf, listedType, liveItems } from './nodes.js'

/** @import { Node, Parent } from './nodes.js' */
/** @typedef {{ element: Y.XmlElement, item: Y.Item, node: string, rank: number }} Placement */

const PLACEMENT_TAG = new RegExp(`^${PLACEMENT} (0|[1-9]\\d*) (0|[1-9]\\d*) ([1-9]\\d*)$`)

/** @type {(a: Placement, b: Placement) => number} */
const comparePlacements = (a, b) =>
  a.rank - b.rank || b.item.id.client - a.item.id.client || a.item.id.clock - b.item.id.clock

/**
 * Resolves placements. One that sorts last costs a walk up the ancestors; anything that can change
 * what earlier placements did makes the next read replay them all.
 */
export class Layout {
  #doc
  #removed
  /** @type {Map<number, number>} the clock up to which each client's items have been scanned */
  #scanned = new Map()
  /** @type {WeakMap<object, number>} how much of each list of deleted ranges has been scanned */
  #scannedRanges = new WeakMap()
  /** @type {Placement[]} in order, unless stale */
  #placements = []
  /** @type {Map<unknown, Placement>} by the element that each is */
  #byElement = new Map()
  /** @type {Set<string>} the IDs that placements name */
  #named = new Set()
  /** @type {Map<unknown, Placement>} by node */
  #places = new Map()
  /** @type {Set<string>} the client and rank of each skipped placement */
  #skipped = new Set()
  /** @type {Set<unknown>} the parents that a placement has given or cost a child */
  #touched = new Set()
  /** @type {Y.Item | null} where the last search for the end of `xtxp.removed` stopped */
  #lastRemove = null
  #topRank = 0
  #stale = false

  /** @param {Y.Doc} doc */
  constructor(doc) {
    this.#doc = doc
    this.#removed = doc.getXmlFragment('xtxp.removed')
    this.scan()
  }

  /** Takes in the items that are new since the last call. */
  scan() {
    for (const [client, structs] of this.#doc.store.clients) {
      const from = this.#scanned.get(client) ?? 0
      const to = Y.getState(this.#doc.store, client)
      if (from === to) continue
      this.#scanned.set(client, to)
      for (let i = Y.findIndexSS(structs, from); i < structs.length; i++) {
        const type = listedType(structs[i])
        if (isNode(type)) this.#stale ||= this.#named.has(idOf(type))
        else if (type instanceof Y.XmlElement) this.#add(type)
      }
    }
  }

  /**
   * Takes in what a transaction has deleted since the last call.
   * @param {Y.Transaction} transaction
   * @param {boolean} ended Yjs has just merged its ranges, so all of them are read again
   */
  scanDeleted(transaction, ended) {
    if (this.#placements.length === 0) return
    const unseen = Y.createDeleteSet()
    for (const [client, ranges] of transaction.deleteSet.clients) {
      unseen.clients.set(client, ranges.slice(ended ? 0 : this.#scannedRanges.get(ranges)))
      this.#scannedRanges.set(ranges, ranges.length)
    }
    Y.iterateDeletedStructs(transaction, unseen, (item) => {
      const type = listedType(item)
      this.#stale ||= this.#byElement.has(type) || (isNode(type) && this.#named.has(idOf(type)))
    })
  }

  /** The rank for the placements of the next transaction. */
  nextRank() {
    if (this.#topRank === Number.MAX_SAFE_INTEGER) throw new XtxpError('limit_exceeded', 'no higher rank is left')
    return this.#topRank + 1
  }

  /**
   * The type under which a node is now.
   * @param {Y.AbstractType<any>} node
   */
  parent(node) {
    this.#settle()
    return /** @type {Y.AbstractType<any> | null} */ ((this.#places.get(node)?.item ?? node._item)?.parent ?? null)
  }

  /**
   * A parent's visible children, each with the element or text that shows it in the parent's list.
   * @param {Node | Parent} parent
   * @returns {Generator<[node: Node, shownBy: Node]>}
   */
  *slots(parent) {
    this.#settle()
    for (const item of liveItems(parent)) {
      const type = listedType(item)
      const placement = this.#byElement.get(type)
      const node = placement ? this.#present(placement) : type
      if (isNode(node) && canShow(parent, node) && this.#places.get(node) === placement) {
        yield [node, placement?.element ?? node]
      }
    }
  }

  /**
   * The list item of `xtxp.removed` after which a remove goes.
   * @returns {Y.Item | null}
   */
  lastRemoved() {
    let item = this.#lastRemove?.deleted === false ? this.#lastRemove : this.#removed._start
    while (item?.right) item = item.right
    return (this.#lastRemove = item)
  }

  /** The parents whose children have been changed by placements since the last call. */
  takeTouched() {
    this.#settle()
    const touched = this.#touched
    this.#touched = new Set()
    return touched
  }

  /**
   * The live node with an ID, wherever it is.
   * @param {string} id
   */
  find(id) {
    const [client, clock] = id.split(':').map(Number)
    if (!(clock >= 0 && clock < Y.getState(this.#doc.store, client))) return null
    const type = listedType(Y.getItem(this.#doc.store, Y.createID(client, clock)))
    return isNode(type) && !itemOf(type).deleted ? type : null
  }

  /** @param {Y.XmlElement} element */
  #add(element) {
    const item = itemOf(element)
    const [, client, clock, rank] = PLACEMENT_TAG.exec(element.nodeName)?.map(Number) ?? []
    const wellFormed = client < 2 ** 53 && clock < 2 ** 32 && rank < 2 ** 53
    if (!wellFormed || !(item.parent === this.#removed || isOrdinary(item.parent))) return

    const placement = { element, item, node: `${client}:${clock}`, rank }
    const last = this.#placements.at(-1)
    this.#stale ||= last !== undefined && comparePlacements(last, placement) > 0
    this.#placements.push(placement)
    this.#byElement.set(element, placement)
    this.#named.add(placement.node)
    this.#topRank = Math.max(this.#topRank, rank)
    if (this.#stale) return
    const node = this.#present(placement)
    const from = node && this.parent(node)
    if (this.#apply(placement)) this.#touched.add(from).add(item.parent)
  }

  /** @param {Placement} placement */
  #present(placement) {
    const node = this.find(placement.node)
    return node && isOrdinary(itemOf(node).parent) ? node : null
  }

  /**
   * @param {Y.AbstractType<any>} node
   * @param {Y.AbstractType<any>} ancestor
   */
  #within(node, ancestor) {
    for (let at = /** @type {Y.AbstractType<any> | null} */ (node); at; at = this.parent(at)) {
      if (at === ancestor) return true
    }
    return false
  }

  /**
   * Applies the next placement, and says whether it became a place.
   * @param {Placement} placement
   */
  #apply(placement) {
    const node = placement.item.deleted ? null : this.#present(placement)
    if (!node) return false
    const parent = /** @type {Parent} */ (placement.item.parent)
    const batch = `${placement.item.id.client} ${placement.rank}`
    const skip =
      parent === this.#removed
        ? this.#skipped.has(batch)
        : this.#within(parent, node) || (this.#within(parent, this.#removed) && !this.#within(node, this.#removed))
    if (skip) this.#skipped.add(batch)
    else this.#places.set(node, placement)
    return !skip
  }

  #settle() {
    if (!this.#stale) return
    this.#stale = false
    const before = this.#places
    this.#places = new Map()
    this.#skipped.clear()
    this.#placements.sort(comparePlacements)
    for (const placement of this.#placements) this.#apply(placement)

    for (const node of new Set([...before.keys(), ...this.#places.keys()])) {
      const [was, is] = [before.get(node), this.#places.get(node)]
      if (was === is) continue
      const home = itemOf(/** @type {Node} */ (node))
      this.#touched.add((was?.item ?? home).parent).add((is?.item ?? home).parent)
    }
  }
}

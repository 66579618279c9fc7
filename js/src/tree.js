import * as Y from 'yjs'
import { check } from './check.js'
import { XtxpError } from './errors.js'
import { Layout } from './layout.js'
import { canShow, isNode, isOrdinary, itemOf } from './nodes.js'
import { LINKED, write } from './write.js'

/** @import { Node, Parent } from './nodes.js' */
/** @import { Op } from './check.js' */

/**
 * What to read again after a transaction. A node that is new comes only as a change of its parent's children.
 * Nodes outside the document are reported too, since they can come back.
 * @typedef {object} Change
 * @property {unknown} origin the origin of the Yjs transaction
 * @property {boolean} local whether this replica made it
 * @property {Set<Parent>} children the parents whose visible children may differ
 * @property {Map<Node, Set<string>>} attributes the attributes that may differ, by element
 * @property {Set<Y.XmlText>} texts the text nodes that were edited
 */

/** The visible XML tree of a Y.Doc. Its nodes are the Y.Doc's own XmlElements and XmlTexts. */
export class Tree {
  #layout
  #settings
  /** @type {Set<(change: Change) => void>} */
  #observers = new Set()

  /** @param {Y.Doc} doc which may still be empty */
  constructor(doc) {
    /** @readonly */
    this.doc = doc
    /**
     * The parent of the top-level nodes.
     * @readonly
     */
    this.top = doc.getXmlFragment('xmesh')
    this.#settings = doc.getMap('xtxp')
    this.#layout = new Layout(doc)
    doc.on('beforeObserverCalls', this.#absorb)
    doc.on('afterTransaction', this.#notify)
  }

  /** Stops following the Y.Doc. */
  destroy() {
    this.doc.off('beforeObserverCalls', this.#absorb)
    this.doc.off('afterTransaction', this.#notify)
  }

  /**
   * How edits are written. A document of an unknown profile cannot be read or edited.
   * @returns {'plain' | 'linked' | 'unknown'}
   */
  get profile() {
    if (!this.#settings.has('tree')) return 'plain'
    return this.#settings.get('tree') === LINKED ? 'linked' : 'unknown'
  }

  /** The root element, or null if there is none yet. */
  get root() {
    return /** @type {Y.XmlElement<any> | undefined} */ (this.children(this.top).find(isOrdinary)) ?? null
  }

  /**
   * The visible children. Use this instead of Yjs's `toArray`, which knows nothing of moves.
   * @param {Node | Parent} node
   * @returns {Node[]}
   */
  children(node) {
    return Array.from(this.#read().slots(node), ([child]) => child)
  }

  /**
   * The visible parent, which is `top` for a top-level node, or null if the node is not in the document.
   * @param {Node} node
   * @returns {Parent | null}
   */
  parent(node) {
    const layout = this.#read()
    /** @type {Y.AbstractType<any> | null} */
    let at = node
    while (isNode(at) && at._item?.deleted === false && itemOf(at).parentSub === null) {
      const above = layout.parent(at)
      if (above === this.top) return /** @type {Parent} */ (layout.parent(node))
      at = canShow(above, at) ? above : null
    }
    return null
  }

  /**
   * A node's indexes from the root element, or null if it is neither that nor inside it.
   * @param {Node} node
   */
  path(node) {
    if (!this.parent(node)) return null
    const { root } = this
    const path = []
    while (node !== root) {
      const parent = /** @type {Y.XmlElement} */ (this.#layout.parent(node))
      if (parent === this.top) return null
      path.push(this.children(parent).indexOf(node))
      node = parent
    }
    return path.toReversed()
  }

  /**
   * The node at a path, or null.
   * @param {readonly number[]} path
   */
  at(path) {
    /** @type {Node | null} */
    let node = this.root
    for (const index of path) node &&= this.children(node)[index] ?? null
    return node
  }

  /**
   * The node with an ID from `idOf`, or null if it is not in the document.
   * @param {string} id
   */
  lookup(id) {
    const node = this.#read().find(id)
    return node && this.parent(node) ? node : null
  }

  /**
   * Runs operations as one Yjs transaction. If one is refused, none happens.
   * @param {readonly Op[]} ops
   * @param {unknown} [origin] the transaction's origin
   * @returns {Node[]} the nodes that were inserted or moved, in order; after a plain move, the copy
   */
  edit(ops, origin = null) {
    const layout = this.#read()
    const steps = check(this, ops)
    const places = this.profile === 'linked' && steps.some(({ op }) => op === 'move' || op === 'remove')
    const rank = places ? layout.nextRank() : 0
    return this.doc.transact((transaction) => write({ tree: this, layout, transaction, rank }, steps), origin)
  }

  /**
   * Calls a function after each local or remote transaction that may have changed the tree.
   * @param {(change: Change) => void} observer
   * @returns {() => void} ends the calls
   */
  observe(observer) {
    if (this.#observers.size === 0) this.#layout.takeTouched()
    this.#observers.add(observer)
    return () => void this.#observers.delete(observer)
  }

  #read() {
    if (this.profile === 'unknown') {
      throw new XtxpError('unknown_profile', `this module knows only the tree layer ${LINKED}`)
    }
    // Yjs has yet to report a transaction that is open, or that was made inside an observer.
    const unreported = this.doc._transactionCleanups
    for (const transaction of unreported) this.#layout.scanDeleted(transaction, false)
    if (unreported.length > 0) this.#layout.scan()
    return this.#layout
  }

  /** @param {Y.Transaction} transaction */
  #absorb = (transaction) => {
    this.#layout.scanDeleted(transaction, true)
    this.#layout.scan()
  }

  /** @param {Y.Transaction} transaction */
  #notify = ({ origin, local, changed }) => {
    if (this.#observers.size === 0) return
    /** @type {Change} */
    const change = { origin, local, children: new Set(), attributes: new Map(), texts: new Set() }
    /** @param {unknown} type */
    const listChanged = (type) => {
      if (type instanceof Y.XmlText) change.texts.add(type)
      else if (type === this.top || isNode(type)) change.children.add(/** @type {Parent} */ (type))
    }
    this.#layout.takeTouched().forEach(listChanged)
    for (const [type, keys] of /** @type {Map<unknown, Set<string | null>>} */ (changed)) {
      if (keys.has(null)) listChanged(type)
      const names = [...keys].filter((key) => key !== null)
      if (names.length > 0 && type instanceof Y.XmlElement && isNode(type)) change.attributes.set(type, new Set(names))
    }
    if (change.children.size + change.attributes.size + change.texts.size === 0) return
    for (const observer of Array.from(this.#observers)) observer(change)
  }
}

// Plain models of a list and a tree. They make scripts and predict their results without any CRDT.
import { int, pick } from './drawing.mjs'

/** A list kept in blocks, so that a million random inserts take seconds. @template T */
export class List {
  /** @type {T[][]} */
  blocks = [[]]

  /** Inserts `value` and returns the value before it. @param {number} index @param {T} value @returns {T | undefined} */
  insert (index, value) {
    let b = 0
    while (index > this.blocks[b].length) index -= this.blocks[b++].length
    const block = this.blocks[b]
    block.splice(index, 0, value)
    const before = block[index - 1]
    if (block.length > 2048) this.blocks.splice(b + 1, 0, block.splice(1024))
    return before
  }
}

/** A tree of numbered nodes, whose root is 0. */
export class Tree {
  /** @param {number[]} parents of each node after the root */
  constructor (parents) {
    this.parent = [-1, ...parents]
    /** @type {number[][]} */
    this.children = this.parent.map(() => [])
    parents.forEach((parent, i) => this.children[parent].push(i + 1))
  }

  /** Moves a node unless that makes a cycle. @param {number} node @param {number} parent @param {number} index */
  move (node, parent, index) {
    for (let n = parent; n >= 0; n = this.parent[n]) if (n === node) return false
    const old = this.children[this.parent[node]]
    old.splice(old.indexOf(node), 1)
    this.children[parent].splice(index, 0, node)
    this.parent[node] = parent
    return true
  }

  /** Makes random moves, each into another of `groups`, and returns them. @param {number} count @param {number[]} groups */
  shuffle (count, groups) {
    /** @type {[number, number, number][]} */
    const moves = []
    while (moves.length < count) {
      const [node, parent] = [1 + int(this.parent.length - 1), pick(groups)]
      const index = int(this.children[parent].length + 1)
      if (parent !== this.parent[node] && this.move(node, parent, index)) moves.push([node, parent, index])
    }
    return moves
  }
}

// Package simulation checks hosts, peers and stock clients together, under faults and on a
// fake clock. It holds only tests, which docs/simulation.md describes.
package simulation

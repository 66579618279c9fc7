// Package yrs is the data model of Yrs and Yjs, with nothing of XML: items,
// YATA, state vectors, delete sets and the update codecs.
//
// An item is a run of consecutive clocks of one client. Items live in
// pointer-free tables and link to each other by index, so a document is a few
// large allocations that the garbage collector never scans. Each item is in
// two orders: its client's clock order, and the list or map entry of its
// parent. Runs are split when an edit lands inside them. They merge when a
// keystroke extends the newest run, and whenever they are encoded, so how a
// run happens to be cut up in memory never shows on the wire.
//
// A remote update goes through [Update.Decode], [Store.Plan] and
// [Store.Commit]; only the last changes anything, and it cannot fail. Local
// edits run between [Store.Begin] and [Store.End] or [Store.Rollback].
//
// A Store is not safe for concurrent use, not even by readers.
package yrs

import (
	"math"

	"github.com/xtxp/xtxp/internal/crdt/table"
)

// Limits of one document.
const (
	// MaxClient is the highest client ID.
	MaxClient = 1<<53 - 1
	// MaxClock is the highest value of a state vector's entry.
	MaxClock = math.MaxUint32
	// DefaultPendingLimit bounds the memory of items and deletes that wait.
	DefaultPendingLimit = 256 << 20

	maxClients = 1 << (32 - clientShift)
	maxItems   = 1 << 31
)

// An ID names one clock tick of one client.
type ID struct {
	Client uint64
	Clock  uint32
}

// A Span is the clocks [Start, End) of one client.
type Span struct {
	Client     uint64
	Start, End uint32
}

// A Store holds one replica.
type Store struct {
	// PendingLimit is the most memory, in bytes, that waiting data may take.
	PendingLimit int
	// Recording makes remote updates fill in [Store.Changes], as local edits always do.
	Recording bool
	// NewsOnly is for a host, which relays only what is new: a unit that comes
	// again changes nothing, whatever its form.
	NewsOnly bool

	items     table.Table[item]
	branches  table.Table[branch]
	types     typeIndex
	content   arena
	clients   clientTable
	keys      keyTable
	roots     map[string]Branch
	layout    Layout
	deletions uint64 // ever made, also those rolled back
	inlined   int    // XmlElements that have held characters

	slots       []Ref // the map entries of all branches
	slotKeys    []Key // and their keys
	large       entryIndex
	firstWrites map[mapKey]Ref
	nodes       table.Table[indexNode]
	freeNodes   []uint32
	summaries   table.Table[summary] // by node, for those of texts that were asked
	siblings    map[spot][]sibling
	queue       queue
	past        *packedPast

	repairs   map[origin]origin // by an item's first unit, the right origin that stands in for its own
	witnesses witnesses
	collection

	changes  Changes
	local    localTx
	wire     wireCount
	plan     Plan
	compared [2]Block
	scanned  []Ref
	doomed   []Ref
	scratch  []byte
	// preloaded sums up what was read ahead, so that the compiler keeps those reads.
	preloaded uint32
}

// NewStore returns an empty replica.
func NewStore() *Store {
	s := &Store{PendingLimit: DefaultPendingLimit, roots: map[string]Branch{}}
	s.items.Add() // index 0 means none
	s.branches.Add()
	return s
}

// keptScratch is how many elements of scratch space outlive their use.
const keptScratch = 1 << 14

// reuse empties a scratch slice, and lets go of one that a large edit grew.
func reuse[T any](s []T) []T {
	if cap(s) > keptScratch {
		return nil
	}
	return s[:0]
}

// withRoom returns s with room for n more elements. It grows by doubling, where append would copy a large slice far more often.
func withRoom[T any](s []T, n int) []T {
	if n <= cap(s)-len(s) {
		return s
	}
	return append(make([]T, 0, 2*len(s)+n), s...)
}

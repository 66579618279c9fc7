// Package doc is a replica of a document that several people edit at once: XML,
// and beside it any maps, arrays and texts of Yjs.
//
// One party turns a file into a document with [Import], and gives its
// [Doc.State] to the others, who [Load] it. Each reads in [Doc.View], edits in
// [Doc.Update], and sends the update that this returns to the rest, who
// [Doc.Apply] it. Replicas that have applied the same updates, in any order
// and any number of times, hold the same document and have the same
// [Doc.Hash]. Updates are those of Yjs and Yrs.
//
// Errors wrap a code from package errcode, and a call that fails changes nothing.
package doc

import (
	"crypto/rand"
	"encoding/binary"
	"io"
	"slices"
	"sync"

	"github.com/xtxp/xtxp/canonical"
	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/crdt/history"
	"github.com/xtxp/xtxp/internal/crdt/yrs"
	"github.com/xtxp/xtxp/internal/xml/xmltree"
	"github.com/xtxp/xtxp/tree"
)

// A Doc is one replica. It is safe for concurrent use: calls take turns. The
// functions given to [Doc.View] and [Doc.Update] run during such a turn, so
// they must not call the Doc's methods.
type Doc struct {
	mu      sync.Mutex
	store   *yrs.Store
	tree    *xmltree.Tree // the store's XML, as one view of it
	options options
	decoded yrs.Update // scratch space for small updates
	open    openTx
	log     history.Log
	logging bool // the current change is in log
	undos   []*Undo
	spare   *comparison // scratch space for events
	scratch []byte      // and for values
	notifier
}

// New returns an empty replica, ready to apply updates.
func New(opts ...Option) *Doc {
	d := &Doc{options: options{root: xmltree.MainRoot, pendingLimit: yrs.DefaultPendingLimit}}
	for _, opt := range opts {
		opt(&d.options)
	}
	d.tree = d.options.newTree()
	d.store = d.tree.Store()
	return d
}

// newTree returns the tree of a new store.
func (o *options) newTree() *xmltree.Tree {
	s := yrs.NewStore()
	s.PendingLimit = o.pendingLimit
	return xmltree.New(s, o.root)
}

// Load returns a replica of what [Doc.Save] or [Doc.State] returned.
//
// If the state has its XML under another root than the one to open, or lacks the
// root that [WithRoot] names, the error is [errcode.NoRoot] and names the roots.
// If that root is no XML, it is [errcode.WrongKind]. [New] and [Doc.Apply] take any state.
func Load(state []byte, opts ...Option) (*Doc, error) {
	d := New(opts...)
	if err := d.Apply(state); err != nil {
		return nil, err
	}
	d.decoded = yrs.Update{} // a replica that is only read needs no scratch space
	if err := d.tree.CheckTop(); err != nil && d.expectsXML() && d.Pending().IsZero() {
		return nil, err
	}
	return d, nil
}

// expectsXML reports whether the caller chose a root fragment, or the document has one that it could have chosen.
func (d *Doc) expectsXML() bool {
	return !d.tree.IsMain() || slices.ContainsFunc(d.store.Roots(), func(name string) bool {
		return d.store.Holds(d.store.FindRoot(name)) == yrs.HoldsElements
	})
}

// Client returns the client ID under which the replica edits. Unless one was
// set, it is a random 32-bit number.
func (d *Doc) Client() uint64 {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.client()
}

// SetClient makes later edits use a client ID, from 1 to 2^53-1. No other
// replica may edit under it at the same time.
func (d *Doc) SetClient(id uint64) error {
	if err := checkClient(id); err != nil {
		return err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	WithClient(id)(&d.options)
	return nil
}

func checkClient(id uint64) error {
	if id == 0 || id > yrs.MaxClient {
		return errcode.InvalidClient.Errorf("client ID %d is not from 1 to 2^53-1", id)
	}
	return nil
}

// client returns the client ID. A random one is drawn when it is first
// needed, and again if someone else turns out to use it.
func (d *Doc) client() uint64 {
	o := &d.options
	for !o.fixedClient && (o.client == 0 || d.store.Clock(o.client) != o.clock || d.tree.Awaited(o.client)) {
		var b [4]byte
		_, _ = rand.Read(b[:]) // never fails
		o.client, o.clock = uint64(binary.LittleEndian.Uint32(b[:])), 0
	}
	return o.client
}

// Profile tells how the replica writes moves and removals.
func (d *Doc) Profile() Profile {
	d.mu.Lock()
	defer d.mu.Unlock()
	if linked, _ := d.tree.Linked(); linked && d.tree.IsMain() {
		return Linked
	}
	return Plain
}

// Roots returns the sorted names of all root types that hold something, XML or not.
func (d *Doc) Roots() []string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.store.Roots()
}

// View calls fn with a view of the document, and returns its error.
func (d *Doc) View(fn func(*tree.View) error) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if _, err := d.tree.Linked(); err != nil {
		return err
	}
	d.tree.Resolve()
	v := new(tree.View)
	xmltree.Lend(v, d.tree)
	defer xmltree.Lend(v, nil)
	return fn(v)
}

// Hash returns the SHA-256 of the document's canonical form, in lowercase hex.
func (d *Doc) Hash() (hash string, err error) {
	err = d.View(func(v *tree.View) error {
		hash = v.Hash()
		return nil
	})
	return hash, err
}

// FullHash returns the hash of all that the document holds; see [tree.View.FullHash].
func (d *Doc) FullHash() (hash string, err error) {
	err = d.View(func(v *tree.View) error {
		hash = v.FullHash()
		return nil
	})
	return hash, err
}

// JSON returns an object with every root, as Yjs's toJSON gives each; see [tree.View.JSON].
func (d *Doc) JSON() (text []byte, err error) {
	err = d.View(func(v *tree.View) error {
		text, err = v.JSON(nil)
		return err
	})
	return text, err
}

// WriteCanonical streams the document's canonical form to w. Other calls wait meanwhile.
func (d *Doc) WriteCanonical(w io.Writer) error {
	return d.View(func(v *tree.View) error { return canonical.Write(w, v) })
}

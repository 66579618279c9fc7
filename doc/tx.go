package doc

import (
	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/crdt/yrs"
	"github.com/xtxp/xtxp/internal/xml/xmltree"
	"github.com/xtxp/xtxp/tree"
)

// A Tx edits a document, and reads it with the edits made so far. It is valid
// only inside the function that was given it. An edit that fails changes
// nothing, so the function may go on.
type Tx struct {
	*tree.View
	view tree.View // what View points to, in the same allocation
	d    *Doc      // nil once the transaction has ended
}

// An openTx is the state of the running transaction. The Doc holds it, so that a Tx is cheap to allocate.
type openTx struct {
	origin any
	// broken is the failure of an edit that was left half done.
	broken error
}

// Update runs fn as one transaction, and returns the update that other
// replicas need, or nil if nothing changed. If fn returns an error or panics,
// the document is as it was before; drop the handles of nodes that it
// inserted, since later edits reuse their IDs.
func (d *Doc) Update(fn func(*Tx) error) ([]byte, error) {
	d.mu.Lock()
	defer d.unlock()
	return d.transact(nil, fn)
}

// transact is Update with the lock held. The transaction is an undo or redo by self, if that is not nil.
func (d *Doc) transact(self *Undo, fn func(*Tx) error) ([]byte, error) {
	client := d.client()
	if err := checkClient(client); err != nil {
		return nil, err
	}
	if d.tree.Awaited(client) {
		return nil, errcode.ClientClash.Errorf("client %d has edits that this replica lacks: apply them, or edit under another ID", client)
	}
	d.record(true)
	if err := d.tree.Begin(); err != nil {
		return nil, err
	}
	d.store.Begin(client)
	d.open = openTx{}
	tx := &Tx{d: d}
	tx.View = &tx.view
	xmltree.Lend(&tx.view, d.tree)
	defer func() {
		xmltree.Lend(&tx.view, nil)
		if tx.d != nil {
			tx.d = nil
			d.tree.Abandon()
			d.store.Rollback()
			d.tree.Resolve()
		}
	}()
	if err := fn(tx); err != nil {
		return nil, err
	}
	if err := tx.check(d.store.Err()); err != nil {
		return nil, err
	}
	tx.d = nil
	d.options.clock = d.store.NextID().Clock
	if len(d.undos) > 0 {
		d.log.CutPart(d.store)
	}
	d.store.End()
	update := d.store.EncodeChanges()
	if update != nil {
		for _, u := range d.undos {
			u.observe(self, d.open.origin)
		}
		if d.watched() {
			d.publish(d.open.origin, true, update)
		}
	}
	return update, nil
}

// SetOrigin labels the transaction for subscribers and for [Undo].
func (tx *Tx) SetOrigin(origin any) {
	if tx.d != nil {
		tx.d.open.origin = origin
	}
}

// check passes on the result of a write. One that failed dooms the transaction.
func (tx *Tx) check(err error) error {
	if tx.d.open.broken == nil {
		tx.d.open.broken = err
	}
	return tx.d.open.broken
}

// locate returns a node or type that an edit names. A root is created if need be.
func (tx *Tx) locate(n tree.Node) (yrs.Branch, error) {
	if _, err := xmltree.Borrow(&tx.view); err != nil {
		return 0, err
	}
	if tx.d.open.broken != nil {
		return 0, tx.d.open.broken
	}
	b := tx.d.tree.Find(xmltree.Handle(n))
	if b == 0 && n.Kind() == tree.KindRoot {
		return tx.d.store.Root(n.RootName()), nil
	}
	if !tx.d.tree.Live(b) {
		return 0, errcode.NodeGone.Errorf("%v is not in the document", n)
	}
	return b, nil
}

// locateKind is locate for a node of one kind.
func (tx *Tx) locateKind(n tree.Node, kind tree.Kind) (yrs.Branch, error) {
	b, err := tx.locate(n)
	if err == nil && n.Kind() != kind {
		err = errcode.WrongKind.Errorf("the edit needs a node of kind %v, not %v", kind, n)
	}
	return b, err
}

// locateAs is locateKind, but also takes a root or a fragment whose content does not rule out a shape.
func (tx *Tx) locateAs(n tree.Node, kind tree.Kind, shape yrs.Type) (yrs.Branch, error) {
	if k := n.Kind(); k != tree.KindTop && k != tree.KindRoot && k != tree.KindFragment {
		return tx.locateKind(n, kind)
	}
	b, err := tx.locate(n)
	if err == nil && !tx.d.store.MayBe(b, shape) {
		err = tx.d.tree.CheckShape(b, shape)
	}
	return b, err
}

func (d *Doc) node(b yrs.Branch) tree.Node { return tree.Node(d.tree.Handle(b)) }

package peer

import (
	"context"
	"errors"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/internal/crdt/yrs"
	"github.com/xtxp/xtxp/internal/net/wire"
	"github.com/xtxp/xtxp/session"
)

// A host that was restored from a backup lacks edits that it has acknowledged and relayed.
// So each connection starts by comparing the two, and a writer sends back what is lost.

// settled returns the replica's version less the edits that wait for admission, which is
// all that the host once had. It is empty if there is no replica yet.
func (p *Peer) settled() (items, deletes []yrs.Span, err error) {
	d := p.replica()
	if d == nil || p.options.Stock {
		return nil, nil, nil
	}
	version, err := yrs.DecodeSnapshot(d.Snapshot().Bytes())
	<-d.Delivered()
	items, deletes = spansOf(yrs.Clocks(version.State)), version.Deleted
	p.mu.Lock()
	defer p.mu.Unlock()
	var waiting, waitingDeletes []yrs.Span
	var u yrs.Update
	for _, e := range p.edits {
		err = errors.Join(err, u.Decode(e.update))
		waiting, waitingDeletes = append(waiting, u.Spans()...), append(waitingDeletes, u.Deletes...)
	}
	return yrs.Subtract(items, yrs.Normalize(waiting)), yrs.Subtract(deletes, yrs.Normalize(waitingDeletes)), err
}

func spansOf(sv doc.StateVector) (spans []yrs.Span) {
	for client, clock := range sv {
		if clock > 0 {
			spans = append(spans, yrs.Span{Client: client, End: clock})
		}
	}
	return yrs.Normalize(spans)
}

// recover sends the host those of the settled items and deletes that it lacks. If it
// does not take them, the connection goes on, and the peer's status says why.
func (c *connection) recover(ctx context.Context, items, deletes []yrs.Span) error {
	p := c.p
	p.mu.Lock()
	step2 := c.step2
	p.mu.Unlock()
	if len(items) == 0 || c.Welcome.StateVector == nil {
		return nil
	}
	var has yrs.Update
	sv, err := doc.ParseStateVector(c.Welcome.StateVector)
	if err := errors.Join(err, has.Decode(step2)); err != nil {
		return err
	}
	if len(yrs.Subtract(items, spansOf(sv))) == 0 && len(yrs.Subtract(deletes, has.Deletes)) == 0 {
		return nil
	}
	if c.Welcome.Level < session.Write {
		p.mu.Lock()
		defer p.mu.Unlock()
		c.ahead = true
		return nil
	}
	d := p.doc
	if !d.Pending().IsZero() { // what waits here would hold up the rest there
		d, err = d.At(d.Snapshot())
	}
	if err != nil {
		return err
	}
	_, err = c.Call(ctx, wire.Message{Type: wire.Recover, Data: d.Diff(sv)})
	if _, refused := errors.AsType[*wire.RefusalBody](err); !refused || !wire.Final(err) || c.Err() != nil {
		return err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	c.lost = err
	return nil
}

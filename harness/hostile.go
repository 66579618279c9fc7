package harness

import (
	"errors"
	"slices"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/crdt/hostile"
	"github.com/xtxp/xtxp/internal/crdt/yrs"
	"github.com/xtxp/xtxp/tree"
)

// hostileClients sort among [clientIDs], and are none of them.
var hostileClients = []uint64{3, 200, 1 << 40}

// A duel makes up a script in which honest peers and a hostile writer take turns.
type duel struct {
	*generator
	writer  hostile.Writer
	learned int // how much of the log the writer has read
	// spared are the units that the writer leaves alone: mostly the root element,
	// since without one the peers have nothing to edit.
	spared []yrs.ID
}

func newDuel(g *generator) (*duel, error) {
	g.script.Unmerged, g.stage.log.unmerged = true, true
	d := &duel{generator: g, writer: hostile.Writer{Rand: g.rng, Clients: hostileClients[:1+g.rng.IntN(len(hostileClients))]}}
	for _, a := range g.stage.peers {
		d.writer.Others = append(d.writer.Others, a.client)
	}
	if g.rng.IntN(8) == 0 {
		return d, nil
	}
	err := docOf(g.stage.peers[0].replica).View(func(v *tree.View) error {
		d.spared = []yrs.ID{yrs.ID(v.Root().ID())}
		return nil
	})
	return d, err
}

// next plays one random step.
func (d *duel) next() error {
	a := pick(d.rng, d.stage.peers...)
	switch n := d.rng.IntN(100); {
	case n < 35:
		update, err := d.hostileUpdate()
		if err != nil {
			return err
		}
		return d.play(Step{Do: "apply", Peer: a.name, Hex: update})
	case n < 75:
		return d.ifAble(a, func() error { return d.edit(a) })
	case n < 81:
		return d.ifAble(a, func() error { return d.play(Step{Do: pick(d.rng, "undo", "undo", "redo"), Peer: a.name}) })
	case n < 92:
		return d.play(Step{Do: "sync", From: d.other(a).name, Peer: a.name})
	case n < 98:
		return d.play(Step{Do: "sync"})
	}
	return d.play(Step{Do: "reload", Peer: a.name})
}

// hostileUpdate returns an update that builds on the whole log.
func (d *duel) hostileUpdate() ([]byte, error) {
	for ; d.learned < len(d.stage.log.updates); d.learned++ {
		if err := d.writer.Learn(d.stage.log.updates[d.learned]); err != nil {
			return nil, err
		}
	}
	u := d.writer.Update()
	u.Units = slices.DeleteFunc(u.Units, func(unit hostile.Unit) bool { return slices.Contains(d.spared, unit.ID) })
	u.Deletes = slices.DeleteFunc(u.Deletes, func(id yrs.ID) bool { return slices.Contains(d.spared, id) })
	return u.Bytes(), nil
}

// ifAble lets a peer edit or undo, if it has a root element. The specification lets it
// refuse when the writer has used up the ranks, or has named its future clocks.
func (d *duel) ifAble(a *actor, play func() error) error {
	hasRoot := false
	err := docOf(a.replica).View(func(v *tree.View) error {
		hasRoot = !v.Root().IsZero()
		return nil
	})
	if errors.Is(err, errcode.UnknownProfile) || !hasRoot {
		return nil
	}
	steps := len(d.script.Steps)
	err = play()
	switch {
	case errors.Is(err, errcode.LimitExceeded):
		d.script.Steps = d.script.Steps[:steps]
		return nil
	case errors.Is(err, errcode.ClientClash):
		d.script.Steps = d.script.Steps[:steps]
		d.serial++
		return d.play(Step{Do: "set_client", Peer: a.name, Client: new(1<<20 + uint64(d.serial))})
	}
	return err
}

// withClashes returns the log, and a few more updates in which the writer may give a unit a second meaning.
func (d *duel) withClashes() (*Updates, error) {
	v := d.stage.log.vector()
	d.writer.Clashes = true
	for range 8 {
		update, err := d.hostileUpdate()
		if err != nil {
			return nil, err
		}
		v.Streams[0] = append(v.Streams[0], len(v.Updates))
		v.Updates = append(v.Updates, update)
	}
	return v, nil
}

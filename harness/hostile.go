package harness

import (
	"errors"
	"fmt"
	"slices"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/crdt/hostile"
	"github.com/xtxp/xtxp/internal/crdt/yrs"
	"github.com/xtxp/xtxp/internal/xml/xmltree"
	"github.com/xtxp/xtxp/tree"
)

// hostileDrawing is where a hostile history starts unless it is given a file. It has pairs to cut.
const hostileDrawing = `<svg xmlns="http://www.w3.org/2000/svg"><g id="layer"><rect/><text>a🌍🌍b</text></g><g/></svg>`

// The hostile writer's client IDs sort among [clientIDs], and are none of them. Those
// for arbitrary units can wait for ever, so aimed units have their own.
var hostileClients, aimingClients = []uint64{3, 200, 1 << 40}, []uint64{4, 201, 1 << 41}

// A duel makes up a script in which honest peers and a hostile writer take turns.
type duel struct {
	*generator
	writer  hostile.Writer
	learned int               // how much of the log the writer has read
	clocks  map[uint64]uint32 // the next of each aiming client
	// spared are the units that the writer leaves alone: mostly the root element,
	// since without one the peers have nothing to edit.
	spared []yrs.ID
}

func newDuel(g *generator) (*duel, error) {
	g.script.Unmerged, g.stage.log.unmerged = true, true
	d := &duel{generator: g, clocks: map[uint64]uint32{}, writer: hostile.Writer{Rand: g.rng, Clients: hostileClients[:1+g.rng.IntN(len(hostileClients))]}}
	if g.rng.IntN(3) == 0 {
		for _, a := range g.stage.peers {
			d.writer.Others = append(d.writer.Others, a.client)
		}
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
	case n < 15:
		return d.aim(a)
	case n < 40:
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
	case n < 94:
		return d.ifAble(a, func() error { return d.collect(a) })
	case n < 98:
		return d.play(Step{Do: "sync"})
	}
	return d.play(Step{Do: pick(d.rng, "reload", "save"), Peer: a.name})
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

// aim sends a peer a unit whose origins are any two of one list that it shows.
// Arbitrary origins seldom share a list, and only those that do are placed by YATA.
func (d *duel) aim(a *actor) error {
	if !hasRoot(a) {
		return nil
	}
	client := pick(d.rng, aimingClients...)
	unit := hostile.Unit{ID: yrs.ID{Client: client, Clock: d.clocks[client]}, Place: hostile.Nowhere}
	d.clocks[client]++
	err := docOf(a.replica).View(func(v *tree.View) error {
		parent, _ := d.somewhere(v, func(s spot) bool { return isElement(s) || s.Kind() == tree.KindText })
		origins := append(unitsIn(xmltree.Of(v).Store(), parent.ID()), hostile.None)
		unit.Origin, unit.Right = pick(d.rng, origins...), pick(d.rng, origins...)
		if unit.Place == hostile.Nowhere {
			unit.Parent = yrs.ID(parent.ID())
		}
		unit.Kind, unit.Char = yrs.KindString, 'A'+uint16(d.rng.IntN(26))
		if isElement(parent) {
			tag := fmt.Sprintf("e%d.%d", client, unit.ID.Clock)
			unit.Kind, unit.Content = yrs.KindType, string(yrs.AppendPrefixed([]byte{byte(yrs.TypeXMLElement)}, tag))
		}
		return nil
	})
	if err != nil {
		return err
	}
	update := hostile.Update{Units: []hostile.Unit{unit}}
	return d.play(Step{Do: "apply", Peer: a.name, Hex: update.Bytes()})
}

// unitsIn returns the ID of each unit in a node's list, deleted or not.
func unitsIn(s *yrs.Store, node tree.ID) (ids []yrs.ID) {
	for r := s.First(s.BranchOf(s.Find(yrs.ID(node)))); r != 0; r = s.Right(r) {
		for i := range s.Len(r) {
			ids = append(ids, yrs.ID{Client: s.ID(r).Client, Clock: s.ID(r).Clock + i})
		}
	}
	return ids
}

// ifAble lets a peer edit or undo, if it has a root element. The specification lets it
// refuse when the writer has used up the ranks, or has named its future clocks.
func (d *duel) ifAble(a *actor, play func() error) error {
	if !hasRoot(a) {
		return nil
	}
	d.shifty = docOf(a.replica).Profile() == doc.Plain
	steps := len(d.script.Steps)
	err := play()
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

// hasRoot is also false for a document of an unknown profile, and for a root element with text directly in it.
func hasRoot(a *actor) (found bool) {
	err := docOf(a.replica).View(func(v *tree.View) error {
		found = !v.Root().IsZero() && !hasInlineText(v, v.Root().Node)
		return nil
	})
	return found && err == nil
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

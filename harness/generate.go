package harness

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/xml/xmltree"
	"github.com/xtxp/xtxp/ops"
	"github.com/xtxp/xtxp/tree"
)

// A generator makes up a script while it plays it, since a valid edit depends
// on what its peer sees.
type generator struct {
	rng    *rand.Rand
	stage  *stage
	script *Script
	// without lists the steps and the errors that the script must not have.
	without []string
	// shifty tells that a move can shift other nodes, as in a plain document with placements.
	shifty bool
	// types tells that the script also edits maps, arrays and texts.
	types  bool
	serial int // numbers the ids that edits write
	// moves holds the node and the new parent of each move so far.
	moves [][2]tree.Node
}

// clientIDs holds IDs that sort differently when cut to 32 bits or compared as text.
var clientIDs = []uint64{1, 2, 9, 10, 300, 1<<32 + 1, 1<<52 + 7, 1<<53 - 1}

func randomPeers(rng *rand.Rand) map[string]uint64 {
	peers := map[string]uint64{}
	for i, at := range rng.Perm(len(clientIDs))[:2+rng.IntN(3)] {
		peers[string(rune('a'+i))] = clientIDs[at]
	}
	return peers
}

func pick[T any](rng *rand.Rand, list ...T) T { return list[rng.IntN(len(list))] }

// play adds a step before it runs, so that a failing one is in the script.
func (g *generator) play(s Step) error {
	if leavesOut(g.without, s.Do) || s.Error != "" && slices.Contains(g.without, string(s.Error)) {
		return nil
	}
	g.script.Steps = append(g.script.Steps, s)
	return g.stage.play(s)
}

// next plays one random step.
func (g *generator) next() error {
	st := g.stage
	a := pick(g.rng, st.peers...)
	switch n := g.rng.IntN(100); {
	case n < 54:
		return g.edit(a)
	case n < 56:
		return g.play(Step{Do: "save", Peer: a.name})
	case n < 58:
		return g.collect(a)
	case n < 60:
		return g.failedEdit(a)
	case n < 67:
		return g.play(Step{Do: "undo", Peer: a.name})
	case n < 70:
		return g.play(Step{Do: "redo", Peer: a.name})
	case n < 85:
		return g.play(Step{Do: "sync", From: g.other(a).name, Peer: a.name})
	case n < 90:
		return g.play(Step{Do: "sync"})
	case n < 95 && len(st.updates) > 0:
		return g.play(Step{Do: "deliver", Peer: a.name, Update: "u" + strconv.Itoa(g.rng.IntN(len(st.updates)))})
	case n < 96:
		return g.play(Step{Do: "reload", Peer: a.name})
	}
	if _, taken := st.snapshots[a.name]; !taken {
		return g.play(Step{Do: "snapshot", Peer: a.name, As: a.name})
	}
	return g.play(Step{Do: pick(g.rng, "fork", "restore"), Peer: a.name, Snapshot: a.name})
}

// collect has a peer collect all but its own snapshot, if it has taken that.
func (g *generator) collect(a *actor) error {
	s := Step{Do: "collect", Peer: a.name, As: "u" + strconv.Itoa(len(g.stage.updates))}
	if _, taken := g.stage.snapshots[a.name]; taken {
		s.Snapshot = a.name
	}
	if !docOf(a.replica).Pending().IsZero() {
		s.As, s.Error = "", errcode.UpdatesMissing
	}
	return g.play(s)
}

// other returns any peer but a.
func (g *generator) other(a *actor) *actor {
	peers := g.stage.peers
	return peers[(a.stream+g.rng.IntN(len(peers)-1))%len(peers)]
}

// edit plays a transaction of one to three changes.
func (g *generator) edit(a *actor) error {
	g.script.Steps = append(g.script.Steps, Step{Do: "edit", Peer: a.name})
	step := &g.script.Steps[len(g.script.Steps)-1]
	update, err := g.transact(docOf(a.replica), func(batch []ops.Op) { step.Ops = encodeOps(batch) })
	if err != nil {
		return fmt.Errorf("peer %s cannot make the valid edit %s: %w", a.name, step.Ops, err)
	}
	if update != nil {
		step.As = "u" + strconv.Itoa(len(g.stage.updates))
		g.stage.updates[step.As] = update
		g.stage.record(a.stream, update)
	}
	return g.stage.checkTree(a)
}

// failedEdit plays a transaction that ends in a bad operation. The good ones are worked out on a copy.
func (g *generator) failedEdit(a *actor) error {
	scratch, err := doc.Load(docOf(a.replica).State(), doc.WithClient(a.client))
	if err != nil {
		return err
	}
	var good []ops.Op
	if _, err := g.transact(scratch, func(batch []ops.Op) { good = batch }); err != nil {
		return err
	}
	batch := append(slices.Clip(good), ops.Op{Kind: ops.Remove, Path: []int{}})
	return g.play(Step{Do: "edit", Peer: a.name, Ops: encodeOps(batch), Error: errcode.TopLevel})
}

// transact makes random changes to d: of the XML, of the other roots, or of
// one and then the other. Before each, it tells note all the operations so far.
func (g *generator) transact(d *doc.Doc, note func([]ops.Op)) ([]byte, error) {
	count := pick(g.rng, 1, 1, 1, 1, 2, 3)
	ofXML := count
	if g.types {
		ofXML = pick(g.rng, 0, 0, count-1, count)
	}
	return d.Update(func(tx *doc.Tx) error {
		var batch []ops.Op
		for i := range count {
			next := g.change
			if i >= ofXML {
				next = g.changeType
			}
			change := next(tx.View)
			batch = append(batch, change...)
			note(batch)
			if err := ops.ApplyTx(tx, change...); err != nil {
				return err
			}
		}
		return nil
	})
}

func encodeOps[T ops.Op | Ops](batch []T) Ops {
	text, err := json.Marshal(batch)
	if err != nil {
		panic(err) // strings and numbers always encode
	}
	return text
}

// A spot is a node with its path.
type spot struct {
	tree.Node
	path []int
}

// holds reports whether other is s, or is inside it.
func (s spot) holds(other spot) bool {
	return len(other.path) >= len(s.path) && slices.Equal(other.path[:len(s.path)], s.path)
}

// somewhere descends from the root at random, and returns the deepest node on the way that fits.
func (g *generator) somewhere(v *tree.View, fits func(spot) bool) (found spot, ok bool) {
	for range 3 {
		at := spot{v.Root().Node, []int{}}
		for !hasInlineText(v, at.Node) {
			if fits(at) {
				found, ok = at, true
				if g.rng.IntN(3) == 0 {
					return found, true
				}
			}
			n := v.NumChildren(at.Node)
			if n == 0 {
				break
			}
			i := g.rng.IntN(n)
			at = spot{v.Child(at.Node, i), append(slices.Clip(at.path), i)}
		}
		if ok {
			break
		}
	}
	return found, ok
}

// hasInlineText tells an element whose indexes differ in an implementation that shows no text directly in one.
func hasInlineText(v *tree.View, n tree.Node) bool {
	t := xmltree.Of(v)
	return n.Kind() == tree.KindElement && t.Mixed(t.Find(xmltree.Handle(n)))
}

func isElement(s spot) bool { return s.Kind() == tree.KindElement }

// change returns the operations of one valid change.
func (g *generator) change(v *tree.View) []ops.Op {
	for {
		if batch := g.attempt(v); batch != nil {
			return batch
		}
	}
}

// attempt returns nil if the document has no node for the change that it drew.
func (g *generator) attempt(v *tree.View) []ops.Op {
	movable := func(s spot) bool { return len(s.path) > 0 && v.Parent(s.Node).Kind() == tree.KindElement }
	e, _ := g.somewhere(v, isElement)
	switch n := g.rng.IntN(100); {
	case n < 26:
		return []ops.Op{{Kind: ops.Insert, Parent: e.path, Index: g.index(v, e), XML: g.fragment()}}
	case n < 38:
		return []ops.Op{{Kind: ops.SetAttr, Path: e.path, Name: g.attribute(), Value: pick(g.rng, "red", "blue", "1", "", `<&">`)}}
	case n < 41:
		return []ops.Op{{Kind: ops.RemoveAttr, Path: e.path, Name: g.attribute()}}
	case n < 58:
		if s, ok := g.somewhere(v, movable); ok {
			return g.move(v, s, e)
		}
	case n < 72:
		return g.contest(v, e)
	case n < 79:
		if s, ok := g.somewhere(v, movable); ok {
			return []ops.Op{{Kind: ops.Remove, Path: s.path}}
		}
	case n < 83:
		return g.ungroup(v, e)
	default:
		if s, ok := g.somewhere(v, func(s spot) bool { return s.Kind() == tree.KindText }); ok {
			return g.editText(v, s)
		}
	}
	return nil
}

// move returns nil unless s can move into parent.
func (g *generator) move(v *tree.View, s, parent spot) []ops.Op {
	if !isElement(parent) || s.holds(parent) {
		return nil
	}
	g.moves = append(g.moves, [2]tree.Node{s.Node, parent.Node})
	return []ops.Op{{Kind: ops.Move, Path: s.path, NewParent: parent.path, Index: g.index(v, parent)}}
}

// contest works against a recent move, which this peer may not have seen: chance
// alone seldom makes a cycle, or removes a group just as something moves into it.
func (g *generator) contest(v *tree.View, elsewhere spot) []ops.Op {
	if len(g.moves) == 0 {
		return nil
	}
	move := pick(g.rng, g.moves[max(len(g.moves)-3, 0):]...)
	nodePath, seesNode := v.Path(move[0])
	parentPath, seesParent := v.Path(move[1])
	node, parent := spot{move[0], nodePath}, spot{move[1], parentPath}
	switch n := g.rng.IntN(4); {
	case !seesNode || !seesParent:
	case n < 2:
		return g.move(v, parent, node)
	case n < 3:
		return g.move(v, node, elsewhere)
	case len(parent.path) > 0:
		return []ops.Op{{Kind: ops.Remove, Path: parent.path}}
	}
	return nil
}

// index favours the two ends, so that concurrent edits meet at one spot.
func (g *generator) index(v *tree.View, parent spot) int {
	n := v.NumChildren(parent.Node)
	return pick(g.rng, 0, n, g.rng.IntN(n+1))
}

func (g *generator) attribute() string { return pick(g.rng, "fill", "fill", "x", "xlink:href") }

func (g *generator) fragment() string {
	g.serial++
	return fmt.Sprintf(pick(g.rng,
		`<path id="n%d" d="M0 0"/>`, `<path id="n%d"/>`, `<g id="n%d"/>`, `<g id="n%d"/>`,
		`<g id="n%d"><g/></g>`, `<text>t%d</text>`, `<!--c%d-->`, `t%d`,
	), g.serial)
}

// ungroup moves the children of a small group out to its parent, and removes it.
func (g *generator) ungroup(v *tree.View, group spot) []ops.Op {
	n := v.NumChildren(group.Node)
	if g.shifty || len(group.path) == 0 || n == 0 || n > 4 {
		return nil
	}
	parent, after := group.path[:len(group.path)-1], group.path[len(group.path)-1]+1
	var batch []ops.Op
	for i := range n {
		g.moves = append(g.moves, [2]tree.Node{v.Child(group.Node, i), v.Parent(group.Node)})
		batch = append(batch, ops.Op{Kind: ops.Move, Path: append(slices.Clip(group.path), 0), NewParent: parent, Index: after + i})
	}
	return append(batch, ops.Op{Kind: ops.Remove, Path: group.path})
}

func (g *generator) editText(v *tree.View, s spot) []ops.Op {
	text, _ := s.Text()
	n := v.Len(text)
	offset := g.rng.IntN(n + 1)
	if offset < n && g.rng.IntN(3) == 0 {
		return []ops.Op{{Kind: ops.DeleteText, Path: s.path, Offset: offset, Len: 1 + g.rng.IntN(min(n-offset, 3))}}
	}
	return []ops.Op{{Kind: ops.InsertText, Path: s.path, Offset: offset, Text: pick(g.rng, "a", "bc", "xyz", "é", "🌍", "-", "<&")}}
}

//go:build interop

package interop

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/tree"
)

// startApp runs a file of apps/ as a driver.
func startApp(t *testing.T, name string) *driver {
	t.Helper()
	return start(t, name, "node", "apps/main.js", name)
}

// A twinPair is a Go replica and its twin in Yjs.
type twinPair struct {
	*doc.Doc
	t     *testing.T
	twin  *remote
	edits []doc.Edit      // since the last comparison
	held  map[string]held // at the last comparison
}

func newTwinPair(t *testing.T, yjs *driver, client uint64) *twinPair {
	t.Helper()
	p := &twinPair{Doc: doc.New(doc.WithClient(client)), t: t, twin: yjs.open(t, client, false)}
	p.Observe(false, func(set doc.ChangeSet) { p.edits = append(p.edits, set.Edits...) })
	return p
}

// somePlace favours the roots and the types near them, so that edits meet.
func somePlace(t *testing.T, random *rand.Rand, v *tree.View) place {
	t.Helper()
	places := placesOf(t, v)
	return pick(random, places[:min(pick(random, []int{len(twinRoots), 8, len(places)}), len(places))])
}

// edit has both make one transaction, which must give the same bytes.
func (p *twinPair) edit(random *rand.Rand) {
	var batch []args
	ours, err := p.Update(func(tx *doc.Tx) error {
		for range pick(random, []int{1, 1, 2, 5}) {
			batch = append(batch, editor{tx, p.t, random}.step(somePlace(p.t, random, tx.View)))
		}
		return nil
	})
	check(p.t, err)
	p.t.Logf("client %d: %s", p.Client(), jsonOf(p.t, batch))
	var theirs changed
	p.twin.call("edit", args{"steps": batch}, &theirs)
	if len(theirs.V1) == 0 {
		sameBytes(p.t, "the update", ours, nil)
		return
	}
	sameBytes(p.t, "the update", ours, theirs.V1[0])
	sameInV2(p.t, ours, theirs.V2[0])
	p.catchUp(theirs.V1[1:])
}

// catchUp applies what the twin emitted. Yjs deletes marks of its own accord, after an update and while it computes an event.
func (p *twinPair) catchUp(updates []hexBytes) {
	for _, update := range updates {
		check(p.t, p.Apply(update))
	}
}

// receive gives both an update.
func (p *twinPair) receive(update []byte) {
	p.t.Logf("client %d receives an update", p.Client())
	v2, err := doc.ToV2(update)
	check(p.t, err)
	check(p.t, p.Apply(update))
	var emitted changed
	p.twin.call("apply_v2", args{"update": hexBytes(v2)}, &emitted)
	p.catchUp(emitted.V1)
}

// position has both make the same position in a list, and returns it.
func (p *twinPair) position(random *rand.Rand) (made []tree.Position) {
	check(p.t, p.View(func(v *tree.View) error {
		at := somePlace(p.t, random, v)
		if _, isMap := at.handle.(tree.Map); isMap {
			return nil
		}
		index, side := random.IntN(len(listOf(at.delta))+1), tree.Side(random.IntN(2) == 0)
		ours, err := v.Position(at.handle, index, side)
		check(p.t, err)
		sameBytes(p.t, "the position", ours.Bytes(), p.twin.update("position", args{"path": at.path, "index": index, "left": side}))
		made = append(made, ours)
		return nil
	}))
	return made
}

// A twinReading is all that a twin shows, and its events since the last one.
type twinReading struct {
	Types  map[string]typeContent
	Events []typeChange
	JSON   map[string]string
	Hash   string
	Places []string
}

func (p *twinPair) compare(positions []tree.Position) {
	var theirs twinReading
	p.twin.call("read", args{"positions": positions}, &theirs)
	now := heldIn(theirs.Types)
	check(p.t, p.View(func(v *tree.View) error {
		types, texts := map[string]typeContent{}, map[string]string{}
		for _, at := range placesOf(p.t, v) {
			name := nameOf(v, tree.NodeOf(at.handle))
			types[name] = typeContent{mapValues(at.keys, describe), describeDelta(at.delta)}
			if len(at.path) == 1 {
				text, err := v.JSON(at.handle)
				check(p.t, err)
				texts[name], theirs.JSON[name] = sortedJSON(p.t, text), sortedJSON(p.t, []byte(theirs.JSON[name]))
			}
		}
		sameByName(p.t, "the content", heldIn(types), now)
		sameByName(p.t, "the JSON", texts, theirs.JSON)
		sameBytes(p.t, "the full hash", []byte(v.FullHash()), []byte(theirs.Hash))
		p.samePlaces(v, positions, theirs.Places)
		p.sameEvents(v, theirs.Events, now)
		return nil
	}))
	p.edits, p.held = nil, now
}

func (p *twinPair) samePlaces(v *tree.View, positions []tree.Position, theirs []string) {
	for i, position := range positions {
		var ours string
		if n, index, ok := v.Locate(position); ok {
			ours = fmt.Sprintf("%d in %s", index, nameOf(v, n))
		}
		if ours != theirs[i] && (!strings.HasSuffix(theirs[i], " in text") || !textReadsAsXML(p.t, v)) {
			p.t.Fatalf("position %x is at %q, in Yjs at %q", position.Bytes(), ours, theirs[i])
		}
	}
}

// textReadsAsXML tells that the root text has embedded XML. It then looks like a fragment of
// Yjs 14, and a position in it is located in one of that fragment's text nodes.
func textReadsAsXML(t *testing.T, v *tree.View) bool {
	t.Helper()
	root, err := v.ValueAt("text")
	check(t, err)
	_, isXML := root.(tree.Element)
	return isXML
}

// sameEvents compares the edits of old types with Yjs's events. Yjs has none for a new type, whose edit must give its content.
func (p *twinPair) sameEvents(v *tree.View, theirs []typeChange, now map[string]held) {
	var ours []typeChange
	entered, want := map[string]held{}, map[string]held{}
	for _, edit := range p.edits {
		change := describeEdit(p.t, v, edit)
		if !edit.New || len(change.Path) == 1 {
			ours = append(ours, change)
			continue
		}
		keys := map[string]any{}
		for key, changed := range change.Keys {
			keys[key] = changed.Value
		}
		entered[change.Name] = held{keys, unitsAfter(nil, change.Delta)}
	}
	for name, content := range now {
		if _, old := p.held[name]; !old && p.held != nil {
			want[name] = content
		}
	}
	sameByName(p.t, "the first edit", entered, want)
	sameByName(p.t, "the change", effectsOf(ours, p.held), effectsOf(theirs, p.held))
}

// twinGenesis tells what two roots are. The wire has no type for a root, and one that has held only XML types reads as XML.
func twinGenesis(t *testing.T) []byte {
	t.Helper()
	update, err := doc.New(doc.WithClient(reader)).Update(func(tx *doc.Tx) error {
		array, err := tx.ArrayAt("array")
		check(t, err)
		text, err := tx.TextAt("text")
		check(t, err)
		check(t, tx.Append(array, 1, 2, 3))
		return tx.InsertText(text, 0, "Some 🌍 text")
	})
	check(t, err)
	return update
}

// Three pairs edit maps, arrays, texts and XML, nested in each other, and sync now and then.
func TestSharedTypes(t *testing.T) {
	t.Parallel()
	yjs := startApp(t, "twin")
	eachHistory(t, func(t *testing.T, random *rand.Rand) {
		var pairs []*twinPair
		for _, client := range clientIDs(random)[:3] {
			p := newTwinPair(t, yjs, client)
			p.compare(nil)
			p.receive(twinGenesis(t))
			p.compare(nil)
			pairs = append(pairs, p)
		}
		var positions []tree.Position
		for range steps / 2 {
			p := pick(random, pairs)
			positions = append(positions, p.position(random)...)
			if random.IntN(3) == 0 {
				p.receive(pick(random, pairs).Diff(p.StateVector()))
			} else {
				p.edit(random)
			}
			p.compare(positions)
		}
		for _, p := range pairs {
			sameBytes(t, "the full state", p.State(), p.twin.state())
			sameInV2(t, p.State(), p.twin.update("state_v2", args{}))
		}
	})
}

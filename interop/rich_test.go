//go:build interop

package interop

import (
	"encoding/json"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	jsonv2 "github.com/go-json-experiment/json"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/harness"
	"github.com/xtxp/xtxp/tree"
)

var (
	richElement, richText = []int{0}, []int{0, 0}

	markValues = map[string][]any{
		"bold": {true, true, nil},
		"em":   {map[string]any{}, nil},
		"link": {map[string]any{"href": "#a"}, map[string]any{"href": "#b", "title": nil}, nil},
		"size": {1.0, 1.5, "1", false, nil},
	}
	typedValues = []string{
		`0`, `-0`, `-1`, `63`, `64`, `2147483647`, `-2147483647`, `2147483648`, `2147483649`, `0.5`, `0.1`, `1e300`, `1e-7`, `1e21`,
		`true`, `false`, `null`, `""`, `"é🌍"`, `[]`, `{}`, `[1,[null,"\u0001"]]`, `{"a":{"b":[true]},"é":1}`,
	}
	embeds = []string{`{"image":"a.png"}`, `{"a":[1,{"b":null}],"c":0.1}`, `[1]`, `7`}
)

func randomMarks(random *rand.Rand) tree.Marks {
	marks := tree.Marks{}
	for range 1 + random.IntN(3) {
		key := pick(random, []string{"bold", "bold", "em", "link", "size"})
		marks[key] = pick(random, markValues[key])
	}
	return marks
}

func textOf(t *testing.T, v *tree.View) tree.Text {
	t.Helper()
	n, err := v.At(richText...)
	check(t, err)
	return tree.Text{Node: n}
}

// randomStep returns an edit that does not cut a surrogate pair, which Yjs would do where we do not.
func randomStep(t *testing.T, random *rand.Rand, v *tree.View) harness.RichStep {
	t.Helper()
	text := textOf(t, v)
	runes := utf8.RuneCountInString(v.Text(text))
	first := random.IntN(runes + 1)
	from, err := v.Offset(text, first, tree.Runes, tree.UTF16)
	check(t, err)
	to, err := v.Offset(text, min(first+1+random.IntN(pick(random, []int{3, 3, 20})), runes), tree.Runes, tree.UTF16)
	check(t, err)
	s := harness.RichStep{Path: richText, Offset: from}
	switch n := random.IntN(12); {
	case n < 4:
		s.Do, s.Len, s.Marks = "format", to-from, randomMarks(random)
	case n < 6:
		s.Do, s.Len = "delete", to-from
	case n < 10:
		s.Do, s.Text = "insert", pick(random, []string{"x", "some words ", "é🌍"})
		if n < 8 {
			s.Marks = pick(random, []tree.Marks{{}, randomMarks(random), randomMarks(random)})
		}
	case n == 10:
		s.Do, s.Value, s.Marks = "embed", []byte(pick(random, embeds)), randomMarks(random)
	default:
		s = harness.RichStep{Do: "set", Path: richElement, Name: pick(random, []string{"a", "b"}), Value: []byte(pick(random, typedValues))}
	}
	return s
}

// changed is the updates that a command made a Yjs replica emit.
type changed struct{ V1, V2 []hexBytes }

// A richHistory is a history of marks, embeds and typed attributes, whose peers all have twins in Yjs.
type richHistory struct {
	*history
	positions []tree.Position
	batches   []int // the sizes that a transaction may have
}

func newRichHistory(t *testing.T, random *rand.Rand, yjs *driver, peers int) *richHistory {
	t.Helper()
	d, err := doc.Import(strings.NewReader(`<doc><p>Some 🌍 text to format</p><hr/></doc>`), doc.WithProfile(doc.Plain))
	check(t, err)
	h := &richHistory{batches: []int{1, 1, 3}, history: &history{t: t, random: random, clients: clientIDs(random), log: [][]byte{d.State()}}}
	for range peers {
		h.join(yjs, false)
	}
	return h
}

// editBoth has a peer and its twin make the same transaction, and returns both results.
func (h *richHistory) editBoth(p *peer) (ours []byte, theirs changed) {
	var batch []harness.RichStep
	ours, err := p.Update(func(tx *doc.Tx) error {
		for range pick(h.random, h.batches) {
			batch = append(batch, randomStep(h.t, h.random, tx.View))
			check(h.t, batch[len(batch)-1].Edit(tx))
		}
		return nil
	})
	check(h.t, err)
	text, err := jsonv2.Marshal(batch, jsonv2.Deterministic(true))
	check(h.t, err)
	h.t.Logf("client %d: %s", p.Client(), text)
	p.twin.call("richEdit", args{"steps": json.RawMessage(text)}, &theirs)
	return ours, theirs
}

// receive gives a peer and its twin an update in format v2. Yjs may then delete marks of its own accord.
func (h *richHistory) receive(p *peer, update []byte) {
	v2, err := doc.ToV2(update)
	check(h.t, err)
	check(h.t, p.ApplyV2(v2))
	var emitted changed
	p.twin.call("apply_v2", args{"update": hexBytes(v2)}, &emitted)
	h.wantContent(p, h.theirs(p)) // the clean-up changes nothing that shows
	for _, cleanup := range emitted.V2 {
		check(h.t, p.ApplyV2(cleanup))
	}
}

// content is the runs of the text, and the attributes of its element.
type content struct {
	runs       []tree.Run
	attributes map[string]any
}

func (h *richHistory) theirs(p *peer) content {
	var answer struct {
		Runs []struct {
			Insert     any
			Attributes tree.Marks
		}
		Attributes map[string]any
	}
	p.twin.call("richRead", args{"text": richText, "element": richElement}, &answer)
	c := content{attributes: answer.Attributes}
	for _, op := range answer.Runs {
		run := tree.Run{Text: "\uFFFC", Embed: op.Insert, Marks: op.Attributes}
		if text, ok := op.Insert.(string); ok {
			run.Text, run.Embed = text, nil
		}
		c.runs = append(c.runs, run)
	}
	return c
}

func (h *richHistory) wantContent(p *peer, want content) {
	h.t.Helper()
	check(h.t, p.View(func(v *tree.View) error {
		text := textOf(h.t, v)
		got := content{v.Runs(text), map[string]any{}}
		for name := range v.Attrs(v.Parent(text)) {
			got.attributes[name.Local], _ = v.AttrValue(v.Parent(text), name.Local)
		}
		if !reflect.DeepEqual(got, want) {
			h.t.Fatalf("the content differs:\n Go %v\nYjs %v", got, want)
		}
		return nil
	}))
}

// hold has a peer and its twin make the same position, in the text or among children.
func (h *richHistory) hold(p *peer) {
	path, side := pick(h.random, [][]int{richText, richText, richText, {}}), tree.Side(h.random.IntN(2) == 0)
	check(h.t, p.View(func(v *tree.View) error {
		n, err := v.At(path...)
		check(h.t, err)
		length := max(v.NumChildren(n), v.Len(textOf(h.t, v))*min(len(path), 1))
		offset := pick(h.random, []int{0, length, h.random.IntN(length + 1), h.random.IntN(length + 1)})
		ours, err := v.Position(n, offset, side)
		check(h.t, err)
		var theirs struct {
			Bytes hexBytes
			JSON  tree.Position
		}
		p.twin.call("position", args{"path": path, "offset": offset, "left": side}, &theirs)
		sameBytes(h.t, "the position", ours.Bytes(), theirs.Bytes)
		parsed, err := tree.ParsePosition(theirs.Bytes)
		if parsed != ours || theirs.JSON != ours {
			h.t.Fatalf("Yjs's position reads as %v, and as %v from JSON; want %v", parsed, theirs.JSON, ours)
		}
		h.positions = append(h.positions, ours)
		return err
	}))
}

func (h *richHistory) samePlaces(p *peer) {
	var theirs struct {
		Places []struct {
			Path   []int
			Offset int
		}
	}
	p.twin.call("locateAll", args{"positions": h.positions}, &theirs)
	check(h.t, p.View(func(v *tree.View) error {
		for i, position := range h.positions {
			n, offset, ok := v.Locate(position)
			path, _ := v.Path(n)
			if want := theirs.Places[i]; ok != (want.Path != nil) || !slices.Equal(path, want.Path) || offset != want.Offset {
				h.t.Fatalf("position %x is at %v %d (%t), in Yjs at %v", position.Bytes(), path, offset, ok, want)
			}
		}
		return nil
	}))
}

// Three pairs edit concurrently. Each edit must be the bytes that Yjs makes, in both formats.
func TestRichText(t *testing.T) {
	yjs := startYjs(t)
	eachHistory(t, func(t *testing.T, random *rand.Rand) {
		h := newRichHistory(t, random, yjs, 3)
		for range steps {
			p := pick(random, h.peers)
			h.hold(p)
			if random.IntN(4) == 0 {
				h.receive(p, pick(random, h.peers).Diff(p.StateVector()))
			} else if ours, theirs := h.editBoth(p); ours != nil || len(theirs.V1) > 0 {
				sameBytes(t, "the update", ours, slices.Concat(theirs.V1...))
				sameInV2(t, ours, theirs.V2[0])
			}
			h.wantContent(p, h.theirs(p))
			h.samePlaces(p)
			agree(t, p.Doc, p.twin)
		}
		for _, p := range h.peers {
			sameInV2(t, p.State(), p.twin.update("state_v2", args{}))
		}
	})
}

func sameInV2(t *testing.T, v1, v2 []byte) {
	t.Helper()
	ours, err := doc.ToV2(v1)
	check(t, err)
	sameBytes(t, "the update in v2", ours, v2)
	back, err := doc.FromV2(v2)
	check(t, err)
	sameBytes(t, "the update from v2", back, v1)
}

// Undo and redo must bring back what Yjs showed at that point of the history. Y.UndoManager
// mostly does too, but can garble text that it has brought back twice: the history then ends.
func TestRichUndo(t *testing.T) {
	yjs := startYjs(t)
	eachHistory(t, func(t *testing.T, random *rand.Rand) {
		h := newRichHistory(t, random, yjs, 1)
		h.batches = []int{1}
		p := h.peers[0]
		undo, versions, at := p.NewUndo(), []content{h.theirs(p)}, 0
		for range steps {
			n := random.IntN(8)
			if n >= 3 {
				if ours, _ := h.editBoth(p); ours != nil {
					versions, at = append(versions[:at+1], h.theirs(p)), at+1
				}
			} else {
				_, err := []func() ([]byte, error){undo.Redo, undo.Undo, undo.Undo}[n]()
				check(t, err)
				p.twin.call("richUndo", args{"redo": n == 0}, nil)
				at = min(max(at+[]int{1, -1, -1}[n], 0), len(versions)-1)
			}
			h.wantContent(p, versions[at])
			if !reflect.DeepEqual(h.theirs(p), versions[at]) {
				t.Log("Y.UndoManager has not restored its own earlier content")
				return
			}
		}
	})
}

// Every kind of content, collected or not, converts to the bytes that Yjs writes in the other format.
func TestFormatV2(t *testing.T) {
	yjs := startYjs(t)
	eachHistory(t, func(t *testing.T, random *rand.Rand) {
		clients := clientIDs(random)
		replicas := []*remote{yjs.open(t, clients[0], false), yjs.open(t, clients[1], true), yjs.open(t, clients[2], false)}
		for range steps {
			r := pick(random, replicas)
			r.update("scribble", args{"seed": random.Uint32()})
			if random.IntN(3) == 0 {
				r.apply(pick(random, replicas).state())
			}
		}
		for _, r := range replicas {
			sameInV2(t, r.state(), r.update("state_v2", args{}))
		}
	})
}

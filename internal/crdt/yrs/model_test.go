package yrs

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"pgregory.net/rapid"

	_ "github.com/xtxp/xtxp/internal/test/seeded"
)

// A unit is one clock of the model, which has no runs, indexes or queue.
type unit struct {
	id, origin, right ID // client 0 is none
	value             uint16
	deleted           bool
}

type modelList []*unit

func (l modelList) find(id ID) int {
	return slices.IndexFunc(l, func(u *unit) bool { return u.id == id })
}

// integrate is YATA in terms of positions, unlike the engine's sets and signposts.
func (l *modelList) integrate(u unit) {
	end := func(id ID) int {
		if id.Client == 0 {
			return len(*l)
		}
		return l.find(id)
	}
	left, right := l.find(u.origin), end(u.right)
	at, undecided := left+1, false
	for i := at; ; i++ {
		if !undecided {
			at = i
		}
		if i == right {
			break
		}
		o := (*l)[i]
		oLeft := l.find(o.origin)
		if oLeft < left || oLeft == left && o.id.Client > u.id.Client && end(o.right) == right {
			break
		}
		if oLeft == left {
			undecided = o.id.Client > u.id.Client
		}
	}
	*l = slices.Insert(*l, at, &u)
}

func (l modelList) live() (units modelList) {
	for _, u := range l {
		if !u.deleted {
			units = append(units, u)
		}
	}
	return units
}

func (l modelList) String() string {
	var units []uint16
	for _, u := range l.live() {
		units = append(units, u.value)
	}
	return string(utf16.Decode(units))
}

// A modelEdit is a transaction as both the engine and the model wrote it.
type modelEdit struct {
	update  []byte
	key     string // empty for the text
	units   []unit
	deletes []ID
}

type replica struct {
	*Store
	client uint64
	clock  uint32
	lists  map[string]*modelList
	seen   []*modelEdit // in causal order
}

func (r *replica) text() Branch { return r.BranchOf(r.Find(ID{0, 0})) }

func (r *replica) list(key string) *modelList {
	if r.lists[key] == nil {
		r.lists[key] = &modelList{}
	}
	return r.lists[key]
}

func (r *replica) learn(e *modelEdit) {
	l := r.list(e.key)
	for _, u := range e.units {
		l.integrate(u)
	}
	for _, id := range e.deletes {
		(*l)[l.find(id)].deleted = true
	}
	r.seen = append(r.seen, e)
}

func (r *replica) nextID() ID {
	r.clock++
	return ID{r.client, r.clock - 1}
}

func (r *replica) insertText(offset int, text string) {
	l := *r.list("")
	at := len(l)
	if live := l.live(); offset < len(live) {
		at = l.find(live[offset].id)
	}
	var u unit
	if at > 0 {
		u.id = l[at-1].id
	}
	if at < len(l) {
		u.right = l[at].id
	}
	e := &modelEdit{update: edit(r.Store, r.client, func() { r.InsertText(r.text(), uint32(offset), text) })}
	for _, value := range utf16.Encode([]rune(text)) {
		u.origin, u.id, u.value = u.id, r.nextID(), value
		e.units = append(e.units, u)
	}
	r.learn(e)
}

func (r *replica) set(key string, value rune) {
	u := unit{id: r.nextID(), value: uint16(value)}
	if l := *r.list(key); len(l) > 0 {
		u.origin = l[len(l)-1].id
	}
	update := edit(r.Store, r.client, func() { r.SetString(r.text(), key, string(value)) })
	r.learn(&modelEdit{update: update, key: key, units: []unit{u}})
}

func (r *replica) compare(t *rapid.T) {
	r.check(t)
	var text []byte
	for it := r.NextShown(r.First(r.text())); it != 0; it = r.NextShown(r.Right(it)) {
		text = append(text, r.Content(it)...)
	}
	if want := r.list("").String(); string(text) != want {
		t.Fatalf("client %d has %q, the model %q", r.client, text, want)
	}
	for key, l := range r.lists {
		if got, _ := r.StringValue(r.Get(r.text(), key)); key != "" && string(got) != (*l)[len(*l)-1:].String() {
			t.Fatalf("client %d has %s=%q, the model the last of %q", r.client, key, got, l)
		}
	}
}

// pull gives r all that other has seen: to the model in causal order, and to the engine in any.
func (r *replica) pull(t *rapid.T, other *replica) {
	var updates [][]byte
	for _, e := range other.seen {
		if !slices.Contains(r.seen, e) {
			r.learn(e)
			updates = append(updates, e.update)
		}
	}
	for _, update := range rapid.Permutation(updates).Draw(t, "order") {
		mustApply(t, r.Store, update)
		switch rapid.IntRange(0, 15).Draw(t, "meanwhile") {
		case 1:
			saved := r.Diff(nil)
			r.Store = NewStore()
			mustApply(t, r.Store, saved)
		case 4:
			r.Store = mustOpen(t, r.Save())
		case 2:
			mustApply(t, r.Store, rapid.SampledFrom(other.seen).Draw(t, "again").update)
		case 3:
			mustApply(t, r.Store, other.Diff(map[uint64]uint32{other.client: other.clock / 2 &^ 1}))
		}
	}
	if p := r.Pending(); p.Bytes != 0 {
		t.Fatalf("still pending: %+v", p)
	}
	r.compare(t)
}

func newReplicas(n int) []*replica {
	first := NewStore()
	root := first.Root("r")
	genesis := edit(first, 0, func() { first.InsertType(root, 0, TypeXMLText, nil) })
	replicas := make([]*replica, n)
	for i := range replicas {
		replicas[i] = &replica{Store: NewStore(), client: uint64(1 + i*37%101), lists: map[string]*modelList{}}
		if err := replicas[i].apply(genesis); err != nil {
			panic(err)
		}
	}
	return replicas
}

func (r *replica) randomEdit(t *rapid.T) {
	live := r.list("").live()
	from := rapid.IntRange(0, len(live)).Draw(t, "offset")
	switch kind := rapid.IntRange(0, 9).Draw(t, "edit"); {
	case kind < 5:
		n := rapid.SampledFrom([]int{1, 1, 1, 1, 2, 3, 7}).Draw(t, "length")
		r.insertText(from, strings.Repeat(string(rapid.RuneFrom([]rune("abcdé€")).Draw(t, "char")), n))
	case kind < 7:
		r.set(fmt.Sprint("k", rapid.IntRange(0, 20).Draw(t, "key")), rapid.RuneFrom([]rune("0123456789")).Draw(t, "value"))
	case from < len(live):
		to := min(len(live), from+rapid.IntRange(1, 5).Draw(t, "length"))
		e := &modelEdit{update: edit(r.Store, r.client, func() { r.DeleteText(r.text(), uint32(from), uint32(to)) })}
		for _, u := range live[from:to] {
			e.deletes = append(e.deletes, u.id)
		}
		r.learn(e)
	}
}

func converge(t *rapid.T, replicas []*replica) {
	for _, r := range replicas[1:] {
		replicas[0].pull(t, r)
	}
	replicas[1].pull(t, replicas[0])
	if a, b := replicas[0].Diff(nil), replicas[1].Diff(nil); !bytes.Equal(a, b) {
		t.Fatalf("converged replicas encode differently:\n%x\n%x", a, b)
	}
}

func TestStoreFollowsModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		replicas := newReplicas(4)
		pick := func() *replica { return replicas[rapid.IntRange(0, 3).Draw(t, "replica")] }
		t.Repeat(map[string]func(*rapid.T){
			"edit": func(t *rapid.T) {
				r := pick()
				for range rapid.IntRange(1, 12).Draw(t, "edits") {
					r.randomEdit(t)
				}
				r.compare(t)
			},
			"pull": func(t *rapid.T) { pick().pull(t, pick()) },
			"fail": func(t *rapid.T) {
				r := pick()
				before, items := r.Diff(nil), r.items.Len()
				r.Begin(r.client)
				for i := range rapid.IntRange(1, 80).Draw(t, "edits") {
					at := uint32(rapid.IntRange(0, int(r.Count(r.text()))).Draw(t, "offset"))
					r.InsertText(r.text(), at, strings.Repeat("é", 1+i*i%300))
					r.DeleteText(r.text(), at/2, at)
					r.SetString(r.text(), fmt.Sprint("k", i), "x")
				}
				r.Rollback()
				r.compare(t)
				if !bytes.Equal(before, r.Diff(nil)) || items != r.items.Len() {
					t.Fatalf("a rollback left a trace")
				}
			},
		})
		converge(t, replicas)
	})
}

// Enough clients write at one spot for the conflict scan to use its signposts.
func TestCrowdedSpotFollowsModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		replicas := newReplicas(60)
		for i, r := range replicas {
			if i > 0 && rapid.IntRange(0, 5).Draw(t, "pulls") == 5 {
				r.pull(t, replicas[rapid.IntRange(0, i-1).Draw(t, "from")])
			}
			r.insertText(0, string(rune('A'+i)))
			r.set("k", rune('A'+i))
			r.randomEdit(t)
		}
		converge(t, replicas)
	})
}

// Clients that keep inserting at one index make the scan start from the right.
func TestRepeatedInsertsAtOneIndexFollowModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		replicas := newReplicas(5)
		pick := func() *replica { return replicas[rapid.IntRange(0, 4).Draw(t, "replica")] }
		for round := range 8 {
			r := pick()
			at := min(len(r.list("").live()), rapid.IntRange(0, 1).Draw(t, "index"))
			for i := range rapid.IntRange(1, 20).Draw(t, "inserts") {
				r.insertText(at, string(rune('Ā'+20*round+i)))
			}
			r.randomEdit(t)
			if rapid.Bool().Draw(t, "pulls") {
				pick().pull(t, r)
			}
		}
		converge(t, replicas)
	})
}

func TestIndexFollowsSlice(t *testing.T) {
	r := newReplicas(1)[0]
	var want []byte
	for i := range 40_000 {
		at := i * 7919 % (len(want) + 1)
		edit(r.Store, 1, func() {
			r.InsertText(r.text(), uint32(at), string(rune('a'+i%26)))
			if i%5 == 4 {
				r.DeleteText(r.text(), uint32(at/2), uint32(at/2+1))
			}
		})
		want = slices.Insert(want, at, byte('a'+i%26))
		if i%5 == 4 {
			want = slices.Delete(want, at/2, at/2+1)
		}
	}
	r.check(t)
	for i, c := range want {
		if it, offset := r.Seek(r.text(), uint32(i)); r.Content(it)[offset] != c {
			t.Fatalf("index %d has %c, want %c", i, r.Content(it)[offset], c)
		}
	}
}

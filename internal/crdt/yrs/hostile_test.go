package yrs_test

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/crdt/hostile"
	"github.com/xtxp/xtxp/internal/crdt/yrs"
)

var (
	sets      = flag.Uint64("sets", 4000, "how many sets of hostile updates to try")
	firstSeed = flag.Uint64("first-set", 1, "the seed of the first")
)

// A setModel works out what the specification makes of a set of updates, unit
// by unit. It sees all forms at once, so it has no order of arrival.
type setModel struct {
	units     map[yrs.ID]*modelUnit
	sequences map[sequence][]*modelUnit
	clash     bool
}

type sequence struct {
	parent    yrs.ID
	root, key string
}

type modelUnit struct {
	hostile.Unit                                     // its fullest form
	claimed, deleted, blotted, integrated, collected bool
	in                                               sequence
	right                                            yrs.ID // after any repair
}

func halfLike(c uint16) bool { return c == utf8.RuneError || utf16.IsSurrogate(rune(c)) }

func newSetModel(updates []*hostile.Update) *setModel {
	m := &setModel{units: map[yrs.ID]*modelUnit{}, sequences: map[sequence][]*modelUnit{}}
	pairs := map[yrs.ID][2]uint16{}
	for _, update := range updates {
		for i, form := range update.Units {
			if form.Char&0xfc00 == 0xd800 {
				pair := [2]uint16{form.Char, update.Units[i+1].Char}
				m.clash = m.clash || pairs[form.ID] != [2]uint16{} && pairs[form.ID] != pair
				pairs[form.ID] = pair
			}
			m.add(form)
		}
	}
	ids := slices.SortedFunc(maps.Keys(m.units), compareIDs)
	for more := !m.clash; more; {
		more = false
		for _, id := range ids {
			u := m.units[id]
			if !u.integrated && (id.Clock == 0 || m.has(yrs.ID{Client: id.Client, Clock: id.Clock - 1})) && (u.claimed || m.ready(u)) {
				m.integrate(u)
				more = true
			}
		}
	}
	for _, update := range updates {
		for _, id := range update.Deletes {
			if m.has(id) {
				m.units[id].deleted = true
			}
		}
	}
	m.finish()
	return m
}

func compareIDs(a, b yrs.ID) int {
	return cmp.Or(cmp.Compare(a.Client, b.Client), cmp.Compare(a.Clock, b.Clock))
}

func (m *setModel) add(form hostile.Unit) {
	u := m.units[form.ID]
	if u == nil {
		u = &modelUnit{Unit: form}
		m.units[form.ID] = u
	}
	u.claimed = u.claimed || form.Kind == yrs.KindGC
	u.deleted = u.deleted || form.Kind <= yrs.KindDeleted
	if min(u.Kind, form.Kind) > yrs.KindGC && u.Place != form.Place {
		m.clash = true
	}
	switch {
	case min(u.Kind, form.Kind) <= yrs.KindDeleted:
		if form.Kind > u.Kind {
			u.Unit = form
		}
	case u.Char != form.Char && halfLike(u.Char) && halfLike(form.Char):
		u.blotted, u.Char = true, min(u.Char, form.Char) // a high half still tells of its pair
	case u.Unit != form:
		m.clash = true
	}
}

func (m *setModel) has(id yrs.ID) bool { return m.units[id] != nil && m.units[id].integrated }

func (m *setModel) ready(u *modelUnit) bool {
	return !slices.ContainsFunc([]yrs.ID{u.Origin, u.Right, u.Parent}, func(id yrs.ID) bool { return id != hostile.None && !m.has(id) })
}

// locate returns the sequence of a ready unit's form, unless that makes it collected.
func (m *setModel) locate(u *modelUnit) (sequence, bool) {
	origin, right, parent := m.units[u.Origin], m.units[u.Right], m.units[u.Parent]
	switch {
	case u.Kind == yrs.KindGC:
		return sequence{}, false
	case origin == nil && right == nil:
		return sequence{u.Parent, u.Root, u.Key}, parent == nil || parent.Kind == yrs.KindType && !parent.collected
	}
	origin, right = cmp.Or(origin, right), cmp.Or(right, origin)
	return origin.in, !origin.collected && !right.collected && origin.in == right.in
}

func (m *setModel) integrate(u *modelUnit) {
	u.integrated, u.collected = true, true
	if u.claimed {
		return
	}
	in, ok := m.locate(u)
	if !ok {
		return
	}
	u.in, u.collected, u.right = in, false, u.Right
	list := m.sequences[in]
	index := func(id yrs.ID, none int) int {
		if id == hostile.None {
			return none
		}
		return slices.Index(list, m.units[id])
	}
	outer, inner, inRun := hostile.None, hostile.None, false
	if origin := m.units[u.Origin]; origin != nil {
		outer = origin.right
		inRun = origin.ID == yrs.ID{Client: u.ID.Client, Clock: u.ID.Clock - 1} && origin.Right == u.Right
	}
	if right := m.units[u.Right]; right != nil {
		inner = right.Origin
	}
	left, right := index(u.Origin, -1), index(u.Right, len(list))
	if inRun || in.key != "" || left >= right || right > index(outer, len(list)) || index(inner, -1) > left {
		u.right = outer
	}
	passed, undecided := map[yrs.ID]bool{}, map[yrs.ID]bool{}
	for i := left + 1; i < index(u.right, len(list)); i++ {
		o := list[i]
		passed[o.ID], undecided[o.ID] = true, true
		sibling := o.Origin == u.Origin
		if sibling && o.ID.Client < u.ID.Client || !sibling && passed[o.Origin] && !undecided[o.Origin] {
			left = i
			clear(undecided)
		} else if sibling && o.right == u.right || !sibling && !passed[o.Origin] {
			break
		}
	}
	m.sequences[in] = slices.Insert(list, left+1, u)
}

// finish applies the deletions that follow from the rest, and cuts pairs.
func (m *setModel) finish() {
	spoiled, cutBefore := map[sequence]bool{}, map[yrs.ID]bool{}
	for _, u := range m.units {
		if u.integrated && u.Kind != yrs.KindGC && m.ready(u) {
			in, ok := m.locate(u)
			spoiled[in] = spoiled[in] || ok && u.claimed && in.key != ""
			cutBefore[u.Right] = true
			if after := (yrs.ID{Client: u.Origin.Client, Clock: u.Origin.Clock + 1}); after != u.ID {
				cutBefore[after] = true
			}
		}
	}
	var dead func(u *modelUnit) bool
	dead = func(u *modelUnit) bool {
		list := m.sequences[u.in]
		return u.deleted || u.collected || spoiled[u.in] || u.in.key != "" && list[len(list)-1] != u ||
			u.in.parent != hostile.None && dead(m.units[u.in.parent])
	}
	for _, u := range m.units {
		u.deleted = u.integrated && dead(u)
	}
	for id, high := range m.units {
		if low := m.units[yrs.ID{Client: id.Client, Clock: id.Clock + 1}]; high.Char&0xfc00 == 0xd800 {
			whole := !high.blotted && !low.blotted && !cutBefore[low.ID] && high.deleted == low.deleted
			high.blotted, low.blotted = !whole, !whole
		}
	}
}

// String lists each unit that is integrated: a live one with its content and the live one before it.
func (m *setModel) String() string {
	var lines []string
	for _, id := range slices.SortedFunc(maps.Keys(m.units), compareIDs) {
		u := m.units[id]
		if !u.integrated {
			continue
		}
		if u.deleted {
			lines = append(lines, fmt.Sprint(id, " deleted"))
			continue
		}
		before, char := hostile.None, u.Char
		for _, o := range m.sequences[u.in][:slices.Index(m.sequences[u.in], u)] {
			if !o.deleted {
				before = o.ID
			}
		}
		if u.blotted {
			char = utf8.RuneError
		}
		lines = append(lines, fmt.Sprint(id, " after ", before, " ", u.Kind, char))
	}
	return strings.Join(lines, "\n")
}

// describe is setModel.String for a store.
func describe(s *yrs.Store) string {
	var lines []string
	for _, end := range s.StateVector() {
		for r, part := range s.Items(yrs.Span{Client: end.Client, End: end.Clock}) {
			before, chars := hostile.None, make([]uint16, s.Len(r))
			if s.Kind(r) == yrs.KindString {
				chars = utf16.Encode([]rune(string(s.Content(r))))
			}
			for left := s.Left(r); left != 0 && before == hostile.None; left = s.Left(left) {
				if id := s.ID(left); !s.Deleted(left) {
					before = yrs.ID{Client: id.Client, Clock: id.Clock + s.Len(left) - 1}
				}
			}
			for i, char := range chars {
				id := yrs.ID{Client: part.Client, Clock: part.Start + uint32(i)}
				if s.Deleted(r) {
					lines = append(lines, fmt.Sprint(id, " deleted"))
				} else {
					lines = append(lines, fmt.Sprint(id, " after ", before, " ", s.Kind(r), char))
				}
				before = id
			}
		}
	}
	return strings.Join(lines, "\n")
}

func apply(s *yrs.Store, update []byte) error {
	var u yrs.Update
	if err := u.Decode(update); err != nil {
		return err
	}
	return s.Apply(&u)
}

// deliver applies updates in their order, and compares the result with the model's.
func deliver(t *testing.T, updates []*hostile.Update) error {
	m := newSetModel(updates)
	s, follower, loaded := yrs.NewStore(), yrs.NewStore(), yrs.NewStore()
	s.Recording = true
	refused := false
	for _, update := range updates {
		err := apply(s, update.Bytes())
		if errors.Is(err, errcode.ClientClash) {
			refused = true
			continue
		}
		if changes := s.EncodeChanges(); err == nil && changes != nil && !m.clash {
			err = apply(follower, changes)
		}
		if err != nil {
			return err
		}
	}
	s.Check(t)
	if refused != m.clash {
		return fmt.Errorf("a clash is reported: %v, want %v", refused, m.clash)
	}
	if err := apply(loaded, s.Diff(nil)); err != nil || m.clash {
		return err
	}
	opened, err := yrs.Load(s.Save())
	if err != nil {
		return err
	}
	want := m.String()
	for i, store := range []*yrs.Store{s, loaded, follower, opened} {
		if got := describe(store); got != want {
			return fmt.Errorf("%s has\n%s\nwant\n%s", []string{"the replica", "its state", "what it passed on", "its saved form"}[i], got, want)
		}
	}
	// A state in which a GC struct has beaten content is saved as one that was loaded from it.
	if got, want := opened.Diff(nil), s.Diff(nil); !slices.Equal(got, want) && !slices.Equal(got, loaded.Diff(nil)) {
		return fmt.Errorf("its saved form has the state %x, want %x", got, want)
	}
	return nil
}

// checkSet delivers a set in several orders, some with repeats, and shrinks one that fails.
func checkSet(t *testing.T, rng *rand.Rand, updates []*hostile.Update) {
	t.Helper()
	for round := range 6 {
		order := slices.Concat(updates, updates[:round%2*len(updates)])
		if deliver(t, order) != nil {
			for i := len(order) - 1; i >= 0; i-- {
				if fewer := slices.Delete(slices.Clone(order), i, i+1); deliver(t, fewer) != nil {
					order, i = fewer, len(fewer)
				}
			}
			for _, update := range order {
				t.Logf("%x", update.Bytes())
			}
			t.Fatal(deliver(t, order))
		}
		rng.Shuffle(len(updates), func(i, j int) { updates[i], updates[j] = updates[j], updates[i] })
	}
}

func TestAnySetOfUpdatesFollowsModel(t *testing.T) {
	clashes := uint64(0)
	for seed := *firstSeed; seed < *firstSeed+*sets; seed++ {
		rng := rand.New(rand.NewPCG(seed, 0))
		w := hostile.Writer{Rand: rng, Clients: []uint64{1, 2, 3, 4, 5}[:1+rng.IntN(5)], Clashes: seed%4 == 0}
		updates := make([]*hostile.Update, 2+rng.IntN(2+int(seed%24)))
		for i := range updates {
			updates[i] = w.Update()
		}
		checkSet(t, rng, updates)
		if newSetModel(updates).clash {
			clashes++
		}
	}
	if clashes == 0 || clashes > *sets/4 {
		t.Errorf("%d of %d sets have a clash", clashes, *sets)
	}
}

// One long list with arbitrary origins reaches the signposts, and the comparison through the index.
func TestAnyOriginsInOneListFollowModel(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+*sets/20; seed++ {
		rng := rand.New(rand.NewPCG(seed, 1))
		ids := []yrs.ID{hostile.None}
		clients, choices := 1+rng.Uint64N(200), 2+rng.IntN(60)
		clocks := map[uint64]uint32{}
		var updates []*hostile.Update
		for range 4 + rng.IntN(200) {
			client := 1 + rng.Uint64N(clients)
			u := hostile.Unit{ID: yrs.ID{Client: client, Clock: clocks[client]}, Place: hostile.Nowhere, Kind: yrs.KindString, Char: 'a'}
			u.Origin, u.Right = ids[rng.IntN(min(len(ids), choices))], ids[rng.IntN(min(len(ids), choices))]
			if u.Place == hostile.Nowhere {
				u.Root = "list"
			}
			clocks[client]++
			ids, updates = append(ids, u.ID), append(updates, &hostile.Update{Units: []hostile.Unit{u}})
		}
		checkSet(t, rng, updates)
	}
}

// A host tries each update. Whatever it takes back must leave no trace, and what
// it keeps must need no repair, since stock Yjs clients make none.
func TestTrialLeavesNoTrace(t *testing.T) {
	kept, refused := 0, 0
	for seed := *firstSeed; seed < *firstSeed+*sets/4; seed++ {
		w := hostile.Writer{Rand: rand.New(rand.NewPCG(seed, 2)), Clients: []uint64{1, 2, 3}}
		host, plain := yrs.NewStore(), yrs.NewStore()
		host.NewsOnly, plain.NewsOnly = true, true
		for range 30 {
			w = hostile.Writer{Rand: w.Rand, Clients: w.Clients}
			before := host.Diff(nil)
			var u yrs.Update
			var news yrs.News
			if err := cmp.Or(w.Learn(before), u.Decode(w.Update().Bytes())); err != nil {
				t.Fatal(err)
			}
			for _, keep := range []bool{false, true} {
				plan, err := host.Plan(&u)
				if err != nil {
					t.Fatal(err)
				}
				host.Inspect(plan, &news)
				if len(news.Missing) > 0 {
					break
				}
				if fault := host.Try(plan); keep && fault == nil {
					host.End()
					kept++
					if err := plain.Apply(&u); err != nil {
						t.Fatal(err)
					}
				} else {
					host.Rollback()
					refused++
				}
				host.Check(t)
				if !slices.Equal(host.Diff(nil), plain.Diff(nil)) || describe(host) != describe(plain) || host.Repaired() {
					t.Fatalf("seed %d: after %x, the host has\n%s\nwant\n%s", seed, before, describe(host), describe(plain))
				}
			}
		}
	}
	if kept == 0 || refused <= kept {
		t.Errorf("%d trials were kept, and %d taken back", kept, refused)
	}
}

// Whatever hostile updates have done, a local insert lands where it was put, on every replica.
func TestLocalEditsAmongHostileUnits(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+*sets/2; seed++ {
		rng := rand.New(rand.NewPCG(seed, 3))
		w := hostile.Writer{Rand: rng, Clients: []uint64{1, 3}}
		s, other := yrs.NewStore(), yrs.NewStore()
		root := s.Root("xmesh")
		var updates [][]byte
		for range 12 {
			updates = append(updates, w.Update().Bytes())
			if err := apply(s, updates[len(updates)-1]); err != nil {
				t.Fatal(err)
			}
			var left yrs.Ref
			for r := s.First(root); r != 0 && rng.IntN(4) > 0; r = s.Right(r) {
				left = r
			}
			s.Begin(2)
			made := s.Insert(root, left, yrs.KindAny, yrs.AppendAnyString(nil, "mine"), 1)
			s.End()
			updates = append(updates, s.EncodeChanges())
			if err := w.Learn(updates[len(updates)-1]); err != nil || s.Deleted(made) {
				t.Fatalf("seed %d: the insert is lost (%v)", seed, err)
			}
		}
		for _, i := range rng.Perm(len(updates)) {
			if err := apply(other, updates[i]); err != nil {
				t.Fatal(err)
			}
		}
		if describe(other) != describe(s) {
			t.Fatalf("seed %d: the editor has\n%s\nand another replica\n%s", seed, describe(s), describe(other))
		}
	}
}

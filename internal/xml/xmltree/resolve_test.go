package xmltree

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/xtxp/xtxp/internal/crdt/yrs"
	_ "github.com/xtxp/xtxp/internal/test/seeded"
)

var placementPattern = regexp.MustCompile(`^xtxp:at (0|[1-9]\d{0,15}) (0|[1-9]\d{0,9}) ([1-9]\d{0,15})$`)

// fromScratch computes the visible tree straight from the four rules, reading only the store.
func fromScratch(s *yrs.Store) string {
	type placement struct {
		id, target yrs.ID
		rank       uint64
		self, in   yrs.Branch
	}
	top, removed := s.Root(MainRoot), s.Root(RemovedRoot)
	live := func(b yrs.Branch) (kids []yrs.Branch) {
		for r := s.First(b); r != 0; r = s.Right(r) {
			if !s.Deleted(r) {
				kids = append(kids, s.BranchOf(r))
			}
		}
		return kids
	}
	isPlacement := func(b yrs.Branch) bool { return strings.HasPrefix(string(s.Name(b)), "xtxp:at") }
	ordinary := func(b yrs.Branch) bool { return string(s.Name(b)) == "g" }

	// Rule 1.
	parent, placeable := map[yrs.Branch]yrs.Branch{}, map[yrs.ID]yrs.Branch{}
	var placements []placement
	for todo := []yrs.Branch{top, removed}; len(todo) > 0; todo = todo[1:] {
		for _, b := range live(todo[0]) {
			parent[b], todo = todo[0], append(todo, b)
			m := placement{id: s.ID(s.ItemOf(b)), self: b, in: todo[0]}
			if tag := string(s.Name(b)); placementPattern.MatchString(tag) && (ordinary(m.in) || m.in == removed) {
				if _, err := fmt.Sscanf(tag, "xtxp:at %d %d %d", &m.target.Client, &m.target.Clock, &m.rank); err == nil {
					placements = append(placements, m)
				}
			} else if !isPlacement(b) && ordinary(m.in) {
				placeable[m.id] = b
			}
		}
	}
	// Rule 2.
	slices.SortFunc(placements, func(a, b placement) int {
		return cmp.Or(cmp.Compare(a.rank, b.rank), cmp.Compare(b.id.Client, a.id.Client), cmp.Compare(a.id.Clock, b.id.Clock))
	})
	// Rule 3.
	inside := func(b, ancestor yrs.Branch) bool {
		for b != 0 && b != ancestor {
			b = parent[b]
		}
		return b != 0
	}
	place, skipped := map[yrs.Branch]yrs.Branch{}, map[[2]uint64]bool{}
	for _, m := range placements {
		switch node, group := placeable[m.target], [2]uint64{m.id.Client, m.rank}; {
		case node == 0:
		case m.in != removed && (inside(m.in, node) || inside(m.in, removed) && !inside(node, removed)), m.in == removed && skipped[group]:
			skipped[group] = true
		default:
			place[node], parent[node] = m.self, m.in
		}
	}
	// Rule 4.
	shows := map[yrs.Branch]yrs.Branch{}
	for node, m := range place {
		shows[m] = node
	}
	var write func(yrs.Branch) string
	write = func(b yrs.Branch) (out string) {
		for _, kid := range live(b) {
			if !isPlacement(kid) && place[kid] == 0 {
				shows[kid] = kid
			}
			if node := shows[kid]; node != 0 {
				out += fmt.Sprint(s.ID(s.ItemOf(node)), "(", write(node), ")")
			}
		}
		return out
	}
	return write(top)
}

func (t *Tree) describe(b yrs.Branch) (out string) {
	for i := range t.NumChildren(b) {
		kid := t.Child(b, i)
		out += fmt.Sprint(t.Handle(kid).ID(), "(", t.describe(kid), ")")
	}
	return out
}

// checkAncestry compares the short cuts with a walk down from the top, and one up from each branch.
func (t *Tree) checkAncestry(rt *rapid.T) {
	visible := map[yrs.Branch]bool{}
	for b := t.top; b != 0; b = t.Next(b, t.top, true) {
		visible[b] = true
	}
	for b := t.top; int(b) < len(t.nodes); b++ {
		root := b
		for ; t.Parent(root) != 0; root = t.Parent(root) {
			if !t.Inside(b, t.Parent(root)) || t.Inside(t.Parent(root), b) {
				rt.Fatalf("branch %d is under %d, but Inside says otherwise", b, t.Parent(root))
			}
		}
		if t.rootOf(b) != root || t.Visible(b) != visible[b] {
			rt.Fatalf("branch %d has root %d and visibility %v, want %d and %v", b, t.rootOf(b), t.Visible(b), root, visible[b])
		}
	}
}

func apply(t *rapid.T, tree *Tree, update []byte) {
	var u yrs.Update
	if err := cmp.Or(u.Decode(update), tree.store.Apply(&u)); err != nil {
		t.Fatal(err)
	}
}

// scribble writes what no honest writer would: placements of any rank, for any ID, anywhere, and Yrs deletes.
func scribble(t *rapid.T, tree *Tree) {
	s := tree.store
	var branches []yrs.Branch
	for b := yrs.Branch(4); int(b) < len(tree.nodes); b++ {
		if tree.Kind(b) == Element || b%7 == 0 {
			branches = append(branches, b)
		}
	}
	draw := func(n int, label string) int { return rapid.IntRange(0, n-1).Draw(t, label) }
	parent := branches[draw(len(branches), "parent")]
	target := s.ID(s.ItemOf(branches[draw(len(branches), "target")]))
	tag := fmt.Sprintf("xtxp:at %d %d %d", target.Client, target.Clock, 1+draw(4, "rank"))
	switch draw(20, "kind") {
	case 10, 11, 12:
		tag = "g"
	case 13, 14, 15:
		parent = tree.removed
	case 16:
		tag = fmt.Sprintf("xtxp:at %d %d 2", 1+draw(3, "client"), draw(12, "clock"))
	case 17:
		tag = strings.Replace(tag, " ", " 0", 1)
	case 18:
		parent = tree.top
	case 19:
		s.Delete(s.ItemOf(yrs.Branch(len(tree.nodes) - 1 - draw(len(tree.nodes)-5, "victim"))))
		return
	}
	left := []yrs.Ref{0, s.First(parent), s.Last(parent)}[draw(3, "left")]
	s.InsertType(parent, left, yrs.TypeXMLElement, []byte(tag))
}

func TestResolverFollowsTheRules(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		first := New(yrs.NewStore(), MainRoot)
		first.store.BeginGenesis()
		b := first.Build(first.top, 0)
		for _, c := range "((())(()())()())" {
			if c == '(' {
				b.Element("g", nil)
			} else {
				b.close()
			}
		}
		first.SetLinked()
		first.store.End()
		updates := [][]byte{first.store.Diff(nil)}
		trees := []*Tree{New(yrs.NewStore(), MainRoot), New(yrs.NewStore(), MainRoot), New(yrs.NewStore(), MainRoot), New(yrs.NewStore(), MainRoot)}
		for _, tree := range trees {
			apply(t, tree, updates[0])
		}
		trees[1].growForest()
		trees[3].growForest()
		trees[2].era = math.MaxUint32 - 1
		compare := func(tree *Tree) {
			tree.Resolve()
			if got, want := tree.describe(tree.top), fromScratch(tree.store); got != want {
				t.Fatalf("resolved\n%s\nthe rules give\n%s", got, want)
			}
			tree.checkAncestry(t)
		}
		t.Repeat(map[string]func(*rapid.T){
			"write": func(t *rapid.T) {
				i := rapid.IntRange(0, 2).Draw(t, "writer")
				trees[i].store.Begin(uint64(i + 1))
				for range rapid.IntRange(1, 4).Draw(t, "items") {
					scribble(t, trees[i])
				}
				trees[i].store.End()
				if update := trees[i].store.EncodeChanges(); update != nil {
					updates = append(updates, update)
				}
			},
			"deliver": func(t *rapid.T) {
				tree := trees[rapid.IntRange(0, 3).Draw(t, "to")]
				for _, update := range rapid.SliceOfN(rapid.SampledFrom(updates), 1, 6).Draw(t, "updates") {
					apply(t, tree, update)
				}
				compare(tree)
			},
			"fail": func(t *rapid.T) {
				tree := trees[rapid.IntRange(0, 3).Draw(t, "on")]
				if err := tree.Begin(); err != nil {
					t.Fatal(err)
				}
				tree.store.Begin(9)
				if root := tree.Root(); tree.NumChildren(root) > 0 {
					b := tree.Build(root, 0)
					b.Element("g", nil)
					if _, err := tree.Move(tree.Child(root, 1), tree.NodeAt(b.First), 0); cmp.Or(err, tree.Remove(tree.NodeAt(b.First))) != nil {
						t.Fatal("an edit failed")
					}
					compare(tree)
				}
				tree.Abandon()
				tree.store.Rollback()
				tree.Resolve()
				compare(tree)
			},
		})
		for _, tree := range trees {
			for _, update := range rapid.Permutation(updates).Draw(t, "order") {
				apply(t, tree, update)
				compare(tree)
			}
			if got, want := tree.describe(tree.top), trees[0].describe(trees[0].top); got != want {
				t.Fatalf("replicas differ:\n%s\n%s", got, want)
			}
		}
	})
}

func FuzzParsePlacement(f *testing.F) {
	for _, tag := range []string{"xtxp:at 0 0 1", "xtxp:at 9007199254740991 4294967295 9007199254740991", "xtxp:at 9007199254740992 1 1",
		"xtxp:at 1 4294967296 1", "xtxp:at 1 1 0", "xtxp:at 01 1 1", "xtxp:at 1 1 1 ", "xtxp:at  1 1 1", "xtxp:at 1 1", "xtxp:at 1 1 +1"} {
		f.Add(tag)
	}
	f.Fuzz(func(t *testing.T, tag string) {
		var client, clock, wantRank uint64
		_, err := fmt.Sscanf(tag, "xtxp:at %d %d %d", &client, &clock, &wantRank)
		want := err == nil && placementPattern.MatchString(tag) && client < 1<<53 && clock < 1<<32 && wantRank < 1<<53
		if id, rank, ok := ParsePlacement([]byte(tag)); ok != want || ok && (id.Client != client || uint64(id.Clock) != clock || rank != wantRank) {
			t.Fatalf("%q: got %v %d %v", tag, id, rank, ok)
		}
	})
}

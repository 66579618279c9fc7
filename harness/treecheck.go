package harness

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"sync"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/crdt/yrs"
	"github.com/xtxp/xtxp/internal/xml/xmltree"
	"github.com/xtxp/xtxp/tree"
)

// A treeCheck works out the visible tree from a replica's Yrs items, by the
// four rules of the specification, and compares the engine's with it child by
// child. It shares nothing with the engine's resolver, and starts from the first
// placement every time. Between checks it keeps only what can never change about an
// item, so a check allocates nothing. The zero value is ready to use.
type treeCheck struct {
	engine     *xmltree.Tree
	store      *yrs.Store
	removed    yrs.Branch
	types      []sharedType // by branch
	placements []placement  // those that count, in the order of rule 2
	tags       map[string]placementTag
	stack      []yrs.Branch
}

type class uint8

const (
	hidden class = iota
	ordinary
	reserved
	text
)

type sharedType struct {
	class     class
	placeable bool
	item      yrs.Ref
	created   yrs.Branch // the parent in which it was created
	names     yrs.Branch // for a placement, its node once that has arrived
	// What the rules have made of it so far.
	parent, place yrs.Branch
}

type placementTag struct {
	node yrs.ID
	rank uint64 // zero if the tag is malformed
}

type placement struct {
	placementTag
	id     yrs.ID
	branch yrs.Branch
}

var (
	placementPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^xtxp:at (0|[1-9]\d*) (0|[1-9]\d*) ([1-9]\d*)$`)
	})
	reservedNames = []string{"comment", "cdata", "pi", "doctype", "xml-decl"}
)

func (c *treeCheck) check(d *doc.Doc) error {
	err := d.View(func(v *tree.View) error {
		c.learn(xmltree.Of(v))
		c.resolve()
		return c.compare()
	})
	if errors.Is(err, errcode.UnknownProfile) {
		return nil // there is no tree to check
	}
	return err
}

// learn notes the shared types that have arrived since the last check of this replica.
func (c *treeCheck) learn(engine *xmltree.Tree) {
	if c.engine != engine {
		c.engine = engine
		c.store = engine.Store()
		c.removed = c.store.Root("xtxp.removed")
		c.types = append(c.types[:0], sharedType{})
		c.placements = c.placements[:0]
	}
	s := c.store
	for b := yrs.Branch(len(c.types)); int(b) < engine.NumBranches(); b++ {
		t := sharedType{item: s.ItemOf(b)}
		if t.item != 0 {
			t.created = s.Parent(t.item)
			t.parent = t.created
			t.class = c.classify(b)
			_, keyed := s.Key(t.item)
			inElement := !keyed && c.types[t.created].class == ordinary
			t.placeable = inElement && t.class != hidden
			if t.class == hidden && s.Type(b) == yrs.TypeXMLElement && (inElement || !keyed && t.created == c.removed) {
				c.addPlacement(placement{c.parseTag(s.Name(b)), s.ID(t.item), b})
			}
		}
		c.types = append(c.types, t)
	}
}

func (c *treeCheck) classify(b yrs.Branch) class {
	kind, tag := c.store.Type(b), c.store.Name(b)
	switch local, ours := bytes.CutPrefix(tag, []byte("{https://xtxp.link/ns}")); {
	case kind == yrs.TypeXMLText:
		return text
	case kind != yrs.TypeXMLElement || bytes.HasPrefix(tag, []byte("xtxp:at")):
		return hidden
	case ours && slices.Contains(reservedNames, string(local)):
		return reserved
	}
	return ordinary
}

func (c *treeCheck) parseTag(tag []byte) placementTag {
	parsed, ok := c.tags[string(tag)]
	if ok {
		return parsed
	}
	if m := placementPattern().FindStringSubmatch(string(tag)); m != nil {
		client, err1 := strconv.ParseUint(m[1], 10, 53)
		clock, err2 := strconv.ParseUint(m[2], 10, 32)
		rank, err3 := strconv.ParseUint(m[3], 10, 53)
		if cmp.Or(err1, err2, err3) == nil {
			parsed = placementTag{yrs.ID{Client: client, Clock: uint32(clock)}, rank}
		}
	}
	if c.tags == nil {
		c.tags = map[string]placementTag{}
	}
	c.tags[string(tag)] = parsed
	return parsed
}

func (c *treeCheck) addPlacement(m placement) {
	if m.rank == 0 {
		return
	}
	at, _ := slices.BinarySearchFunc(c.placements, m, func(a, b placement) int {
		return cmp.Or(cmp.Compare(a.rank, b.rank), cmp.Compare(b.id.Client, a.id.Client), cmp.Compare(a.id.Clock, b.id.Clock))
	})
	c.placements = slices.Insert(c.placements, at, m)
}

// resolve applies rules 1 to 3.
func (c *treeCheck) resolve() {
	for i := range c.placements {
		m := &c.placements[i]
		own := &c.types[m.branch]
		if own.names == 0 {
			own.names = c.store.BranchOf(c.store.Find(m.node))
		}
		node := &c.types[own.names]
		node.parent, node.place = node.created, 0
	}
	var skipped *placement // the latest move that was
	for i := range c.placements {
		m := &c.placements[i]
		own := &c.types[m.branch]
		node := &c.types[own.names]
		switch {
		case !node.placeable || c.store.Deleted(node.item) || c.store.Deleted(own.item):
		case own.created == c.removed && skipped != nil && skipped.rank == m.rank && skipped.id.Client == m.id.Client:
		case own.created != c.removed && (c.inside(own.created, own.names) || c.inside(own.created, c.removed) && !c.inside(own.names, c.removed)):
			skipped = m
		default:
			node.parent, node.place = own.created, m.branch
		}
	}
}

func (c *treeCheck) inside(b, ancestor yrs.Branch) bool {
	for b != ancestor && b != 0 {
		b = c.types[b].parent
	}
	return b != 0
}

// compare applies rule 4 from the top down, and walks the engine's tree in step.
func (c *treeCheck) compare() error {
	s, engine := c.store, c.engine
	c.stack = append(c.stack[:0], engine.Top())
	for len(c.stack) > 0 {
		parent := c.stack[len(c.stack)-1]
		c.stack = c.stack[:len(c.stack)-1]
		got, index := engine.FirstChild(parent), 0
		for r := s.First(parent); r != 0; r = s.Right(r) {
			want := c.shownBy(r, parent)
			if want == 0 {
				continue
			}
			if engine.IsInline(got) {
				got = engine.NextSibling(got)
				index++
			}
			if got != want {
				return fmt.Errorf("child %d of %s is %s, want %s", index, c.describe(parent), c.describe(got), c.describe(want))
			}
			if claimed := engine.Parent(got); claimed != parent {
				return fmt.Errorf("%s is a child of %s, but has the parent %s", c.describe(got), c.describe(parent), c.describe(claimed))
			}
			if c.types[got].class != text {
				c.stack = append(c.stack, got)
			}
			got = engine.NextSibling(got)
			index++
		}
		if engine.IsInline(got) {
			got = engine.NextSibling(got)
			index++
		}
		if n := engine.NumChildren(parent); got != 0 || n != index {
			return fmt.Errorf("%s has %d children, want %d; the next is %s", c.describe(parent), n, index, c.describe(got))
		}
	}
	return nil
}

// shownBy returns the child that an item of parent's list shows, or zero.
func (c *treeCheck) shownBy(r yrs.Ref, parent yrs.Branch) yrs.Branch {
	b := c.store.BranchOf(r)
	switch t := &c.types[b]; {
	case t.names != 0 && c.types[t.names].place == b:
		return t.names
	case t.class == hidden || t.place != 0 || c.store.Deleted(r) || c.types[parent].class == reserved && t.class != text:
		return 0
	}
	return b
}

func (c *treeCheck) describe(b yrs.Branch) string {
	switch t := c.types[b]; {
	case b == 0:
		return "nothing"
	case t.item == 0:
		return fmt.Sprintf("the root %q", c.store.Name(b))
	case t.class == text:
		return fmt.Sprintf("the text %v", tree.ID(c.store.ID(t.item)))
	default:
		return fmt.Sprintf("<%s> %v", c.store.Name(b), tree.ID(c.store.ID(t.item)))
	}
}

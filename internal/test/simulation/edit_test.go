package simulation

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/crdt/yrs"
	"github.com/xtxp/xtxp/internal/net/transfer"
	"github.com/xtxp/xtxp/internal/test/hosttest"
	"github.com/xtxp/xtxp/session"
	"github.com/xtxp/xtxp/tree"
)

// A genesis is one import of the document.
type genesis struct {
	name   string // in an attribute of the root
	update []byte
}

// newGenesis returns a drawing whose clocks are as many as an earlier one's, or one node more.
func (w *world) newGenesis() *genesis {
	g := &genesis{name: fmt.Sprint(len(w.geneses))}
	shapes := []string{`<g><rect/></g>`, `<text>label</text>`, `<circle/>`, `<g/>`}
	w.random.Shuffle(len(shapes), func(i, j int) { shapes[i], shapes[j] = shapes[j], shapes[i] })
	xml := fmt.Sprintf(`<svg genesis="%s">%s%s</svg>`, g.name, strings.Join(shapes, ""), pick(w.random, "", "", "<path/>"))
	d, err := doc.Import(strings.NewReader(xml), doc.WithProfile(w.profile))
	w.must(err)
	g.update = d.State()
	w.geneses = append(w.geneses, g)
	return g
}

// An edit is one transaction of a user, and what is known of its fate.
type edit struct {
	name     string
	author   *user
	genesis  *genesis
	update   []byte
	clocks   yrs.Span
	byWriter bool

	refusable bool // a key of its author has been without write access since it was made
	restored  bool // a restore or a migration has taken it out of main

	// By session.
	admissible map[string]bool // it may be there
	durable    map[string]bool // it must be there: a host has acknowledged or relayed it
}

func (e *edit) String() string {
	return fmt.Sprintf("%s (%d:%d by %v)", e.name, e.clocks.Client, e.clocks.Start, e.author)
}

func (e *edit) in(sv doc.StateVector) bool { return sv[e.clocks.Client] >= e.clocks.End }

// edit changes u's replica, if it has one. Each edit adds a mark, so it has clocks to be known by.
func (w *world) edit(u *user) {
	random := split(w.random)
	w.observe(u)
	if u.genesis == nil || u.replica() == nil {
		return
	}
	e := &edit{name: fmt.Sprint("e", len(w.edits)), author: u, genesis: u.genesis, byWriter: u.level() == session.Write}
	e.admissible, e.durable = map[string]bool{u.session: e.byWriter}, map[string]bool{}
	e.refusable = slices.ContainsFunc(w.identities, func(id *identity) bool {
		return id.level < session.Write && slices.Contains(u.keys, id.public())
	})
	var mark string
	if w.large && oneIn(random, 6) {
		w.did("large edit", "the next edit is large")
		mark = strings.Repeat("x", transfer.Threshold)
	}
	var what string
	var err error
	e.update, err = u.replica().Update(func(tx *doc.Tx) (err error) {
		what, err = change(tx, random, e.name)
		return errors.Join(err, tx.SetAttr(tx.Root(), e.name, mark))
	})
	w.must(err)
	var decoded yrs.Update
	w.must(decoded.Decode(e.update))
	e.clocks = decoded.Spans()[0]
	w.edits, u.edits = append(w.edits, e), append(u.edits, e)
	w.note("%v %s", e, what)
}

// change makes one change of any kind, to nodes that anyone may have made.
func change(tx *doc.Tx, random *rand.Rand, name string) (what string, err error) {
	elements, texts := []tree.Element{tx.Root()}, []tree.Text{}
	for i := 0; i < len(elements); i++ {
		for child := range tx.Children(elements[i]) {
			if element, ok := child.Element(); ok {
				elements = append(elements, element)
			} else if text, ok := child.Text(); ok {
				texts = append(texts, text)
			}
		}
	}
	target, node, text := pick(random, elements...), pick(random, elements[1:]...), pick(random, texts...)
	switch kind := random.IntN(8); {
	case kind == 0 && !node.IsZero():
		return "removes a node", tx.Remove(node)
	case kind == 1 && !node.IsZero():
		_, err = tx.Move(node, target, 0)
		if errors.Is(err, errcode.Cycle) {
			return "only leaves its mark", nil
		}
		return "moves a node", err
	case kind == 2 && !text.IsZero():
		return "types", tx.InsertText(text, 0, name)
	case kind == 3 && !text.IsZero() && tx.Text(text) != "":
		return "deletes text", tx.DeleteText(text, 0, 1)
	case kind < 6:
		return "sets an attribute", tx.SetAttr(target, "fill", name)
	}
	_, err = tx.InsertXML(target, 0, "<text>"+name+"</text>")
	return "inserts a node", err
}

// observe notes what a host has acknowledged to u, or relayed to it, since the last look.
func (w *world) observe(u *user) {
	d := u.replica()
	if d == nil {
		return
	}
	if u.genesis == nil {
		name := hosttest.Get(d, "genesis")
		if i := slices.IndexFunc(w.geneses, func(g *genesis) bool { return g.name == name }); i >= 0 {
			u.genesis = w.geneses[i]
		}
	}
	sv := d.StateVector()
	for _, e := range w.edits {
		if e.author != u && !u.seen[e] && e.in(sv) {
			u.seen[e], e.durable[u.session] = true, true
		}
	}
	s := u.status()
	for ; s.acknowledges && u.acknowledged < len(u.edits)-s.unadmitted; u.acknowledged++ {
		u.edits[u.acknowledged].durable[u.session] = true
	}
}

func (w *world) observeAll() {
	for _, u := range w.users {
		w.observe(u)
	}
}

package harness

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/tree"
)

// A Demo is the record of three clients making conflicting edits to one file.
type Demo struct {
	Elements int            // in the file
	Start    string         // the document hash that the clients start from
	Props    string         // what had to be added for them to fight over, if anything
	Offline  []string       // a line for each edit, and for the hash that each client then has
	Kinds    []string       // of delivery order, as first tried
	Orders   map[string]int // how many of each kind led to Result
	Report   Report
	Outcome  []string // what became of the conflicts
	Result   *doc.Doc
}

// RunDemo imports an XML file, lets three clients edit the same parts of it
// while offline, and delivers their updates as [Converge] does. Without
// o.Orders it tries 1,000 orders, or fewer on a large file. o.Profile and o.Adaptor are ignored.
func RunDemo(file io.Reader, o Options) (*Demo, error) {
	start, err := doc.Import(file)
	if err != nil {
		return nil, err
	}
	genesis := start.State()
	st, err := newStage(new(native), doc.Linked, genesis, map[string]uint64{"Ana": 1, "Ben": 2, "Cy": 3}, 0)
	if err != nil {
		return nil, err
	}
	demo := &Demo{Orders: map[string]int{}}
	c := &cast{stage: st, demo: demo}
	if err := c.choose(); err != nil {
		return nil, err
	}
	if err := c.perform(); err != nil {
		return nil, err
	}
	if o.Orders == 0 {
		o.Orders = min(max(50_000_000/len(genesis), 10), 1000)
	}
	st.log.passed = demo.tally
	result, err := st.finish(o, &demo.Report)
	if err != nil {
		return nil, err
	}
	demo.Result = docOf(result)
	return demo, demo.Result.View(c.review)
}

// A cast holds the nodes that the clients fight over.
type cast struct {
	stage       *stage
	demo        *Demo
	left, right tree.Element // two groups, neither inside the other
	shape, junk tree.Element // two leaves
	text        tree.Text    // zero if the file has no words
	labels      map[tree.Element]string
}

// choose finds the cast in the file, after adding to it if it is too small.
func (c *cast) choose() error {
	ana := c.stage.peers[0]
	update, err := docOf(ana.replica).Update(func(tx *doc.Tx) error {
		c.demo.Elements = c.search(tx.View)
		if c.right.IsZero() || c.junk.IsZero() {
			c.demo.Props = `<g id="demo-1"><rect id="demo-2"/></g><g id="demo-3"><rect id="demo-4"/></g>`
			if _, err := tx.InsertXML(tx.Root(), tx.NumChildren(tx.Root()), c.demo.Props); err != nil {
				return err
			}
			c.search(tx.View)
		}
		c.labels = map[tree.Element]string{}
		for _, e := range []tree.Element{c.left, c.right, c.shape, c.junk} {
			c.labels[e] = label(tx.View, e)
		}
		return nil
	})
	if err != nil {
		return err
	}
	c.stage.record(ana.stream, update)
	c.demo.Start, err = docOf(ana.replica).Hash()
	return errors.Join(err, c.stage.syncAll())
}

// search fills the cast, and returns the number of elements. The groups are the
// last two that hold only leaves, since a drawing keeps its definitions first.
// In a drawing the cast is what can be seen: <g> elements and a label.
func (c *cast) search(v *tree.View) (elements int) {
	drawing := v.Name(v.Root()).Local == "svg"
	fits := func(n tree.Node, names ...string) bool {
		e, ok := n.Element()
		return ok && (!drawing || slices.Contains(names, v.Name(e).Local))
	}
	isGroup := func(e tree.Element) bool {
		for range v.Elements(e) {
			return true
		}
		return false
	}
	for n := range v.Descendants(v.Top()) {
		if t, ok := n.Text(); ok && fits(v.Parent(n), "text", "tspan") && strings.TrimSpace(v.Text(t)) != "" {
			c.text = t
		}
		e, ok := n.Element()
		if !ok {
			continue
		}
		elements++
		children := slices.Collect(v.Elements(e))
		if e != v.Root() && fits(n, "g") && len(children) > 0 && !slices.ContainsFunc(children, isGroup) {
			c.right, c.junk = c.left, c.shape
			c.left, c.shape = e, children[0]
		}
	}
	return elements
}

// label names an element by its id, or else by its path.
func label(v *tree.View, e tree.Element) string {
	if id, ok := v.Attr(e, "id"); ok {
		return fmt.Sprintf("<%s id=%q>", v.Name(e).Local, excerpt(id, 0, 24))
	}
	if path, _ := v.Path(e); len(path) > 0 {
		return fmt.Sprintf("<%s> at %s", v.Name(e).Local, excerpt(fmt.Sprint(path), 0, 24))
	}
	return "<" + v.Name(e).Local + ">"
}

// A demoEdit is one transaction, and how it is told.
type demoEdit struct {
	what   string
	change func(*doc.Tx) error // nil for an undo
}

func (c *cast) perform() error {
	move := func(e, parent tree.Element) demoEdit {
		return demoEdit{"moves " + c.labels[e] + " into " + c.labels[parent], func(tx *doc.Tx) error {
			_, err := tx.Move(e, parent, tx.NumChildren(parent))
			return err
		}}
	}
	set := func(name, value string) demoEdit {
		return demoEdit{fmt.Sprintf("sets %s=%q on %s", name, value, c.labels[c.shape]), func(tx *doc.Tx) error {
			return tx.SetAttr(c.shape, name, value)
		}}
	}
	sign := func(comment string) demoEdit {
		return demoEdit{"puts " + comment + " first in the root", func(tx *doc.Tx) error {
			_, err := tx.InsertXML(tx.Root(), 0, comment)
			return err
		}}
	}
	write := func(words string) demoEdit {
		if c.text.IsZero() {
			return demoEdit{}
		}
		return demoEdit{fmt.Sprintf("types %q at the end of a text", words), func(tx *doc.Tx) error {
			return tx.InsertText(c.text, tx.Len(c.text), words)
		}}
	}
	remove := demoEdit{"removes " + c.labels[c.junk], func(tx *doc.Tx) error { return tx.Remove(c.junk) }}

	ana, ben, cy := c.stage.peers[0], c.stage.peers[1], c.stage.peers[2]
	return errors.Join(
		c.offline(ana, move(c.shape, c.right), move(c.right, c.left), write(" by Ana"), sign("<!--Ana was here-->")),
		c.offline(ben, set("fill", "tomato"), move(c.left, c.right), write(" and Ben"), sign("<!--Ben was here-->")),
		c.offline(cy, set("fill", "gold"), set("stroke", "black"), remove, demoEdit{what: "undoes that"}),
	)
}

// offline makes one client's edits, apart from those that are zero.
func (c *cast) offline(a *actor, edits ...demoEdit) (err error) {
	who := a.name
	for _, e := range edits {
		var update []byte
		switch {
		case e.what == "":
			continue
		case e.change == nil:
			update, err = updateOf(a, request{Do: "undo"})
		default:
			update, err = docOf(a.replica).Update(e.change)
		}
		if err != nil {
			return err
		}
		c.stage.record(a.stream, update)
		c.demo.Offline = append(c.demo.Offline, fmt.Sprintf("%-4s %s (%d bytes)", who, e.what, len(update)))
		who = ""
	}
	hash, err := docOf(a.replica).Hash()
	c.demo.Offline = append(c.demo.Offline, fmt.Sprintf("     -> %.12s", hash))
	return err
}

func (d *Demo) tally(order Order) {
	if d.Orders[order.Kind] == 0 {
		d.Kinds = append(d.Kinds, order.Kind)
	}
	d.Orders[order.Kind]++
}

// review reads from the merged document how each conflict ended.
func (c *cast) review(v *tree.View) error {
	say := func(format string, args ...any) {
		c.demo.Outcome = append(c.demo.Outcome, fmt.Sprintf(format, args...))
	}
	place := func(e tree.Element) string {
		parent, ok := v.Parent(e).Element()
		switch {
		case !ok:
			return c.labels[e] + " is gone"
		case c.labels[parent] != "":
			return c.labels[e] + " is in " + c.labels[parent]
		}
		return c.labels[e] + " is in " + label(v, parent)
	}
	fill, _ := v.Attr(c.shape, "fill")
	stroke, _ := v.Attr(c.shape, "stroke")
	say("moved while restyled: %s, with fill=%q stroke=%q", place(c.shape), fill, stroke)
	say("moved into each other: %s; %s", place(c.left), place(c.right))
	say("removed and undone: %s", place(c.junk))
	if !c.text.IsZero() {
		text := v.Text(c.text)
		say(`typed at one spot: "%s"`, excerpt(text, len(text)-50, len(text)))
	}
	return nil
}

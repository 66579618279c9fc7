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
	Elements int          // in the file
	Start    string       // the document hash that the clients start from
	Props    string       // what had to be added for them to fight over, if anything
	Clients  []DemoClient // what each one did while offline
	Orders   []DemoOrders // how their updates were delivered
	Report   Report
	Outcome  []string // what became of the conflicts
	Result   *doc.Doc
}

// A DemoClient is one editor of a [Demo].
type DemoClient struct {
	Name  string
	Edits []DemoEdit
	Hash  string // of the client's own copy, before any exchange
}

// A DemoEdit is one transaction.
type DemoEdit struct {
	What  string
	Bytes int // the size of its update
}

// DemoOrders counts the delivery orders of one kind, by the document hash that they led to.
type DemoOrders struct {
	Kind   string
	Hashes map[string]int
}

// RunDemo imports an XML file, lets three clients edit the same parts of it
// while offline, and delivers their updates as [Converge] does. Without
// o.Orders it tries 1,000 orders, or fewer on a large file. o.Profile is ignored.
func RunDemo(file io.Reader, o Options) (*Demo, error) {
	start, err := doc.Import(file)
	if err != nil {
		return nil, err
	}
	genesis := start.State()
	st, err := newStage(doc.Linked, genesis, map[string]uint64{"Ana": 1, "Ben": 2, "Cy": 3})
	if err != nil {
		return nil, err
	}
	demo := &Demo{Clients: []DemoClient{{Name: "Ana"}, {Name: "Ben"}, {Name: "Cy"}}}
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
	st.log.each = c.tally
	demo.Result, err = st.finish(o, &demo.Report)
	if err != nil {
		return nil, err
	}
	return demo, errors.Join(c.err, demo.Result.View(c.review))
}

// A cast holds the nodes that the clients fight over.
type cast struct {
	stage       *stage
	demo        *Demo
	err         error        // the first failure
	left, right tree.Element // two groups, neither inside the other
	shape, junk tree.Element // two leaves
	text        tree.Text    // zero if the file has no words
	labels      map[tree.Element]string
}

// choose finds the cast in the file, after adding to it if it is too small.
func (c *cast) choose() error {
	ana := c.stage.peers[0]
	update, err := ana.doc.Update(func(tx *doc.Tx) error {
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
	c.demo.Start = c.hash(ana.doc)
	return c.stage.syncAll()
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

func (c *cast) hash(d *doc.Doc) string {
	hash, err := d.Hash()
	c.err = errors.Join(c.err, err)
	return hash
}

func (c *cast) note(client int, what string, update []byte, err error) {
	c.err = errors.Join(c.err, err)
	c.stage.record(c.stage.peers[client].stream, update)
	who := &c.demo.Clients[client]
	who.Edits = append(who.Edits, DemoEdit{what, len(update)})
}

func (c *cast) perform() error {
	const ana, ben, cy = 0, 1, 2
	edit := func(client int, what string, change func(*doc.Tx) error) {
		update, err := c.stage.peers[client].doc.Update(change)
		c.note(client, what, update, err)
	}
	move := func(client int, e, parent tree.Element) {
		edit(client, "moves "+c.labels[e]+" into "+c.labels[parent], func(tx *doc.Tx) error {
			_, err := tx.Move(e, parent, tx.NumChildren(parent))
			return err
		})
	}
	set := func(client int, name, value string) {
		edit(client, fmt.Sprintf("sets %s=%q on %s", name, value, c.labels[c.shape]), func(tx *doc.Tx) error {
			return tx.SetAttr(c.shape, name, value)
		})
	}
	sign := func(client int) {
		comment := "<!--" + c.demo.Clients[client].Name + " was here-->"
		edit(client, "puts "+comment+" first in the root", func(tx *doc.Tx) error {
			_, err := tx.InsertXML(tx.Root(), 0, comment)
			return err
		})
	}
	write := func(client int, words string) {
		if !c.text.IsZero() {
			edit(client, fmt.Sprintf("types %q at the end of a text", words), func(tx *doc.Tx) error {
				return tx.InsertText(c.text, tx.Len(c.text), words)
			})
		}
	}

	move(ana, c.shape, c.right)
	move(ana, c.right, c.left)
	write(ana, " by Ana")
	sign(ana)

	set(ben, "fill", "tomato")
	move(ben, c.left, c.right)
	write(ben, " and Ben")
	sign(ben)

	set(cy, "fill", "gold")
	set(cy, "stroke", "black")
	edit(cy, "removes "+c.labels[c.junk], func(tx *doc.Tx) error { return tx.Remove(c.junk) })
	update, err := c.stage.peers[cy].undo.Undo()
	c.note(cy, "undoes that", update, err)

	for i, a := range c.stage.peers {
		c.demo.Clients[i].Hash = c.hash(a.doc)
	}
	return c.err
}

func (c *cast) tally(order Order, d *doc.Doc) {
	at := slices.IndexFunc(c.demo.Orders, func(o DemoOrders) bool { return o.Kind == order.Kind })
	if at < 0 {
		at = len(c.demo.Orders)
		c.demo.Orders = append(c.demo.Orders, DemoOrders{order.Kind, map[string]int{}})
	}
	c.demo.Orders[at].Hashes[c.hash(d)]++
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

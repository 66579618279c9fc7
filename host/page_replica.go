package host

import (
	"fmt"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/tree"
)

// A pageReplica does the CRDT work for one page, which sees only node IDs and
// changes to the visible tree.
type pageReplica struct {
	doc     *doc.Doc
	undo    *doc.Undo
	changes []pageChange // that the page has yet to be sent
}

// A pageChange is the type Change of page/drawing.js.
type pageChange struct {
	Op      string  `json:"op"`
	ID      string  `json:"id"`
	Parent  string  `json:"parent,omitempty"`
	After   string  `json:"after,omitempty"`
	Kind    string  `json:"kind,omitempty"`
	Space   string  `json:"space,omitempty"`
	Name    string  `json:"name,omitempty"`
	Value   *string `json:"value,omitempty"`
	Offset  int     `json:"offset,omitempty"`
	Deleted int     `json:"deleted,omitempty"`
}

// A pageEdit is the type Edit of page/edits.js.
type pageEdit struct {
	Op      string `json:"op"`
	ID      string `json:"id"`
	Sibling string `json:"sibling"`
	Name    string `json:"name"`
	Value   string `json:"value"`
}

var pageKinds = map[tree.Kind]string{tree.KindElement: "element", tree.KindText: "text", tree.KindCDATA: "cdata"}

func newPageReplica(root string) *pageReplica {
	p := &pageReplica{doc: doc.New(doc.WithRoot(root))}
	p.undo = p.doc.NewUndo()
	p.doc.Subscribe(func(e doc.Event) {
		for _, c := range e.Changes {
			p.note(c)
		}
	})
	return p
}

func (p *pageReplica) note(c doc.Change) {
	out := pageChange{ID: pageID(c.Node), Space: c.Name.Space, Name: c.Name.Local}
	switch c.Kind {
	case doc.Inserted:
		out.Op, out.Kind, out.Parent, out.After = "insert", pageKinds[c.Node.Kind()], pageID(c.Parent), pageID(c.After)
	case doc.Moved:
		out.Op, out.Parent, out.After = "move", pageID(c.Parent), pageID(c.After)
	case doc.Removed:
		out.Op = "remove"
	case doc.AttrSet:
		out.Op, out.Value = "attr", new(c.Value)
	case doc.AttrRemoved:
		out.Op = "attr"
	case doc.TextEdited:
		out.Op, out.Value, out.Offset, out.Deleted = "text", new(c.Value), c.Offset, c.Deleted
	default:
		return
	}
	p.changes = append(p.changes, out)
}

// pageID is empty for no node, and for the parent of the top-level nodes.
func pageID(n tree.Node) string {
	if n.IsZero() || n.Kind() == tree.KindTop {
		return ""
	}
	return n.ID().String()
}

// edit makes one transaction of edits. copies maps the ID of each node that a
// move has replaced with a copy, as in the plain profile, to that of the copy.
func (p *pageReplica) edit(edits []pageEdit) (update []byte, copies map[string]string, err error) {
	copies = map[string]string{}
	update, err = p.doc.Update(func(tx *doc.Tx) error {
		for _, e := range edits {
			if err := e.apply(tx, copies); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, nil, err
	}
	return update, copies, nil
}

func (e pageEdit) apply(tx *doc.Tx, copies map[string]string) error {
	node, err := pageElement(tx, e.ID)
	if err != nil {
		return err
	}
	switch e.Op {
	case "set":
		return tx.SetAttr(node, e.Name, e.Value)
	case "remove":
		return tx.Remove(node)
	case "before", "after":
		sibling, err := pageElement(tx, e.Sibling)
		if err != nil {
			return err
		}
		parent, ok := tx.Parent(sibling).Element()
		if !ok || parent.Node != tx.Parent(node) {
			return errcode.NodeGone.Errorf("someone has moved the shape or its neighbour")
		}
		index := tx.Index(sibling)
		if e.Op == "after" {
			index++
		}
		moved, err := tx.Move(node, parent, index)
		if moved != node.Node {
			copies[e.ID] = pageID(moved)
		}
		return err
	}
	return errcode.InvalidOp.Errorf("unknown edit %.20q", e.Op)
}

func pageElement(tx *doc.Tx, text string) (tree.Element, error) {
	var id tree.ID
	if _, err := fmt.Sscanf(text, "%d:%d", &id.Client, &id.Clock); err != nil {
		return tree.Element{}, errcode.InvalidOp.Errorf("%.40q is no node ID", text)
	}
	node, _ := tx.Lookup(id)
	element, ok := node.Element()
	if !ok {
		return element, errcode.NodeGone.Errorf("someone has deleted the shape")
	}
	return element, nil
}

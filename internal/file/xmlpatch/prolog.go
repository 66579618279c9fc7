package xmlpatch

import (
	"cmp"
	"strconv"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/file/xmlfile"
	"github.com/xtxp/xtxp/internal/xml/xmlname"
	"github.com/xtxp/xtxp/tree"
)

// RFC 5261 cannot select the XML declaration or the DOCTYPE. These attributes
// of the patch's root element give their new text; an empty one removes.
const (
	declAttr    = "{" + xmlname.XTXP + "}declaration"
	doctypeAttr = "{" + xmlname.XTXP + "}doctype"
	// doctypeAtAttr counts the comments and instructions before the DOCTYPE.
	doctypeAtAttr = "{" + xmlname.XTXP + "}doctype-at"
)

func applyProlog(top, root *xmlfile.Node) error {
	if a := root.Attr(declAttr); a != nil {
		if err := setProlog(top, tree.KindDecl, a.Value, "<?xml "+a.Value+"?>", 0); err != nil {
			return err
		}
	}
	a := root.Attr(doctypeAttr)
	if a == nil {
		return nil
	}
	at, err := strconv.Atoi(cmp.Or(root.Value(doctypeAtAttr), "0"))
	if err != nil {
		return errcode.InvalidAttributeValue.Errorf("doctype-at is %.40q, not a number", root.Value(doctypeAtAttr))
	}
	return setProlog(top, tree.KindDoctype, a.Value, "<!DOCTYPE "+a.Value+">", at)
}

// setProlog puts markup after at comments and instructions, in place of the
// node of its kind.
func setProlog(top *xmlfile.Node, kind tree.Kind, text, markup string, at int) error {
	old := top.Child(kind)
	if old != nil {
		old.Remove()
	}
	if text == "" {
		return nil
	}
	parsed, err := xmlfile.Parse(markup + "<a/>")
	if err != nil {
		return errcode.InvalidXMLPrologOperation.Errorf("the new %v: %w", kind, err)
	}
	n := parsed.First
	if n.Kind != kind || n.Next != parsed.Last || n.Next.Kind != tree.KindElement {
		return errcode.InvalidXMLPrologOperation.Errorf("the new %v is more than one node", kind)
	}
	n.Remove()
	if old != nil {
		n.ID, n.HasID = old.ID, old.HasID
	}
	var prev *xmlfile.Node
	for c := top.First; c != nil && (c.Kind == tree.KindDecl || at > 0 && c.Kind != tree.KindElement); c = c.Next {
		prev = c
		if c.Kind != tree.KindDecl {
			at--
		}
	}
	top.InsertAfter(prev, n)
	return nil
}

// diffProlog returns the attributes that turn one prolog into another. stirred
// says whether operations add or remove nodes around the DOCTYPE.
func diffProlog(old, updated *xmlfile.Node, stirred bool) (attrs []xmlfile.Attr) {
	find := func(top *xmlfile.Node, kind tree.Kind) (text string, at int) {
		for c := range top.Children() {
			if c.Kind == kind {
				return c.Text, at
			} else if c.Kind != tree.KindDecl {
				at++
			}
		}
		return "", 0
	}
	add := func(name, value string) {
		attrs = append(attrs, xmlfile.Attr{Name: name, Prefix: "xtxp", Value: value})
	}
	was, _ := find(old, tree.KindDecl)
	if text, _ := find(updated, tree.KindDecl); text != was {
		add(declAttr, text)
	}
	was, wasAt := find(old, tree.KindDoctype)
	if text, at := find(updated, tree.KindDoctype); text != was || at != wasAt || stirred && text != "" {
		add(doctypeAttr, text)
		if at > 0 {
			add(doctypeAtAttr, strconv.Itoa(at))
		}
	}
	return attrs
}

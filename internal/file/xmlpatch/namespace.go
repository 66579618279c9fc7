package xmlpatch

import (
	"iter"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/file/xmlfile"
	"github.com/xtxp/xtxp/internal/xml/xmlname"
	"github.com/xtxp/xtxp/internal/xml/xmlread"
	"github.com/xtxp/xtxp/tree"
)

func checkBinding(prefix, uri string) error {
	if !xmlname.CanBind(prefix, uri) {
		return errcode.InvalidNamespaceURI.Errorf("the prefix %q cannot be bound to %.80q", prefix, uri)
	}
	return nil
}

func (t *target) addNamespace(n *xmlfile.Node, prefix, uri string) error {
	decl := xmlfile.Declaration(prefix, uri)
	if t.attr(n, decl.Name) != nil {
		return errcode.InvalidNamespacePrefix.Errorf("the element already declares the prefix %q", prefix)
	}
	t.addAttr(n, decl)
	return checkBinding(prefix, uri)
}

// declaration returns n's own declaration of a prefix.
func (t *target) declaration(n *xmlfile.Node, prefix string) (*xmlfile.Attr, error) {
	if decl := t.attr(n, "xmlns:"+prefix); decl != nil {
		return decl, nil
	}
	if t.inherited(n, prefix) != "" {
		return nil, errcode.InvalidNamespaceURI.Errorf("the prefix %q is declared on an ancestor, not on this element", prefix)
	}
	return nil, errcode.UnlocatedNode.Errorf("the prefix %q is not declared there", prefix)
}

// inherited returns what n's ancestors bind a prefix to.
func (t *target) inherited(n *xmlfile.Node, prefix string) string {
	name := "xmlns:" + prefix
	for p := n.Parent; p != nil; p = p.Parent {
		t.budget--
		if decl := t.chargedAttr(p, name); decl != nil {
			return decl.Value
		}
	}
	return ""
}

// inUse reports whether any name in the document has a prefix.
func (t *target) inUse(prefix string) bool {
	if t.uses == nil {
		t.uses = map[string]int{}
		t.countUses(t.top, 1)
	}
	return t.uses[prefix] > 0
}

// countUses counts the prefixes of a subtree that has come or, if by is -1, gone.
func (t *target) countUses(top *xmlfile.Node, by int) {
	if t.uses == nil {
		return
	}
	for n := range top.All() {
		t.countUse(n.Prefix, by)
		for i := range n.Attrs {
			t.countUse(n.Attrs[i].Prefix, by)
		}
	}
}

func (t *target) countUse(prefix string, by int) {
	if t.uses != nil && prefix != "" {
		t.uses[prefix] += by
	}
}

// users yields the names that rest on n's declaration of a prefix, each with its element.
func (t *target) users(n *xmlfile.Node, prefix, uri string) iter.Seq2[*xmlfile.Node, *string] {
	declaration := "xmlns:" + prefix
	uses := func(name, written string) bool {
		space, _ := xmlname.Split(name)
		return written == prefix && space == uri
	}
	return func(yield func(*xmlfile.Node, *string) bool) {
		for c := n; c != nil; {
			t.budget -= 1 + len(c.Attrs)
			if c != n && c.Attr(declaration) != nil {
				c = c.Skip(n)
				continue
			}
			if c.Kind == tree.KindElement && uses(c.Name, c.Prefix) && !yield(c, &c.Name) {
				return
			}
			for i := range c.Attrs {
				if a := &c.Attrs[i]; uses(a.Name, a.Prefix) && !yield(c, &a.Name) {
					return
				}
			}
			c = c.Following(n)
		}
	}
}

// renameCost is what a change of name counts as, in bytes, besides the name itself.
const renameCost = 16

// replaceNamespace moves every name that uses a declaration to another namespace.
func (t *target) replaceNamespace(n *xmlfile.Node, prefix, uri string) error {
	if n.HasID {
		return errcode.InvalidPatchDirective.Errorf("a replica cannot rename its nodes; replace the element instead")
	}
	decl, err := t.declaration(n, prefix)
	if err != nil || decl.Value == uri {
		return err
	}
	if err := checkBinding(prefix, uri); err != nil {
		return err
	}
	for e, name := range t.users(n, prefix, decl.Value) {
		_, local := xmlname.Split(*name)
		if err := t.names.Names(renameCost + len(uri) + len(local)); err != nil {
			return err
		}
		renamed := xmlname.Join(uri, local)
		if name == &e.Name && xmlread.KindOf(renamed) != xmlread.Element || name != &e.Name && t.attr(e, renamed) != nil {
			return errcode.InvalidNamespaceURI.Errorf("the name %s would be reserved or repeated", renamed)
		}
		t.rename(e, name, renamed)
	}
	decl.SetValue(uri)
	return nil
}

func (t *target) removeNamespace(n *xmlfile.Node, prefix string) error {
	if n.HasID && t.attr(n, "xmlns:"+prefix) == nil {
		return nil // a replica's declarations are not part of its tree
	}
	decl, err := t.declaration(n, prefix)
	if err != nil {
		return err
	}
	if t.inUse(prefix) && t.inherited(n, prefix) != decl.Value {
		for range t.users(n, prefix, decl.Value) {
			return errcode.InvalidNamespacePrefix.Errorf("the prefix %q is still in use", prefix)
		}
	}
	t.removeAttr(n, decl.Name)
	return nil
}

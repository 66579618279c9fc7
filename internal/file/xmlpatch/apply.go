// Package xmlpatch applies and writes XML Patch (RFC 5261).
package xmlpatch

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/file/treediff"
	"github.com/xtxp/xtxp/internal/file/xmlfile"
	"github.com/xtxp/xtxp/internal/xml/xmllimit"
	"github.com/xtxp/xtxp/internal/xml/xmlname"
	"github.com/xtxp/xtxp/tree"
)

// Parse parses a patch, with the error codes of RFC 5261.
func Parse(raw string) (*xmlfile.Node, error) {
	patch, err := xmlfile.Parse(raw)
	switch {
	case errors.Is(err, errcode.UnresolvedEntity):
		return nil, errcode.InvalidEntityDeclaration.Errorf("%w", err)
	case errors.Is(err, errcode.MalformedXML):
		return nil, errcode.InvalidDiffFormat.Errorf("%w", err)
	}
	return patch, err
}

// Apply runs a patch's operations on a document. After an error the document
// is part patched, and must be dropped. A node that is edited keeps its ID.
func Apply(top, patch *xmlfile.Node) error {
	root := patch.Child(tree.KindElement)
	namespace, _ := xmlname.Split(root.Name)
	a := applier{target: newTarget(top, top.Size()+patch.Size()), speller: treediff.NewSpeller(top)}
	root.Bind(&a.scope)
	count := 0
	for op := range root.Children() {
		if op.Textual() && !xmlfile.IsBlank(op.Text) {
			return errcode.InvalidDiffFormat.Errorf("there is text between operations: %.40q", strings.TrimSpace(op.Text))
		}
		if op.Kind != tree.KindElement {
			continue
		}
		count++
		a.budget += xmllimit.VisitsPerOperation
		if err := a.run(op, namespace); err != nil {
			return fmt.Errorf("operation %d (%s sel=%.200q): %w", count, xmlfile.Qualified(op.Name, ""), op.Value("sel"), err)
		}
	}
	a.closeGaps()
	return applyProlog(top, root)
}

type applier struct {
	target
	scope   xmlname.Scope // of the patch
	speller *xmlfile.Speller
}

// options lists each operation's attributes other than "sel".
var options = map[string][]string{"add": {"pos", "type"}, "replace": {}, "remove": {"ws"}}

func (a *applier) run(op *xmlfile.Node, namespace string) error {
	uri, name := xmlname.Split(op.Name)
	if uri != namespace || options[name] == nil {
		return errcode.InvalidPatchDirective.Errorf("expected add, replace or remove in the namespace of the patch's root element")
	}
	for _, at := range op.Attrs {
		if at.Prefix != "" || at.IsDeclaration() || at.Name == "sel" {
			continue
		}
		if !slices.Contains(options[name], at.Name) {
			return errcode.InvalidDiffFormat.Errorf("%s has no attribute %q", name, at.Name)
		}
		if at.Value == "" {
			return errcode.InvalidAttributeValue.Errorf("%q is empty", at.Name)
		}
	}
	if op.Attr("sel") == nil {
		return errcode.InvalidDiffFormat.Errorf(`the attribute "sel" is missing`)
	}
	defer a.scope.Truncate(a.scope.Len())
	op.Bind(&a.scope)
	sel, err := parseSelector(op.Value("sel"), &a.scope, &a.names)
	if err != nil {
		return err
	}
	n, err := a.locate(sel)
	if err != nil {
		return err
	}
	switch name {
	case "add":
		return a.add(op, sel, n)
	case "replace":
		return a.replace(op, sel, n)
	}
	return a.removeSelected(op, sel, n)
}

func (a *applier) add(op *xmlfile.Node, sel selector, n *xmlfile.Node) error {
	pos, kind := op.Value("pos"), op.Value("type")
	parent, prev := n, n.Last
	switch {
	case sel.attr != "" || sel.namespace != "":
		return errcode.InvalidAttributeValue.Errorf("add cannot select an attribute or a namespace; use type")
	case kind != "" && pos != "":
		return errcode.InvalidAttributeValue.Errorf("an attribute or a namespace has no position")
	case pos == "before":
		parent, prev = n.Parent, n.Prev
	case pos == "after":
		parent, prev = n.Parent, n
		for prev.Textual() && prev.Next.Textual() {
			prev = prev.Next
			a.budget--
		}
	case pos != "" && pos != "prepend":
		return errcode.InvalidAttributeValue.Errorf("pos is %.40q, not before, after or prepend", pos)
	case n.Kind != tree.KindElement:
		return errcode.InvalidNodeTypes.Errorf("only an element can have children or attributes")
	case kind != "":
		return a.addTyped(op, kind, n)
	case pos == "prepend":
		prev = nil
	}
	for c := range op.Children() {
		switch {
		case parent != a.top:
		case c.Blank():
			continue
		case c.Kind == tree.KindElement:
			return errcode.InvalidRootElementOperation.Errorf("the root element cannot have a sibling element")
		case c.Textual():
			return errcode.InvalidXMLPrologOperation.Errorf("there can be no text outside the root element")
		}
		added := c.Clone()
		a.insert(parent, prev, added)
		prev = added
	}
	return nil
}

// addTyped adds an attribute or a namespace declaration.
func (a *applier) addTyped(op *xmlfile.Node, kind string, n *xmlfile.Node) error {
	value, err := valueOf(op)
	if err != nil {
		return err
	}
	p := parser{rest: kind, scope: &a.scope, names: &a.names}
	if p.eat("namespace::") {
		prefix := p.ncname()
		if err := p.end(); err != nil {
			return err
		}
		return a.addNamespace(n, prefix, value)
	}
	p.expect("@")
	name, prefix := p.name(true)
	if err := p.end(); err != nil {
		return err
	}
	if a.attr(n, name) != nil {
		return errcode.InvalidAttributeValue.Errorf("the element already has %s", kind)
	}
	a.addAttr(n, xmlfile.Attr{Name: name, Prefix: prefix, Value: value})
	a.attrChanged(n, name)
	return nil
}

// valueOf returns the content of an operation on an attribute or a namespace.
func valueOf(op *xmlfile.Node) (string, error) {
	for c := range op.Children() {
		if c.Kind == tree.KindCDATA {
			return "", errcode.InvalidAttributeValue.Errorf("an attribute cannot hold a CDATA section")
		} else if c.Kind != tree.KindText {
			return "", errcode.InvalidNodeTypes.Errorf("an attribute or a namespace can hold only text")
		}
	}
	if op.First == nil {
		return "", nil
	}
	return op.First.Text, nil
}

func (a *applier) replace(op *xmlfile.Node, sel selector, n *xmlfile.Node) error {
	if sel.attr != "" || sel.namespace != "" {
		value, err := valueOf(op)
		if err != nil {
			return err
		}
		if sel.namespace != "" {
			return a.replaceNamespace(n, sel.namespace, value)
		}
		a.speller.Value(a.attr(n, sel.attr), value)
		a.attrChanged(n, sel.attr)
		return nil
	}
	content := slices.Collect(op.Children())
	old := textRun(n)
	if !n.Textual() {
		old = []*xmlfile.Node{n}
		content = slices.DeleteFunc(content, (*xmlfile.Node).Blank)
		if len(content) != 1 || content[0].Kind != n.Kind {
			return errcode.InvalidNodeTypes.Errorf("a node of kind %v can be replaced only by one node of that kind", n.Kind)
		}
	} else if len(textRun(op.First)) != len(content) {
		return errcode.InvalidNodeTypes.Errorf("text can be replaced only by text")
	}
	prev := old[len(old)-1]
	for i, c := range content {
		c = c.Clone()
		c.Lead, c.LaidOut = n.Lead, n.LaidOut
		if i == 0 && c.Kind == n.Kind && c.Kind != tree.KindElement && c.Name == n.Name {
			c.ID, c.HasID = n.ID, n.HasID
		}
		a.insert(n.Parent, prev, c)
		prev = c
	}
	for _, o := range old {
		a.remove(o)
	}
	return nil
}

func (a *applier) removeSelected(op *xmlfile.Node, sel selector, n *xmlfile.Node) error {
	ws := op.Value("ws")
	for c := range op.Children() {
		if !c.Blank() && c.Kind != tree.KindComment {
			return errcode.InvalidDiffFormat.Errorf("remove takes no content")
		}
	}
	switch {
	case ws != "" && ws != "before" && ws != "after" && ws != "both":
		return errcode.InvalidAttributeValue.Errorf("ws is %.40q, not before, after or both", ws)
	case ws != "" && (sel.attr != "" || sel.namespace != "" || n.Textual()):
		return errcode.InvalidWhitespaceDirective.Errorf("ws applies only to an element, a comment or a processing instruction")
	case sel.namespace != "":
		return a.removeNamespace(n, sel.namespace)
	case sel.attr != "":
		a.removeAttr(n, sel.attr)
		return nil
	case n.Parent == a.top && n.Kind == tree.KindElement:
		return errcode.InvalidRootElementOperation.Errorf("the root element cannot be removed")
	}
	doomed := textRun(n)
	if !n.Textual() {
		doomed = []*xmlfile.Node{n}
	}
	start := n
	for ws != "" && start.Prev.Textual() {
		start = start.Prev
	}
	for _, side := range [...]struct {
		name  string
		first *xmlfile.Node
	}{{"before", start}, {"after", n.Next}} {
		if ws != side.name && ws != "both" {
			continue
		}
		space := textRun(side.first)
		if len(space) == 0 || slices.ContainsFunc(space, func(s *xmlfile.Node) bool { return !xmlfile.IsBlank(s.Text) }) {
			return errcode.InvalidWhitespaceDirective.Errorf("there is no node of white space %s the selected one", side.name)
		}
		doomed = append(doomed, space...)
	}
	for _, d := range doomed {
		a.remove(d)
	}
	return nil
}

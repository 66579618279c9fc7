package xmltree

import (
	"fmt"
	"strings"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/crdt/yrs"
)

// Describe says in a few words what a type reads as.
func Describe(shape yrs.Type) string {
	switch shape {
	case yrs.TypeMap, yrs.TypeXMLHook:
		return "a map"
	case yrs.TypeArray:
		return "an array"
	case yrs.TypeText, yrs.TypeXMLText:
		return "a text"
	case yrs.TypeXMLElement:
		return "an XML element"
	case yrs.TypeXMLFragment:
		return "an XML fragment"
	case yrs.TypeWeakLink:
		return "a weak link"
	}
	return "an emptied list"
}

// CheckShape fails unless a type can be used as a Map, an Array, a Text or an XmlFragment.
func (t *Tree) CheckShape(b yrs.Branch, as yrs.Type) error {
	s := t.store
	shape := s.Shape(b)
	switch {
	case b == t.main && as == yrs.TypeXMLFragment:
		return nil
	case b == t.main:
		shape = yrs.TypeXMLFragment
	case b == 0 || s.Suits(b, as):
		return nil
	}
	if s.ItemOf(b) == 0 {
		return errcode.WrongKind.Errorf("the root %q is %s, not %s", s.Name(b), Describe(shape), Describe(as))
	}
	return errcode.WrongKind.Errorf("the type %d:%d is %s, not %s", s.BranchID(b).Client, s.BranchID(b).Clock, Describe(shape), Describe(as))
}

// namedRoots is how many roots an error lists.
const namedRoots = 20

// NoRoot returns the error for a document that has no root element.
func (t *Tree) NoRoot() error {
	s := t.store
	name, others := string(s.Name(t.top)), s.Roots()
	if s.First(t.top) != 0 || len(others) == 0 {
		return errcode.NoRoot.Errorf("the root fragment %q has no element", name)
	}
	listed := others[:min(len(others), namedRoots)]
	for i, other := range listed {
		if shape := s.Shape(s.FindRoot(other)); shape != yrs.TypeXMLFragment && !s.Private(s.FindRoot(other)) && other != MainRoot {
			listed[i] += " (" + Describe(shape) + ")"
		}
	}
	if more := len(others) - namedRoots; more > 0 {
		listed = append(listed, fmt.Sprintf("and %d more", more))
	}
	return errcode.NoRoot.Errorf("the document has no root fragment %q; its roots are: %s", name, strings.Join(listed, ", "))
}

// CheckTop fails if the root fragment is of another type, or is absent while other roots hold content.
func (t *Tree) CheckTop() error {
	s := t.store
	if err := t.CheckShape(t.top, yrs.TypeXMLFragment); err != nil {
		return err
	}
	if s.First(t.top) == 0 && len(s.Roots()) > 0 {
		return t.NoRoot()
	}
	return nil
}

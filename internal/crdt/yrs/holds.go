package yrs

// Holds is a set of the sorts of content that a list has held, deleted since or not.
type Holds uint8

// The sorts.
const (
	HoldsText     Holds = 1 << iota // characters, embeds and marks
	HoldsMarks                      // formatting
	HoldsValues                     // what only an array holds
	HoldsTypes                      // shared types but these two:
	HoldsElements                   // XmlElements
	HoldsXMLTexts                   // XmlTexts
)

var contentSorts = [...]Holds{
	KindString: HoldsText, KindEmbed: HoldsText, KindFormat: HoldsText | HoldsMarks,
	KindJSON: HoldsValues, KindBinary: HoldsValues, KindAny: HoldsValues, KindDoc: HoldsValues,
}

var typeSorts = [...]Holds{
	TypeArray: HoldsTypes, TypeMap: HoldsTypes, TypeText: HoldsTypes, TypeXMLFragment: HoldsTypes, TypeXMLHook: HoldsTypes,
	TypeWeakLink: HoldsTypes, TypeXMLElement: HoldsElements, TypeXMLText: HoldsXMLTexts,
}

// Holds returns what a branch's list has held, and could show.
func (s *Store) Holds(b Branch) Holds { return s.branch(b).holds }

// Formatted reports whether a branch's list has ever held a formatting mark.
func (s *Store) Formatted(b Branch) bool { return s.Holds(b)&HoldsMarks != 0 }

// Hold notes that a list holds some sorts of content, or is being written as a type that does.
func (s *Store) Hold(b Branch, sorts Holds) {
	br := s.branch(b)
	if br.holds&sorts != sorts {
		s.local.record(change{op: opHold, data: uint32(b), size: uint32(br.holds)})
		s.setHolds(br, br.holds|sorts)
	}
}

func (s *Store) setHolds(br *branch, holds Holds) {
	if br.typ == TypeXMLElement {
		s.inlined += int(holds&HoldsText) - int(br.holds&HoldsText)
	}
	br.holds = holds
}

// Inlined reports whether an XmlElement has held characters of its own, as they do in Yjs 14.
func (s *Store) Inlined() bool { return s.inlined > 0 }

// Untyped reports whether only its content tells what a branch is. The wire does
// not give the type of a root, and Yjs 14 writes all but elements as XmlFragments.
func (s *Store) Untyped(b Branch) bool { return s.Type(b) == TypeRoot || s.Type(b) == TypeXMLFragment }

// Shape returns the type as which a branch reads. An untyped one that has nothing to tell by keeps its own.
func (s *Store) Shape(b Branch) Type {
	br := s.branch(b)
	xml := br.holds&(HoldsElements|HoldsXMLTexts) != 0
	switch {
	case !s.Untyped(b):
		return br.typ
	case br.holds&HoldsText != 0 && !xml:
		return TypeText
	case br.holds&HoldsText == 0 && br.holds&(HoldsValues|HoldsTypes) != 0:
		return TypeArray
	case xml:
		return TypeXMLFragment
	case br.first == 0 && br.entries > 0:
		return TypeMap
	}
	return br.typ
}

// Suits reports whether a branch can be used as a Map, an Array, a Text or an XmlFragment.
func (s *Store) Suits(b Branch, as Type) bool {
	br, shape := s.branch(b), s.Shape(b)
	switch {
	case !s.Untyped(b):
		return shape == as || as == TypeText && shape == TypeXMLText || as == TypeMap && shape == TypeXMLHook
	case br.holds == 0 && shape != TypeMap:
		return as != TypeMap || br.first == 0
	case as == TypeText && shape == TypeXMLFragment: // Lexical's root is a text of embedded texts
		return br.holds&(HoldsText|HoldsXMLTexts) != 0
	}
	return shape == as
}

// MayBe reports whether an untyped branch could be an Array or a Text though it does
// not look like one: its list has held nothing but shared types, as either may.
func (s *Store) MayBe(b Branch, as Type) bool {
	holds := s.Holds(b)
	return (as == TypeArray || as == TypeText) && holds != 0 && holds&(HoldsText|HoldsValues) == 0 && !s.Restricted(b)
}

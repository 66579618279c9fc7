package xmlread

import (
	"slices"

	"github.com/xtxp/xtxp/internal/xml/xmlname"
)

// A Kind is a class of node.
type Kind uint8

// The kinds. A document stores those from Comment on as reserved elements.
const (
	None Kind = iota // no node: as a token, the end of an element
	Top              // the parent of the top-level nodes, which is no token
	Element
	Text
	Comment
	CDATA
	PI
	Doctype
	Decl
)

const reservedSpace = "{" + xmlname.XTXP + "}"

// ReservedTags has the expanded name of each kind of reserved element.
var ReservedTags = [...]string{
	Comment: reservedSpace + "comment",
	CDATA:   reservedSpace + "cdata",
	PI:      reservedSpace + "pi",
	Doctype: reservedSpace + "doctype",
	Decl:    reservedSpace + "xml-decl",
}

// KindOf returns the kind of node that an element with an expanded name stands for.
func KindOf[T string | []byte](tag T) Kind {
	if len(tag) > len(reservedSpace) && string(tag[:len(reservedSpace)]) == reservedSpace {
		for kind := Comment; kind <= Decl; kind++ {
			if string(tag) == ReservedTags[kind] {
				return kind
			}
		}
	}
	return Element
}

// A Sink receives tokens in document order. It may keep their strings, but not
// a token or its slices. After an error it has seen only part of the input.
type Sink func(*Token)

// A Token is an element's start or end, or a whole node of another kind.
type Token struct {
	Kind Kind
	// Name is an element's expanded name, or an instruction's target.
	Name, Prefix string
	// Text is the content of any other node; of an XML declaration, as [FormatDecl] gives it with no encoding.
	Text string
	// Attrs are in source order, before those that a DOCTYPE supplies. An XML
	// declaration has its version, then standalone if it gives that.
	Attrs []Attr
	// Spelling is pairs of strings: "xmlns" or "xmlns:p" and a URI for each
	// declaration, then an attribute's name ("" for the element) and its prefix
	// wherever that is not the usual one.
	Spelling []string

	// From and To are where it stands in the text that was parsed. The end of an
	// empty-element tag takes no room.
	From, To int
	// InEntity says that an entity that holds markup brought it. From and To are
	// then those of the outermost reference.
	InEntity bool
}

// An Attr is an attribute under its expanded name, or a namespace declaration
// named "xmlns" or "xmlns:p".
type Attr struct {
	Name, Prefix, Value string
	Declares            bool
	// Lead is the white space before it, and Source how it is written from the
	// end of its name. One that a DOCTYPE supplies has neither.
	Lead, Source string
}

// A Fragment keeps tokens for later.
type Fragment struct {
	Tokens []Token
	// Outermost has the kind of each node that is in no other.
	Outermost []Kind
	depth     int
}

// Add is the [Sink] that keeps a token.
func (f *Fragment) Add(t *Token) {
	if f.depth == 0 {
		f.Outermost = append(f.Outermost, t.Kind)
	}
	switch t.Kind {
	case Element:
		f.depth++
	case None:
		f.depth--
	}
	kept := *t
	kept.Attrs, kept.Spelling = slices.Clone(t.Attrs), slices.Clone(t.Spelling)
	f.Tokens = append(f.Tokens, kept)
}

package errcode

import "fmt"

// Failures of reading XML.
const (
	// MalformedXML: the input is not well-formed XML with namespaces.
	MalformedXML Code = "malformed_xml"
	// UnresolvedEntity: the content uses an entity that is undefined or external.
	UnresolvedEntity Code = "unresolved_entity"
	// UnknownEncoding: the XML declaration names an encoding that cannot be read.
	UnknownEncoding Code = "unknown_encoding"
)

// An XMLError is a failure at a known place in XML text. For a fault inside an
// entity's value, the place is the reference that brought the value in.
type XMLError struct {
	Line   int   // from 1
	Column int   // from 1, in characters
	Err    error // wraps a [Code]
}

func (e *XMLError) Error() string {
	return fmt.Sprintf("line %d, column %d: %v", e.Line, e.Column, e.Err)
}

// Unwrap returns e.Err.
func (e *XMLError) Unwrap() error { return e.Err }

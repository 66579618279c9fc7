package ops

import (
	"fmt"
	"io"

	"github.com/xtxp/xtxp/internal/treediff"
	"github.com/xtxp/xtxp/internal/treemerge"
	"github.com/xtxp/xtxp/internal/xmlfile"
	"github.com/xtxp/xtxp/internal/xmlpatch"
)

// read parses one input. An error names it: by its Name method if it has one,
// as files do, and otherwise by its role.
func read(r io.Reader, role string, parse func(io.Reader) (*xmlfile.Node, error)) (*xmlfile.Node, error) {
	n, err := parse(r)
	if err == nil {
		return n, nil
	}
	if named, ok := r.(interface{ Name() string }); ok {
		role = named.Name()
	}
	return nil, fmt.Errorf("%s: %w", role, err)
}

// Diff writes the XML Patch (RFC 5261) that turns one XML file into another.
// The format has no move, so a node that moved is removed and added.
func Diff(w io.Writer, old, updated io.Reader) error {
	a, err := read(old, "old file", xmlfile.Read)
	if err != nil {
		return err
	}
	b, err := read(updated, "new file", xmlfile.Read)
	if err != nil {
		return err
	}
	return xmlfile.Write(w, xmlpatch.Diff(a, b))
}

// Patch writes an XML file with an XML Patch applied. If any operation fails
// it writes nothing.
func Patch(w io.Writer, file, patch io.Reader) error {
	top, err := read(file, "file", xmlfile.Read)
	if err != nil {
		return err
	}
	p, err := read(patch, "patch", xmlpatch.Read)
	if err != nil {
		return err
	}
	if err := xmlpatch.Apply(top, p); err != nil {
		return err
	}
	return xmlfile.Write(w, top)
}

// A Conflict is a place where the two sides of a merge disagree.
type Conflict struct {
	// Kind is "attribute", "text", "name", "move", "removal", "replacement" or "duplicate id".
	Kind string
	// Path says where it is in the result, such as //rect[@id="a"]/@fill.
	Path string
	// Ours and Theirs are each side's value, XML or, for a move, place.
	// One is empty if that side removed the node or attribute.
	Ours, Theirs string

	line string
}

// String returns the conflict as one line.
func (c Conflict) String() string { return c.line }

// Merge writes base with the changes of both ours and theirs, and returns the
// conflicts in document order. The result is well-formed in any case: it has
// our value or place where both changed one, and it keeps what one side
// removed and the other changed. If an input is faulty it writes nothing.
func Merge(w io.Writer, base, ours, theirs io.Reader) ([]Conflict, error) {
	original, err := read(base, "base", xmlfile.Read)
	if err != nil {
		return nil, err
	}
	var sides [2]treemerge.Side
	for i, r := range [...]io.Reader{ours, theirs} {
		top, err := read(r, [...]string{"ours", "theirs"}[i], xmlfile.Read)
		if err != nil {
			return nil, err
		}
		sides[i] = treemerge.Side{Tree: top, Matching: treediff.Match(original, top)}
	}
	result := treemerge.Merge(original, sides[0], sides[1])
	var conflicts []Conflict
	for _, c := range result.Conflicts {
		conflicts = append(conflicts, Conflict{string(c.Kind), c.Path, c.Values[0], c.Values[1], c.Describe("ours", "theirs")})
	}
	return conflicts, xmlfile.Write(w, result.Tree)
}

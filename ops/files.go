package ops

import (
	"bufio"
	"errors"
	"fmt"
	"io"

	"github.com/xtxp/xtxp/internal/treediff"
	"github.com/xtxp/xtxp/internal/treemerge"
	"github.com/xtxp/xtxp/internal/xmlfile"
	"github.com/xtxp/xtxp/internal/xmlpatch"
)

// read parses one input. An error names it: by its Name method if it has one,
// as files do, and otherwise by its role.
func read[T any](r io.Reader, role string, parse func(io.Reader) (T, error)) (T, error) {
	n, err := parse(r)
	if err == nil {
		return n, nil
	}
	if named, ok := r.(interface{ Name() string }); ok {
		role = named.Name()
	}
	return n, fmt.Errorf("%s: %w", role, err)
}

// A document is an input whose format the output may take.
type document struct {
	top    *xmlfile.Node
	format xmlfile.Format
}

func readDocument(r io.Reader) (d document, err error) {
	d.top, d.format, err = xmlfile.ReadFormatted(r)
	return d, err
}

// readBase returns the zero document for empty input.
func readBase(r io.Reader) (document, error) {
	buffered := bufio.NewReader(r)
	if _, err := buffered.Peek(1); errors.Is(err, io.EOF) {
		return document{}, nil
	} else if err != nil {
		return document{}, err
	}
	return readDocument(buffered)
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

// Patch writes an XML file with an XML Patch applied, in the file's encoding
// and with its line ends. If any operation fails it writes nothing.
func Patch(w io.Writer, file, patch io.Reader) error {
	d, err := read(file, "file", readDocument)
	if err != nil {
		return err
	}
	p, err := read(patch, "patch", xmlpatch.Read)
	if err != nil {
		return err
	}
	if err := xmlpatch.Apply(d.top, p); err != nil {
		return err
	}
	return d.format.Write(w, d.top)
}

// A Conflict is a place where the two sides of a merge disagree.
type Conflict struct {
	// Kind is "attribute", "text", "name", "move", "removal", "replacement",
	// "duplicate id" or "creation".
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
//
// An empty base, which git passes when both branches created the file, stands
// for what the two have in common. The result has our encoding and line ends,
// or theirs if only they changed them.
func Merge(w io.Writer, base, ours, theirs io.Reader) ([]Conflict, error) {
	original, err := read(base, "base", readBase)
	if err != nil {
		return nil, err
	}
	var sides [2]document
	for i, r := range [...]io.Reader{ours, theirs} {
		if sides[i], err = read(r, [...]string{"ours", "theirs"}[i], readDocument); err != nil {
			return nil, err
		}
	}
	var result *treemerge.Result
	format := sides[0].format
	if original.top == nil {
		result = treemerge.Unrelated(sides[0].top, sides[1].top)
	} else {
		side := func(top *xmlfile.Node) treemerge.Side {
			return treemerge.Side{Tree: top, Matching: treediff.Match(original.top, top)}
		}
		result = treemerge.Merge(original.top, side(sides[0].top), side(sides[1].top))
		if format == original.format {
			format = sides[1].format
		}
	}
	var conflicts []Conflict
	for _, c := range result.Conflicts {
		conflicts = append(conflicts, Conflict{string(c.Kind), c.Path, c.Values[0], c.Values[1], c.Describe("ours", "theirs")})
	}
	return conflicts, format.Write(w, result.Tree)
}

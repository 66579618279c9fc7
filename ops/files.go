package ops

import (
	"io"

	"github.com/xtxp/xtxp/internal/file/treemerge"
	"github.com/xtxp/xtxp/internal/file/xmlfile"
	"github.com/xtxp/xtxp/internal/file/xmlpatch"
)

// Diff writes the XML Patch (RFC 5261) that turns one XML file into another.
// The format has no move, so a node that moved is removed and added.
func Diff(w io.Writer, old, updated io.Reader) error {
	in, err := read(input{old, "old file", xmlfile.Parse}, input{updated, "new file", xmlfile.Parse})
	if err != nil {
		return err
	}
	return xmlfile.Write(w, xmlpatch.Diff(in[0], in[1]))
}

// Patch writes an XML file with an XML Patch applied, in the file's encoding
// and with its line ends. If any operation fails it writes nothing.
func Patch(w io.Writer, file, patch io.Reader) error {
	var format xmlfile.Format
	in, err := read(input{file, "file", format.Parse}, input{patch, "patch", xmlpatch.Parse})
	if err != nil {
		return err
	}
	if err := xmlpatch.Apply(in[0], in[1]); err != nil {
		return err
	}
	return format.Write(w, in[0])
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
	var baseFormat, format, theirFormat xmlfile.Format
	parseBase := func(raw string) (*xmlfile.Node, error) {
		if raw == "" {
			return nil, nil
		}
		return baseFormat.Parse(raw)
	}
	in, err := read(input{base, "base", parseBase}, input{ours, "ours", format.Parse}, input{theirs, "theirs", theirFormat.Parse})
	if err != nil {
		return nil, err
	}
	if in[0] != nil && format == baseFormat {
		format = theirFormat
	}
	result := treemerge.Files(in[0], in[1], in[2])
	var conflicts []Conflict
	for _, c := range result.Conflicts {
		conflicts = append(conflicts, Conflict{string(c.Kind), c.Path, c.Values[0], c.Values[1], c.Describe("ours", "theirs")})
	}
	return conflicts, format.Write(w, result.Tree)
}

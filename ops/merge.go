package ops

import (
	"io"

	"github.com/xtxp/xtxp/internal/file/treemerge"
	"github.com/xtxp/xtxp/internal/file/xmlfile"
)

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
	if in[0] != nil {
		format = xmlfile.MergeFormats(baseFormat, format, theirFormat)
	}
	result := treemerge.Files(in[0], in[1], in[2])
	var conflicts []Conflict
	for _, c := range result.Conflicts {
		conflicts = append(conflicts, Conflict{string(c.Kind), c.Path, c.Values[0], c.Values[1], c.Describe("ours", "theirs")})
	}
	return conflicts, format.Write(w, result.Tree)
}

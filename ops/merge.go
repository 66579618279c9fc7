package ops

import (
	"cmp"
	"errors"
	"io"
	"slices"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/file/linemerge"
	"github.com/xtxp/xtxp/internal/file/treemerge"
	"github.com/xtxp/xtxp/internal/file/xmlfile"
)

// A Conflict is a place where the two sides of a merge disagree.
type Conflict struct {
	// Kind is "attribute", "text", "name", "move", "removal", "replacement",
	// "identity", "table", "duplicate", "duplicate id", "creation" or "unresolved";
	// or, if an input is not XML, "lines" or "binary".
	Kind string
	// Path says where it is in the result, such as //rect[@id="a"]/@fill or "line 7".
	Path string
	// Ours and Theirs are each side's value, XML or, for a move, place.
	// One is empty if that side removed the node or attribute.
	Ours, Theirs string

	line string
}

// String returns the conflict as one line.
func (c Conflict) String() string { return c.line }

// Merge writes base with the changes of both ours and theirs, and returns the
// conflicts in document order. Where git's line merge is clean and sound, the
// result is the same bytes.
//
// The result is well-formed even if there are conflicts. It has our value or
// place where both changed one, and keeps what one side removed and the other
// changed. A comment before each such node holds both versions, between git's markers.
//
// If an input is not well-formed XML, the result is git's line merge. An empty
// base, which git passes when both branches created the file, stands for what
// the two have in common. After an error nothing is written.
func Merge(w io.Writer, base, ours, theirs io.Reader) ([]Conflict, error) {
	return Merger{}.Merge(w, base, ours, theirs)
}

// A Merger is [Merge] with settings.
type Merger struct {
	// MarkerSize is git's conflict-marker-size, up to 1024. Zero means 7.
	MarkerSize int
}

const maxMarkerSize = 1024

// Merge is [Merge] with m's settings.
func (m Merger) Merge(w io.Writer, base, ours, theirs io.Reader) ([]Conflict, error) {
	if m.MarkerSize < 0 || m.MarkerSize > maxMarkerSize {
		return nil, errcode.OutOfRange.Errorf("the marker size %d is not from 1 to %d", m.MarkerSize, maxMarkerSize)
	}
	j := mergeJob{markerSize: cmp.Or(m.MarkerSize, linemerge.MarkerSize)}
	_, err := read(input{base, "base", j.base.parse}, input{ours, "ours", j.ours.parse}, input{theirs, "theirs", j.theirs.parse})
	if err != nil {
		return nil, err
	}
	merge := j.asLines
	if (j.base.tree != nil || j.base.raw == "") && j.ours.tree != nil && j.theirs.tree != nil {
		merge = j.asTrees
	}
	result, conflicts, err := merge()
	if err != nil {
		return nil, err
	}
	_, err = w.Write(result)
	return conflicts, err
}

// A version is one input of a merge.
type version struct {
	raw    string
	tree   *xmlfile.Node // nil if it is not XML
	format xmlfile.Format
	fault  error // why it is not
}

// parse fails only for XML that passes a limit.
func (v *version) parse(raw string) (*xmlfile.Node, error) {
	v.raw = raw
	v.tree, v.fault = v.format.Parse(raw)
	if errors.Is(v.fault, errcode.LimitExceeded) {
		return nil, v.fault
	}
	return v.tree, nil
}

type mergeJob struct {
	base, ours, theirs version
	markerSize         int
}

// asTrees merges XML. The tree merge decides, and the line merge gives the bytes wherever that accepts them.
func (j *mergeJob) asTrees() ([]byte, []Conflict, error) {
	if side := j.onlyChange(); side != nil && !treemerge.HasMarkers(side.tree) {
		return []byte(side.raw), nil, nil
	}
	if err := j.shareContext(); err != nil {
		return nil, nil, err
	}
	result := treemerge.Files(j.base.tree, j.ours.tree, j.theirs.tree)
	byLines, clean := "", false
	removal := slices.ContainsFunc(result.Conflicts, func(c treemerge.Conflict) bool { return c.Kind == treemerge.Removal })
	if (removal || !result.Firm()) && !j.binary() {
		byLines, clean = linemerge.Clean(j.base.raw, j.ours.raw, j.theirs.raw)
	}
	sound := func() bool {
		if removal {
			if sound, sure := j.judgeRecut(byLines); sure {
				return sound
			}
		}
		other, err := xmlfile.Parse(byLines)
		return err == nil && result.Accepts(other)
	}
	if clean && result.Conflicts != nil && sound() {
		return []byte(byLines), nil, nil
	}
	merged, conflicts, err := j.write(result)
	if clean && conflicts == nil && string(merged) != byLines && sound() {
		return []byte(byLines), nil, nil
	}
	return merged, conflicts, err
}

// judgeRecut judges a line merge, if a side has split or joined paragraphs.
func (j *mergeJob) judgeRecut(byLines string) (sound, sure bool) {
	var trees [4]*xmlfile.Node
	for i, raw := range [...]string{j.base.raw, j.ours.raw, j.theirs.raw, byLines} {
		var err error
		trees[i], err = xmlfile.Parse(raw)
		if err != nil {
			return false, true
		}
	}
	return treemerge.JudgeRecut(trees[0], trees[1], trees[2], trees[3])
}

// onlyChange returns a side that has all the changes, or nil.
func (j *mergeJob) onlyChange() *version {
	switch {
	case j.theirs.raw == j.base.raw, j.theirs.raw == j.ours.raw:
		return &j.ours
	case j.ours.raw == j.base.raw:
		return &j.theirs
	}
	return nil
}

// write returns the bytes of a result, with a marker for each conflict.
func (j *mergeJob) write(result *treemerge.FileResult) ([]byte, []Conflict, error) {
	conflicts := slices.Grow([]Conflict(nil), len(result.Conflicts))
	for _, c := range result.Conflicts {
		conflicts = append(conflicts, Conflict{string(c.Kind), c.Path, c.Values[0], c.Values[1], c.Describe("ours", "theirs")})
	}
	format := j.ours.format
	if j.base.tree != nil {
		format = xmlfile.MergeFormats(j.base.format, format, j.theirs.format)
	}
	result.Mark(j.markerSize, format.CanHold)
	data, err := format.Bytes(result.Tree)
	return data, conflicts, err
}

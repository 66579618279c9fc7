package ops

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/xtxp/xtxp/internal/file/linemerge"
	"github.com/xtxp/xtxp/internal/file/treemerge"
	"github.com/xtxp/xtxp/internal/file/xmlfile"
)

func (j *mergeJob) binary() bool {
	return linemerge.Binary(j.base.raw) || linemerge.Binary(j.ours.raw) || linemerge.Binary(j.theirs.raw)
}

// asLines merges versions of which one or more is not XML, as git would.
func (j *mergeJob) asLines() ([]byte, []Conflict, error) {
	sidesAreXML := j.ours.tree != nil && j.theirs.tree != nil
	withoutBase := func() ([]byte, []Conflict, error) {
		j.base = version{}
		return j.asTrees()
	}
	if j.binary() {
		if side := j.onlyChange(); side != nil {
			return []byte(side.raw), nil, nil
		}
		if sidesAreXML {
			return withoutBase()
		}
		line := "/: binary: both sides changed the file, and the result is ours" + j.fault()
		return []byte(j.ours.raw), []Conflict{{Kind: "binary", Path: "/", line: line}}, nil
	}
	result, clashes := linemerge.Merge(j.base.raw, j.ours.raw, j.theirs.raw, j.markerSize)
	if clashes == nil {
		_, err := xmlfile.Parse(result)
		if err != nil && sidesAreXML { // the lines of two good files make a broken one
			return withoutBase()
		}
		return []byte(result), j.unresolved(result), nil
	}
	var conflicts []Conflict
	for _, c := range clashes {
		path := "line " + strconv.Itoa(c.Line)
		line := fmt.Sprintf("%s: lines: ours has %.80q, theirs has %.80q", path, c.Sides[0], c.Sides[1])
		conflicts = append(conflicts, Conflict{"lines", path, c.Sides[0], c.Sides[1], line})
	}
	conflicts[0].line += j.fault()
	return []byte(result), conflicts, nil
}

// fault says why the versions are not merged as XML.
func (j *mergeJob) fault() string {
	switch {
	case j.ours.tree == nil:
		return fmt.Sprintf(" (ours is not XML: %v)", j.ours.fault)
	case j.theirs.tree == nil:
		return fmt.Sprintf(" (theirs is not XML: %v)", j.theirs.fault)
	}
	return fmt.Sprintf(" (the base is not XML: %v)", j.base.fault)
}

// unresolved returns a conflict for each set of markers in a clean result,
// unless the base had as many: a text about git may show some.
func (j *mergeJob) unresolved(result string) (conflicts []Conflict) {
	starts := linemerge.Unresolved(result, j.markerSize)
	meantAsXML := strings.HasPrefix(strings.TrimLeft(result, "\uFEFF \t\r\n"), "<") && (j.ours.tree == nil || j.theirs.tree == nil)
	if len(starts) <= len(linemerge.Unresolved(j.base.raw, j.markerSize)) && !meantAsXML {
		return nil
	}
	for _, start := range starts {
		path := "line " + strconv.Itoa(start)
		kind := string(treemerge.Unresolved)
		conflicts = append(conflicts, Conflict{Kind: kind, Path: path, line: path + ": " + kind + ": " + treemerge.StillMarked})
	}
	return conflicts
}

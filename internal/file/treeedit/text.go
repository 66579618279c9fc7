package treeedit

import (
	"slices"
	"sort"
	"unicode/utf16"

	"github.com/xtxp/xtxp/internal/file/treediff"
	"github.com/xtxp/xtxp/internal/file/xmlfile"
	"github.com/xtxp/xtxp/internal/xml/xmlname"
	"github.com/xtxp/xtxp/tree"
)

// text edits a text node, or the text of a comment or the like, that reads as
// shown in an export.
func (e *editor) text(h tree.Node, shown, updated string) error {
	if h.Kind() != tree.KindText {
		h = e.tx.Child(h, 0)
	}
	t, _ := h.Text()
	stored := xmlfile.TextOf(e.tx.View, h, "")
	hunks := unrepaired(treediff.Rewrites(shown, updated), shown, stored)
	c := caret{editor: e, text: t, runs: e.tx.Runs(t)}
	c.marked = slices.ContainsFunc(c.runs, func(r tree.Run) bool { return r.Marks != nil })
	for _, hunk := range hunks {
		if err := c.replace(hunk, stored[hunk.Start:hunk.End]); err != nil {
			return err
		}
	}
	return nil
}

// unrepaired turns edits of a text as export shows it into edits of the stored text.
func unrepaired(hunks []treediff.Hunk, shown, stored string) []treediff.Hunk {
	repairs := treediff.Characters(shown, stored)
	if len(repairs) == 0 {
		return hunks
	}
	shifts := make([]int, len(repairs)+1) // by how much the repairs before each move an offset
	for i, r := range repairs {
		shifts[i+1] = shifts[i] + len(r.Text) - (r.End - r.Start)
	}
	inStored := func(offset int) int {
		i := sort.Search(len(repairs), func(i int) bool { return repairs[i].End > offset })
		if i < len(repairs) {
			offset = min(offset, repairs[i].Start)
		}
		return offset + shifts[i]
	}
	for i, h := range hunks {
		if h.Start < h.End && h.Text != "" && h.Text[0] == shown[h.Start] && xmlname.IsSpace(h.Text[0]) {
			h.Start, h.Text = h.Start+1, h.Text[1:] // the space may be a repair
		}
		hunks[i] = treediff.Hunk{Start: inStored(h.Start), End: inStored(h.End), Text: h.Text}
	}
	return hunks
}

// A caret goes once through a text node. It steps over embeds, which no file
// shows and so no file can delete.
type caret struct {
	*editor
	text   tree.Text
	runs   []tree.Run // what is ahead
	marked bool       // some of the text has marks
	done   int        // bytes of the old text that are passed
	offset int        // where that is in the replica
}

func units(s string) (n int) {
	for _, r := range s {
		n += utf16.RuneLen(r)
	}
	return n
}

// pass goes on to a place in the old text, and deletes what it passes if asked.
func (c *caret) pass(to int, remove bool) error {
	for c.done < to && len(c.runs) > 0 {
		run := &c.runs[0]
		if run.Embed != nil {
			c.runs, c.offset = c.runs[1:], c.offset+1
			continue
		}
		passed := run.Text[:min(len(run.Text), to-c.done)]
		run.Text, c.done = run.Text[len(passed):], c.done+len(passed)
		if run.Text == "" {
			c.runs = c.runs[1:]
		}
		if !remove {
			c.offset += units(passed)
		} else if err := c.tx.DeleteText(c.text, c.offset, units(passed)); err != nil {
			return err
		}
	}
	return nil
}

// replace applies a hunk, whose old text is given.
func (c *caret) replace(h treediff.Hunk, old string) error {
	if err := c.pass(h.Start, false); err != nil {
		return err
	}
	if old != "" && (len(c.runs) == 0 || c.runs[0].Embed != nil || len(c.runs[0].Text) < len(old)) {
		// The marks differ along it, so only what changes is touched.
		for _, part := range treediff.Characters(old, h.Text) {
			if err := c.swap(h.Start+part.Start, h.Start+part.Start, h.Start+part.End, part.Text); err != nil {
				return err
			}
		}
		return nil
	}
	// New words go after the old space before them, and a space alone after all
	// that is old, so that what others insert at either end keeps its side.
	at := h.Start
	if xmlfile.IsBlank(h.Text) {
		at = h.End
	} else if old != "" && xmlname.IsSpace(old[0]) {
		at++
	}
	return c.swap(h.Start, at, h.End, h.Text)
}

// swap deletes the old text from start to end, and inserts at a place in that range.
// What replaces text gets that text's marks.
func (c *caret) swap(start, at, end int, text string) error {
	if err := c.pass(start, false); err != nil {
		return err
	}
	insert := c.tx.InsertText
	if i := slices.IndexFunc(c.runs, func(r tree.Run) bool { return r.Embed == nil }); start < end && i >= 0 && c.marked {
		marks := c.runs[i].Marks
		insert = func(t tree.Text, offset int, text string) error { return c.tx.InsertMarked(t, offset, text, marks) }
	}
	if err := c.pass(at, true); err != nil {
		return err
	}
	if err := insert(c.text, c.offset, text); err != nil {
		return err
	}
	c.offset += units(text)
	return c.pass(end, true)
}

package ops

import (
	"io"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/file/treediff"
	"github.com/xtxp/xtxp/internal/file/treeedit"
	"github.com/xtxp/xtxp/internal/file/xmlfile"
	"github.com/xtxp/xtxp/internal/file/xmlpatch"
	"github.com/xtxp/xtxp/internal/xml/xmlread"
)

// ApplyFile makes a replica look like an XML file by a small set of edits, and
// returns their update, which is nil if there are none. Nodes are recognised by
// id, then by content and position, so concurrent edits find them afterwards.
//
// Whatever the file lacks is removed. If the file was made from an earlier
// version, apply it to [doc.Doc.At] that version and merge the update.
//
// Text is edited by whole words. Where the file puts an element into a text, or
// takes one out, the text stays in its nodes as far as a replica allows.
//
// What an export adds or repairs is passed over: marks, embeds, and names and
// characters that XML cannot hold stay as they are.
//
// A replica cannot rename its root element or gain a DOCTYPE: both are
// errors with the code top_level. Its XML declaration stays as it is.
func ApplyFile(d *doc.Doc, file io.Reader) (update []byte, err error) {
	want, err := xmlfile.Read(file)
	if err != nil {
		return nil, err
	}
	return d.Update(func(tx *doc.Tx) error {
		current := xmlfile.Shown(tx.View)
		xmlfile.Flatten(want, current)
		return treeedit.Apply(tx, current, want, treediff.Match(current, want))
	})
}

// ApplyPatch runs an XML Patch (RFC 5261) on a replica as one transaction, and
// returns its update. Replaced text is edited in place, so that it merges with
// concurrent typing. The limits of [ApplyFile] hold, and since a replica's
// namespace declarations are not nodes, adding or removing one does nothing.
func ApplyPatch(d *doc.Doc, patch io.Reader) (update []byte, err error) {
	raw, err := xmlread.ReadAll(patch)
	if err != nil {
		return nil, err
	}
	p, err := xmlpatch.Parse(raw)
	if err != nil {
		return nil, err
	}
	if ref := p.FirstUnread(); ref != "" {
		return nil, errcode.InvalidEntityDeclaration.Errorf("%w", errcode.UnresolvedEntity.Errorf("entity %s is outside the patch, and is never read", ref))
	}
	return d.Update(func(tx *doc.Tx) error {
		current := xmlfile.Shown(tx.View)
		want := current.Clone()
		if err := xmlpatch.Apply(want, p); err != nil {
			return err
		}
		return treeedit.Apply(tx, current, want, treediff.MatchIDs(current, want))
	})
}

package filesync

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"path/filepath"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/internal/file/prose"
	"github.com/xtxp/xtxp/internal/file/treediff"
	"github.com/xtxp/xtxp/internal/file/treeedit"
	"github.com/xtxp/xtxp/internal/file/treemerge"
	"github.com/xtxp/xtxp/internal/file/xmlfile"
	"github.com/xtxp/xtxp/internal/xml/xmlname"
	"github.com/xtxp/xtxp/tree"
)

// markerTarget names the processing instruction that holds a marker.
const markerTarget = treemerge.VersionMarker

// noMarker is the marker of a file that has none.
const noMarker = ""

// firstWatched stands for the file as it first was. No file can hold this marker.
const firstWatched = "?>"

// lastSeen stands for the document as the watcher last saw it. No file can hold this marker.
const lastSeen = "?>>"

// A save is content that an editor wrote.
type save struct {
	data    []byte
	tree    *xmlfile.Node
	marker  string
	doctype *xmlfile.Node // nil if it has none
}

func parse(data []byte) (save, error) {
	top, err := xmlfile.Read(bytes.NewReader(data))
	if err != nil {
		return save{}, err
	}
	doctype := top.Child(tree.KindDoctype)
	marker := strip(top)
	return save{data, top, marker, doctype}, nil
}

// strip returns a document's first marker, and removes what is not
// synchronised: markers, and the declaration and DOCTYPE, which editors rewrite.
func strip(top *xmlfile.Node) (marker string) {
	for n := range top.Children() {
		if isMarker(n) && marker == noMarker {
			marker = n.Text
		}
		if isMarker(n) || n.Kind == tree.KindDecl || n.Kind == tree.KindDoctype {
			n.Remove()
		}
	}
	return marker
}

func isMarker(n *xmlfile.Node) bool { return n.Kind == tree.KindPI && n.Name == markerTarget }

// contentOf returns what a file shows of a replica.
func contentOf(v *tree.View) *xmlfile.Node {
	top := xmlfile.Shown(v)
	strip(top)
	return top
}

// currentContent is contentOf for a replica that is not being viewed.
func currentContent(d *doc.Doc) (top *xmlfile.Node, err error) {
	err = d.View(func(v *tree.View) error {
		top = contentOf(v)
		return nil
	})
	return top, err
}

// A matcher matches two versions of a replica's tree.
type matcher func(old, updated *xmlfile.Node) *treediff.Matching

func (f *File) matcher() matcher {
	if f.doc.Profile() == doc.Plain {
		return treediff.MatchCopies
	}
	return treediff.MatchIDs
}

// take turns a save into edits, if its marker is to be trusted and is known.
func (f *File) take(s save, trusted bool) error {
	var stored *xmlfile.Node
	err := f.doc.View(func(v *tree.View) error {
		stored = xmlfile.FromView(v)
		return nil
	})
	if err != nil {
		return err
	}
	xmlfile.Flatten(s.tree, stored)
	f.shown, f.recheck = nil, true
	if s.marker != noMarker {
		f.shown = s.tree.Clone()
	}
	var base *xmlfile.Node
	if trusted {
		base, _ = f.versions.tree(s.marker) // a damaged version is an unknown one
	}
	if base == nil {
		return f.adopt(s)
	}
	f.takeDoctype(s.doctype, stored.Child(tree.KindDoctype))
	saved := treediff.Match(base, s.tree)
	match := f.matcher()
	var result *treemerge.Result
	var conflicts []string
	_, err = f.doc.Update(func(tx *doc.Tx) error {
		current := contentOf(tx.View)
		session := match(base, current)
		f.others.observe(current, match)
		f.others.pairCopies(session, base, current)
		if s.marker == noMarker {
			g := guard{others: &f.others, base: base, current: current, save: s.tree, session: session, saved: saved}
			conflicts = g.protect()
		}
		result = treemerge.Merge(base,
			treemerge.Side{Tree: current, Matching: session},
			treemerge.Side{Tree: s.tree, Matching: saved})
		prose.Merge(result, base, session, saved)
		return treeedit.Apply(tx, current, result.Tree, treediff.MatchIDs(current, result.Tree))
	})
	if err != nil {
		return f.keep(s.data, fmt.Sprintf("cannot be applied (%v)", err))
	}
	f.others.seen = result.Tree
	for n := range s.tree.All() {
		if out := result.Node(n); out != nil {
			n.ID, n.HasID = out.ID, out.HasID
		} else if old := saved.Old[n]; old != nil {
			n.ID, n.HasID = old.ID, old.HasID
		}
	}
	treeedit.JoinInline(s.tree)
	if err := f.versions.set(s.marker, s.tree); err != nil {
		return err
	}
	for _, c := range result.Conflicts {
		if !isViewState(c) {
			conflicts = append(conflicts, c.Describe("the session", "the save"))
		}
	}
	for _, c := range conflicts {
		f.notify("conflict: " + c)
	}
	if len(conflicts) > 0 {
		return f.keep(s.data, "has conflicts")
	}
	return nil
}

// takeDoctype notes the DOCTYPE of a save, which may be nil. One that is not the
// session's stays in this file, since a replica cannot gain one and editors rewrite it.
func (f *File) takeDoctype(saved, session *xmlfile.Node) {
	was := f.doctype
	f.doctype = ""
	if saved == nil || session != nil && session.Text == saved.Text {
		return
	}
	f.doctype = saved.Text
	if f.doctype != was {
		f.notify(f.disk.path + " has a DOCTYPE of its own; it stays in this file, and is not shared")
	}
}

// adopt takes a save whose base is unknown. Any difference might be someone
// else's work, so it edits nothing, but later saves can be compared with it.
func (f *File) adopt(s save) error {
	current, err := currentContent(f.doc)
	if err != nil {
		return err
	}
	identify(s.tree, current)
	if !xmlfile.Equal(current, s.tree, xmlfile.SameContent) {
		if err := f.keep(s.data, "differs from the session, and does not come from a known version of it"); err != nil {
			return err
		}
	}
	return f.versions.set(s.marker, s.tree)
}

// identify gives a file's nodes the IDs of those in current that they seem to be.
func identify(file, current *xmlfile.Node) {
	for n, old := range treediff.Match(current, file).Old {
		n.ID, n.HasID = old.ID, old.HasID
	}
}

// keep copies content that is about to be overwritten, and says why.
func (f *File) keep(data []byte, why string) error {
	sum := sha256.Sum256(data)
	name := filepath.Join(f.disk.dir, fmt.Sprintf("kept-%x%s", sum[:4], filepath.Ext(f.disk.path)))
	if err := writeWhole(name, data); err != nil {
		return err
	}
	f.notify(fmt.Sprintf("%s %s; a copy is kept as %s", f.disk.path, why, name))
	return nil
}

// mayBeCutOff reports whether a save lacks only the last of the comments and
// instructions after the root element. A half-written file can look so.
func (f *File) mayBeCutOff(s save) bool {
	from, to := f.others.seen.Child(tree.KindElement), s.tree.Child(tree.KindElement)
	if from == nil || to == nil {
		return false
	}
	from, to = from.Next, to.Next
	for from != nil && to != nil && xmlfile.SameContent(from, to) {
		from, to = from.Next, to.Next
	}
	return to == nil && from != nil && from.Kind != tree.KindElement
}

// isViewState reports whether a conflict is about what Inkscape notes at each
// save, such as the zoom and the file's name.
func isViewState(c treemerge.Conflict) bool {
	switch uri, local := xmlname.Split(c.Attr); uri {
	case xmlname.Inkscape:
		return local == "version" || c.Node.Name == xmlname.Join(xmlname.Sodipodi, "namedview")
	case xmlname.Sodipodi:
		return local == "docname"
	}
	return false
}

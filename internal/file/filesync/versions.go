package filesync

import (
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/internal/file/xmlfile"
	"github.com/xtxp/xtxp/tree"
)

// The oldest versions are forgotten beyond these limits.
const (
	maxVersions     = 10_000
	maxVersionBytes = 256 << 20
	pruneEvery      = 64
)

// versions maps each marker to what an editor that holds it last had. It lives
// on disk, because an editor may outlast the process.
type versions struct {
	doc    *doc.Doc
	dir    string
	notify func(string)
	stored int
}

// capture returns the record of the version that a view shows.
func capture(v *tree.View) record { return record{Snapshot: v.Snapshot().Bytes(), Hash: v.Hash()} }

// name returns a marker's file. A marker is the user's text, so it is no part of the name.
func (vs *versions) name(marker string) string {
	switch marker {
	case noMarker:
		return filepath.Join(vs.dir, "unmarked")
	case firstWatched:
		return filepath.Join(vs.dir, "first")
	case lastSeen:
		return filepath.Join(vs.dir, "others")
	}
	sum := sha256.Sum256([]byte(marker))
	return filepath.Join(vs.dir, fmt.Sprintf("version-%x", sum[:12]))
}

// add returns a new marker for a version that is about to be written.
func (vs *versions) add(r record) (string, error) {
	marker := rand.Text()[:16]
	if vs.stored == 0 {
		// No editor can have had an earlier version than the first. Damage shows that this is not the first.
		if top, damaged := vs.tree(noMarker); top == nil && !damaged {
			if err := vs.store(noMarker, r); err != nil {
				return "", err
			}
		}
	}
	return marker, vs.store(marker, r)
}

func (vs *versions) has(marker string) bool {
	_, err := os.Stat(vs.name(marker))
	return err == nil
}

// set makes a save, whose edits the document now has, stand for its marker.
func (vs *versions) set(marker string, saved *xmlfile.Node) error {
	var r record
	err := vs.doc.View(func(v *tree.View) error {
		r = capture(v)
		return nil
	})
	if err != nil {
		return err
	}
	index := map[*xmlfile.Node]int{}
	for n := range saved.All() {
		flat := flatNode{index[n.Parent], n.Kind, n.Name, nil, n.Text, n.ID, n.HasID}
		for _, a := range n.Attrs {
			if !a.IsDeclaration() {
				flat.Attrs = append(flat.Attrs, [2]string{a.Name, a.Value})
			}
		}
		if n.First != nil {
			index[n] = len(r.Save)
		}
		r.Save = append(r.Save, flat)
	}
	return vs.store(marker, r)
}

func (vs *versions) store(marker string, r record) error {
	data, err := r.seal(marker)
	if err != nil {
		return err
	}
	if marker != firstWatched && marker != lastSeen {
		vs.stored++
		if vs.stored%pruneEvery == 1 {
			vs.prune(maxVersions, maxVersionBytes)
		}
	}
	return writeWhole(vs.name(marker), data)
}

// tree returns what a marker stands for. That is nil if the record is missing, rests
// on edits that the document does not have, or is damaged, which the user is told.
func (vs *versions) tree(marker string) (top *xmlfile.Node, damaged bool) {
	r, damaged := vs.read(marker)
	if r == nil {
		return nil, damaged
	}
	return vs.build(*r), false
}

// read returns a marker's record, or nil if it is missing or damaged.
func (vs *versions) read(marker string) (_ *record, damaged bool) {
	data, err := os.ReadFile(vs.name(marker))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, false
	}
	var r record
	if err == nil {
		r, err = parseRecord(marker, data)
	}
	if err != nil {
		vs.notify(fmt.Sprintf("%s is damaged, and is not used: %v", vs.name(marker), err))
		return nil, true
	}
	if !isSealed(data) {
		vs.reseal(marker, r)
	}
	return &r, false
}

// reseal gives a checksum to a record that has none. If that fails, it can still be read.
func (vs *versions) reseal(marker string, r record) {
	if data, err := r.seal(marker); err == nil {
		_ = writeWhole(vs.name(marker), data)
	}
}

func (vs *versions) build(r record) *xmlfile.Node {
	snapshot, err := doc.ParseSnapshot(r.Snapshot)
	if err != nil {
		return nil
	}
	past, err := vs.doc.At(snapshot)
	if err != nil {
		return nil
	}
	if hash, err := past.Hash(); err != nil || hash != r.Hash {
		return nil
	}
	if len(r.Save) == 0 {
		top, _ := currentContent(past) // Hash has just read it
		return top
	}
	nodes := make([]*xmlfile.Node, len(r.Save))
	for i, flat := range r.Save {
		nodes[i] = &xmlfile.Node{Kind: flat.Kind, Name: flat.Name, Text: flat.Text, ID: flat.ID, HasID: flat.HasID}
		for _, a := range flat.Attrs {
			nodes[i].Attrs = append(nodes[i].Attrs, xmlfile.Attr{Name: a[0], Value: a[1]})
		}
		if i > 0 {
			if flat.Parent < 0 || flat.Parent >= i {
				return nil
			}
			nodes[flat.Parent].Append(nodes[i])
		}
	}
	return nodes[0]
}

// prune forgets all but the newest versions. Failing to is harmless.
func (vs *versions) prune(count int, size int64) {
	entries, _ := os.ReadDir(vs.dir)
	var files []fs.FileInfo
	for _, e := range entries {
		if info, err := e.Info(); err == nil && strings.HasPrefix(e.Name(), "version-") {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for i, info := range files {
		size -= info.Size()
		if i >= count || size < 0 && i > 0 {
			os.Remove(filepath.Join(vs.dir, info.Name()))
		}
	}
}

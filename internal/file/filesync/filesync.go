// Package filesync keeps an XML file and a replica in step, for editors that
// know nothing of either.
//
// The hard part is to know which version a save was made from: a file that
// lacks a shape may come from an editor that never saw it. So each version
// written carries a marker, <?xtxp-version …?>, which editors hand back. A save
// is compared with the version that its marker names, and the difference is
// merged into the replica. The save then stands for that marker, since the
// editor's next one will build on it.
//
// Saves without a marker are compared with the last such save, or with the file
// as it was when watching began. They prove nothing about what the editor had
// seen, so they take back nothing that others have done since then.
package filesync

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/internal/file/xmlfile"
)

// Interval is how often [File.Run] looks at the file and the replica.
const Interval = 400 * time.Millisecond

// patience is how many steps an editor is given to finish replacing the file.
const patience = 5

// A File is a file that follows a replica. It is not safe for concurrent use,
// but the replica may be edited at any time.
type File struct {
	doc      *doc.Doc
	disk     disk
	versions versions
	others   others
	notify   func(string)

	known []byte        // the content last read as a save, or written
	shown *xmlfile.Node // its tree; nil if the file must be written anyway
	// model is the last content that was XML, whose layout the next version follows.
	model   []byte
	doctype string // that of the last save, if it is not the session's
	// checked is the version last compared with shown, unless recheck is set.
	checked doc.Snapshot
	recheck bool

	unsettled []byte // new content that has been seen only once
	faulty    []byte // content that was found ill-formed
	short     int    // for how many steps the new content has looked cut off
	missing   int    // for how many steps there has been no file
	late      int    // for how many steps a replaced file has looked unfinished
}

// Open starts to keep path in step with d. A file that is already there is
// taken as a save if its marker is known; otherwise a copy is kept if it
// differs from the document. notify receives messages for the user.
func Open(d *doc.Doc, path string, notify func(message string)) (*File, error) {
	path, dir := Locate(path)
	f := &File{doc: d, disk: disk{path: path, dir: dir}, versions: versions{doc: d, dir: dir, notify: notify}, notify: notify, recheck: true}
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var s save
	if len(data) > 0 {
		s, err = parse(data)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
	}
	if err := f.recall(s); err != nil {
		return nil, err
	}
	f.known, f.model = data, data
	if s.tree != nil {
		if err := f.take(s, s.marker != noMarker); err != nil {
			return nil, err
		}
	}
	return f, f.publish()
}

// recall finds the oldest content that an editor can hold: what the file had
// when it was first watched. Whatever the document has gained since may be the
// work of others, unless it is on record what they did. If that content is lost,
// so may all of the document.
func (f *File) recall(s save) error {
	oldest, lost := f.versions.tree(firstWatched)
	if !f.versions.has(firstWatched) && f.versions.has(noMarker) { // which is written later
		f.notify(f.versions.name(firstWatched) + " is missing")
		lost = true
	}
	if lost {
		oldest = &xmlfile.Node{}
		if err := f.versions.set(firstWatched, oldest); err != nil {
			return err
		}
	}
	if oldest == nil {
		current, err := currentContent(f.doc)
		if err != nil {
			return err
		}
		oldest = current
		if s.tree != nil {
			oldest = s.tree.Clone()
			identify(oldest, current)
		}
		if err := f.versions.set(firstWatched, oldest); err != nil {
			return err
		}
	}
	f.others = others{seen: oldest}
	if r, _ := f.versions.read(lastSeen); r != nil && r.Others != nil {
		if seen := f.versions.build(*r); seen != nil {
			f.others = others{*r.Others, seen}
		}
	}
	return nil
}

// Run calls [File.Step] until ctx ends, and takes any last save. A step that
// fails is reported and tried again.
func (f *File) Run(ctx context.Context) {
	ticker := time.NewTicker(Interval)
	defer ticker.Stop()
	reported := ""
	step := func() {
		if err := f.Step(); err == nil {
			reported = ""
		} else if err.Error() != reported {
			reported = err.Error()
			f.notify(reported)
		}
	}
	for {
		select {
		case <-ticker.C:
			step()
		case <-ctx.Done():
			for range 2 + patience {
				step()
			}
			return
		}
	}
}

// Step takes a save, once two steps have seen it, and then writes the file if
// the document differs. While the file is changing or ill-formed, it does neither.
func (f *File) Step() error {
	if busy, err := f.takeLate(); busy || err != nil {
		return err
	}
	data, err := f.disk.read()
	if errors.Is(err, fs.ErrNotExist) {
		f.missing++
		if f.missing <= patience {
			return nil
		}
		f.known, f.shown, f.recheck = nil, nil, true
		return f.publish()
	}
	f.missing = 0
	if err != nil {
		return err
	}
	if f.known != nil && bytes.Equal(data, f.known) {
		f.unsettled, f.faulty = nil, nil
		return f.publish()
	}
	if f.unsettled == nil || !bytes.Equal(data, f.unsettled) {
		f.unsettled, f.faulty, f.short = data, nil, 0
		return nil
	}
	if f.faulty != nil {
		return nil
	}
	s, err := parse(data)
	if err != nil {
		f.faulty = data
		f.notify(fmt.Sprintf("%s: %v; waiting until it is saved again", f.disk.path, err))
		return nil
	}
	if f.short < patience && f.mayBeCutOff(s) {
		f.short++
		return nil
	}
	if err := f.take(s, true); err != nil {
		return err
	}
	f.known, f.model, f.unsettled = data, data, nil
	return f.publish()
}

// takeLate takes a save that went to the file just as it was being replaced,
// and reports whether one is still being written.
func (f *File) takeLate() (busy bool, err error) {
	if data, changed := f.disk.replaced(); changed {
		s, malformed := parse(data)
		f.late++
		switch {
		case malformed == nil && (f.late > patience || !f.mayBeCutOff(s)):
			err = f.take(s, true)
			f.shown = nil
		case f.late <= patience:
			return true, nil
		default:
			err = f.keep(data, "was being saved as it was replaced")
		}
	}
	if err == nil {
		f.late = 0
		f.disk.forgetReplaced()
	}
	return false, err
}

// Locate returns the file that a path leads to, and the folder that holds its versions.
func Locate(path string) (file, dir string) {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	return path, filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+".xtxp")
}

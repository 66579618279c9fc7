package bolt

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"go.etcd.io/bbolt"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/store"
	"github.com/xtxp/xtxp/store/internal/boltfile"
)

// The names of the other files that hold documents are the store's, with these in them.
const (
	draftSuffix   = ".part"
	damagedSuffix = ".damaged-"
)

// openFile opens the store's file for writing, in the present format. It creates,
// rebuilds or migrates the file as need be.
func openFile(path string) (*database, error) {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		if err := createFile(path, nil); err != nil && !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
	}
	damage, err := inspect(path)
	if damage != nil {
		err = rebuild(path)
	}
	if err != nil {
		return nil, err
	}
	db, err := openDatabase(path, false)
	if err != nil {
		return nil, err
	}
	if err := migrate(db); err != nil {
		return nil, errors.Join(err, db.close())
	}
	return db, nil
}

// createFile makes a store that appears whole or not at all. So an empty file is
// always one that was cut.
func createFile(path string, documents []remains) error {
	draft, err := writeDraft(path, documents)
	defer os.Remove(draft)
	if err != nil {
		return err
	}
	err = os.Link(draft, path) // which, unlike a rename, replaces no file
	if err != nil && !errors.Is(err, fs.ErrExist) {
		err = os.Rename(draft, path) // the file system has no links
	}
	return errors.Join(err, syncFolder(path))
}

func draftName(path string) string { return path + "." + rand.Text()[:8] + draftSuffix }

// writeDraft writes a store beside path. The caller removes it, also after an error.
func writeDraft(path string, documents []remains) (draft string, err error) {
	draft = draftName(path)
	db, err := openDatabase(draft, false)
	if err != nil {
		return draft, err
	}
	err = db.update(layOut)
	for err == nil && len(documents) > 0 {
		err = db.update(func(tx *bbolt.Tx) error {
			for size := 0; size < bulkBytes && len(documents) > 0; documents = documents[1:] {
				c := documents[0].contents()
				size += c.size()
				if err := createDocument(tx, documents[0].name, c); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return draft, errors.Join(err, db.close())
}

// hold keeps writers away from a file, if it is sound enough for one to have it open.
func hold(path string) (release func(), err error) {
	info, err := os.Stat(path)
	if err != nil || info.Size() == 0 {
		return func() {}, err
	}
	db, err := openDatabase(path, true)
	switch {
	case err == nil:
		return func() { _ = db.close() }, nil // it has written nothing
	case errors.Is(err, store.ErrInUse):
		return nil, err
	}
	return func() {}, nil
}

// inspect returns the damage that a rebuild can deal with, or fails if the file
// cannot be used at all.
func inspect(path string) (damage, err error) {
	release, err := hold(path)
	if err != nil {
		return nil, err
	}
	defer release()
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	s, err := surveyFile(f, info.Size(), func(boltfile.Entry) {}, func([]string) {})
	switch {
	case err != nil:
		damage = err
	case s.format != "" && s.format != format && s.format != format1:
		return nil, errcode.StoreFormat.Errorf("%s has format %.20q, and this version reads only %s and %s", path, s.format, format1, format)
	case s.damage() != nil && s.rebuildable():
		return s.damage(), nil
	case s.damage() != nil:
		damage = s.damage()
	case s.format == "" && !s.Unused(), s.format == format1 && !s.top[format1Bucket]:
		damage = errors.New("a bucket is missing")
	default:
		return nil, nil
	}
	return nil, errcode.StoreFormat.Errorf(`%s is damaged, or is not an xtxp store: %w; restore a backup, or run "xtxp salvage"`, path, damage)
}

// rebuild replaces a file whose pages are damaged with what is left of it, and keeps the old one.
func rebuild(path string) error {
	// bbolt cannot lock the damaged file for writing, so another stands in for it.
	lock, err := openDatabase(path+".lock", false)
	if err != nil {
		return err
	}
	defer func() { _ = lock.close() }() // it holds nothing
	damage, err := inspect(path)
	if damage == nil { // another process was first
		return err
	}
	path, err = filepath.EvalSymlinks(path)
	if err != nil {
		return err
	}
	file, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	documents, _ := gather(file) // a rebuildable file hides no name
	draft, err := writeDraft(path, documents)
	defer os.Remove(draft)
	if err != nil {
		return err
	}
	kept := path + damagedSuffix + time.Now().UTC().Format("20060102T150405.000")
	err = os.Link(path, kept)
	if err != nil { // the file system has no links
		err = os.WriteFile(kept, file, 0o600)
	}
	if err != nil {
		return err
	}
	if err := os.Rename(draft, path); err != nil {
		return err
	}
	slog.Warn("rebuilt a damaged store; a document that is not whole will be refused", "file", path, "damage", damage, "kept", kept)
	return syncFolder(path)
}

// syncFolder makes a new file's name durable, which bbolt does not.
func syncFolder(path string) error {
	if runtime.GOOS == "windows" { // where a folder cannot be synced
		return nil
	}
	f, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}

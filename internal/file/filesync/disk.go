package filesync

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/xtxp/xtxp/internal/file/atomicfile"
)

// A disk reads and replaces the file. dir is beside it, on the same file system.
type disk struct {
	path, dir string

	// The last read, while the file's size and time vouch for it.
	info fs.FileInfo
	data []byte

	outgoing []byte // what the replaced file held, while a link to it is kept
}

// timeGrain is the coarsest that a file system rounds times of modification.
const timeGrain = 2 * time.Second

// read returns the file's content, which is never nil without an error.
func (d *disk) read() ([]byte, error) {
	info, err := os.Stat(d.path)
	if err != nil {
		return nil, err
	}
	if d.info != nil && os.SameFile(info, d.info) && info.Size() == d.info.Size() && info.ModTime().Equal(d.info.ModTime()) {
		return d.data, nil
	}
	settled := time.Since(info.ModTime()) > timeGrain
	d.info = nil
	d.data, err = os.ReadFile(d.path)
	if err == nil && settled {
		d.info = info
	}
	return d.data, err
}

// replace puts data in the file in one step, unless the file no longer holds
// expected. If that is nil there must be no file.
func (d *disk) replace(expected, data []byte) (written bool, err error) {
	next := filepath.Join(d.dir, "next")
	defer os.Remove(next)
	if err := writeWhole(next, data); err != nil {
		return false, err
	}
	// An editor can still open the old file between the check and the rename.
	// A second name for it, where the file system has links, catches that save.
	d.forgetReplaced()
	secondName := os.Link(d.path, d.replacedName()) == nil
	defer func() {
		if written && secondName {
			d.outgoing = expected
		} else {
			d.forgetReplaced()
		}
	}()
	if info, err := os.Stat(d.path); err == nil {
		if err := os.Chmod(next, info.Mode().Perm()); err != nil {
			return false, err
		}
	}
	d.info = nil
	current, err := os.ReadFile(d.path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false, err
	}
	if (err == nil) != (expected != nil) || !bytes.Equal(current, expected) {
		return false, nil
	}
	err = os.Rename(next, d.path)
	return err == nil, err
}

func (d *disk) replacedName() string { return filepath.Join(d.dir, "replaced") }

// replaced returns the content of the file that was last replaced, if it has changed since.
func (d *disk) replaced() (data []byte, changed bool) {
	if d.outgoing == nil {
		return nil, false
	}
	data, err := os.ReadFile(d.replacedName())
	return data, err == nil && !bytes.Equal(data, d.outgoing)
}

func (d *disk) forgetReplaced() {
	d.outgoing = nil
	os.Remove(d.replacedName())
}

// writeWhole writes a file so that a crash leaves the old content or the new.
func writeWhole(name string, data []byte) error {
	if err := os.Mkdir(filepath.Dir(name), 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return atomicfile.Write(name, data)
}

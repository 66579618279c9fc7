package main

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"github.com/xtxp/xtxp/store/bolt"
)

// A backupFolder is a data folder that also holds:
//
//	backup-HASH   empty; says that the xtxp.db of that hash is a backup, and may be replaced
//	backup.lock   locked while a backup is written
//	incomplete/   the backup that is being written, or that failed
type backupFolder struct {
	dir, draft string
	lock       io.Closer
}

// lockBackupFolder keeps other backups out of dir, and clears what a failed one has left.
func lockBackupFolder(dir string) (*backupFolder, error) {
	if _, err := earlierBackup(dir); err != nil {
		return nil, err
	}
	draft, lockFile := filepath.Join(dir, "incomplete"), filepath.Join(dir, "backup.lock")
	if exists(draft) && !exists(lockFile) {
		return nil, fmt.Errorf("%s is in the way", draft)
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	lock, err := takeLock(lockFile, "another backup to "+dir)
	if err != nil {
		return nil, err
	}
	if err := os.RemoveAll(draft); err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return &backupFolder{dir: dir, draft: draft, lock: lock}, nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// markName names the file that marks the store in dir, as it is now, as a backup.
func markName(dir string) (string, error) {
	f, err := os.Open(filepath.Join(dir, bolt.FileName))
	if err != nil {
		return "", err
	}
	defer f.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, f)
	return fmt.Sprintf("backup-%x", hash.Sum(nil)[:16]), err
}

// earlierBackup returns the mark of the backup in dir, or "" if dir has no store. It fails
// on any other store, which may hold the only copy of some edits.
func earlierBackup(dir string) (mark string, err error) {
	mark, err = markName(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	if err == nil && !exists(filepath.Join(dir, mark)) {
		return "", fmt.Errorf("%s holds a store that is not a backup, or that has changed since it was one; choose another folder", dir)
	}
	return mark, err
}

// publish makes the draft the folder's backup. One rename does that.
func (f *backupFolder) publish(ctx context.Context, keyFile string) error {
	oldMark, err := earlierBackup(f.dir)
	if err == nil && oldMark != "" {
		err = f.checkCovers(ctx)
	}
	if err == nil && keyFile != "" {
		err = f.keepKey(keyFile)
	}
	if err != nil {
		return err
	}
	mark, err := markName(f.draft)
	if err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(f.dir, mark), nil, 0o600); err != nil {
		return err
	}
	if err := syncFolder(f.dir); err != nil {
		return err
	}
	if err := os.Rename(filepath.Join(f.draft, bolt.FileName), filepath.Join(f.dir, bolt.FileName)); err != nil {
		return err
	}
	if err := syncFolder(f.dir); err != nil || oldMark == "" || oldMark == mark {
		return err
	}
	return os.Remove(filepath.Join(f.dir, oldMark))
}

// keepKey gives the folder the key in keyFile, unless it has another.
func (f *backupFolder) keepKey(keyFile string) error {
	kept, draft := filepath.Join(f.dir, ownerKeyFile), filepath.Join(f.draft, ownerKeyFile)
	if exists(kept) && !sameKey(kept, keyFile) {
		return fmt.Errorf("%s is not the key in %s; choose another folder", kept, keyFile)
	}
	if err := copyKey(draft, keyFile); err != nil {
		return err
	}
	return os.Rename(draft, kept)
}

func sameKey(file, other string) bool {
	a, errA := readKey(file)
	b, errB := readKey(other)
	return errA == nil && errB == nil && a.Equal(b)
}

// syncFolder makes the names in dir durable, and its own.
func syncFolder(dir string) error {
	if runtime.GOOS == "windows" { // where a folder cannot be synced
		return nil
	}
	for _, path := range []string{dir, filepath.Join(dir, "..")} {
		f, err := os.Open(path)
		if errors.Is(err, fs.ErrPermission) && path != dir { // then it was hardly made just now
			return nil
		} else if err != nil {
			return err
		}
		if err := errors.Join(f.Sync(), f.Close()); err != nil {
			return err
		}
	}
	return nil
}

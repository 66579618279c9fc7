// Package atomicfile replaces files so that a crash or a full disk leaves the old content or the new.
package atomicfile

import (
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
)

// Write is [os.WriteFile] by way of a rename. An existing file keeps its
// permissions and the symbolic links to it. A device or pipe is written in place.
func Write(name string, data []byte) error {
	info, err := os.Stat(name)
	exists := err == nil
	if exists {
		if !info.Mode().IsRegular() {
			return os.WriteFile(name, data, 0o666)
		}
		name, err = filepath.EvalSymlinks(name)
		if err != nil {
			return err
		}
	}
	f, err := os.OpenFile(name+"."+rand.Text()[:8]+".part", os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	if exists {
		err = f.Chmod(info.Mode().Perm())
	}
	if err == nil {
		_, err = f.Write(data)
	}
	if err := errors.Join(err, f.Sync(), f.Close()); err != nil {
		return err
	}
	return os.Rename(f.Name(), name)
}

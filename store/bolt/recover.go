package bolt

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/xtxp/xtxp/errcode"
)

// Recover makes a new store in the folder dst of all that can be read of the one in
// src, however damaged that is. It changes nothing in src, and holds its file in memory.
//
// It mends one flipped bit in a record, and finds records that the file's pages no
// longer lead to. A document that may still lack something is refused in dst too:
// [store.Load] returns its start, and fails with [errcode.StoreFormat].
//
// complete is false if there may have been documents of which not even the name is left.
func Recover(dst, src string) (complete bool, err error) {
	from, to := filepath.Join(src, FileName), filepath.Join(dst, FileName)
	release, err := hold(from)
	if err != nil {
		return false, coded(err)
	}
	defer release()
	file, err := os.ReadFile(from)
	if err != nil {
		return false, coded(err)
	}
	if _, err := os.Stat(to); !errors.Is(err, fs.ErrNotExist) {
		return false, errcode.StoreFailed.Errorf("%s is in the way", to)
	}
	if err := os.MkdirAll(dst, 0o700); err != nil {
		return false, coded(err)
	}
	documents, complete := gather(file)
	return complete, coded(createFile(to, documents))
}

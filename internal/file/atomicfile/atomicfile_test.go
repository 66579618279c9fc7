package atomicfile_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/xtxp/xtxp/internal/file/atomicfile"
)

func TestWriteKeepsLinksAndPermissions(t *testing.T) {
	dir := t.TempDir()
	file, link := filepath.Join(dir, "file"), filepath.Join(dir, "link")
	if err := errors.Join(os.WriteFile(file, []byte("old"), 0o600), os.Symlink(file, link)); err != nil {
		t.Skip(err)
	}
	err := atomicfile.Write(link, []byte("new"))
	data, _ := os.ReadFile(file)
	info, _ := os.Stat(file)
	entries, _ := os.ReadDir(dir)
	if err != nil || string(data) != "new" || info.Mode().Perm() != 0o600 || len(entries) != 2 {
		t.Errorf("got %q with mode %v among %v: %v", data, info.Mode(), entries, err)
	}
}

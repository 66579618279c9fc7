package xmlread

import (
	"io"
	"io/fs"
	"strings"

	"github.com/xtxp/xtxp/internal/xml/xmllimit"
)

// ReadAll reads at most [xmllimit.MaxBytes]. Input that knows its size is read without
// regrowing the buffer, or refused unread.
func ReadAll(r io.Reader) (string, error) {
	var size int64
	switch r := r.(type) {
	case interface{ Len() int }:
		size = int64(r.Len())
	case interface{ Stat() (fs.FileInfo, error) }:
		if info, err := r.Stat(); err == nil && info.Mode().IsRegular() {
			size = info.Size()
		}
	}
	if size > xmllimit.MaxBytes {
		return "", xmllimit.TooLarge()
	}
	if size == 0 {
		data, err := io.ReadAll(io.LimitReader(r, xmllimit.MaxBytes+1))
		if len(data) > xmllimit.MaxBytes {
			return "", xmllimit.TooLarge()
		}
		return string(data), err
	}
	var b strings.Builder
	b.Grow(int(size))
	_, err := io.CopyBuffer(&b, io.LimitReader(r, xmllimit.MaxBytes+1), make([]byte, min(size, 32<<10)))
	return b.String(), err
}

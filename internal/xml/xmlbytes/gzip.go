package xmlbytes

import (
	"bytes"
	"compress/gzip"
	"io"
	"strings"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/xml/xmllimit"
)

// IsCompressed reports whether a file starts as gzip does, which no XML can.
func IsCompressed(raw string) bool { return strings.HasPrefix(raw, "\x1f\x8b") }

// An archive is a gzip file and what it holds. The zero archive stands for a
// file that is not compressed.
type archive struct{ packed, content string }

func inflate(packed string) (archive, error) {
	var content strings.Builder
	limit := xmllimit.Inflated(len(packed))
	r, err := gzip.NewReader(strings.NewReader(packed))
	if err == nil {
		_, err = io.Copy(&content, io.LimitReader(r, limit+1))
	}
	switch {
	case err != nil:
		return archive{}, errcode.MalformedXML.Errorf("the compressed file is damaged: %w", err)
	case int64(content.Len()) > limit:
		return archive{}, errcode.LimitExceeded.Errorf("the compressed file holds more than %d bytes; decompress it first", limit)
	}
	return archive{packed, content.String()}, nil
}

// repack returns content as a's file would hold it. Compressors differ, so
// content that has not changed keeps the bytes that it came in.
func (a archive) repack(content []byte) ([]byte, error) {
	switch {
	case a.packed == "":
		return content, nil
	case a.content == string(content):
		return []byte(a.packed), nil
	}
	return Compress(content)
}

// Compress returns content as a gzip file.
func Compress(content []byte) ([]byte, error) {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	if _, err := w.Write(content); err != nil {
		return nil, err
	}
	err := w.Close()
	return packed.Bytes(), err
}

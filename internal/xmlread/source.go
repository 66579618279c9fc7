package xmlread

import (
	"io"

	"golang.org/x/text/encoding"
)

// Source returns the text that [Parse] reads from r: UTF-8 with LF line ends.
func Source(r io.Reader) (string, error) { return decode(r) }

// Encoding returns the encoding in which [Parse] reads raw, or nil for UTF-8.
// It neither adds nor removes a byte order mark.
func Encoding(raw string) (encoding.Encoding, error) {
	enc, _, err := encodingOf(raw)
	return enc, err
}

package xmlread

import "io"

// Source returns the text that [Parse] reads from r: UTF-8 with LF line ends.
func Source(r io.Reader) (string, error) { return decode(r) }

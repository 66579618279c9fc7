package xmlread

import "unicode/utf8"

// A joiner builds a string, without a copy if it comes in one piece.
type joiner struct {
	only   string
	pieces []byte
}

func (j *joiner) add(s string) {
	if j.only == "" && len(j.pieces) == 0 {
		j.only = s
	} else if s != "" {
		j.pieces = append(append(j.pieces, j.only...), s...)
		j.only = ""
	}
}

func (j *joiner) addRune(r rune) {
	j.pieces = utf8.AppendRune(append(j.pieces, j.only...), r)
	j.only = ""
}

func (j *joiner) len() int { return len(j.only) + len(j.pieces) }

// take returns the string and starts another.
func (j *joiner) take() string {
	s := j.only
	if len(j.pieces) > 0 {
		s = string(j.pieces)
	}
	j.only, j.pieces = "", j.pieces[:0]
	return s
}

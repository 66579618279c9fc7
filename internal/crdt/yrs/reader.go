package yrs

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"unicode/utf8"
)

// A reader decodes lib0 values. After its first failure every read returns
// zero, so callers check err once for each round of a loop.
type reader struct {
	buf []byte
	pos int
	err error
}

func (r *reader) fail(format string, args ...any) {
	if r.err == nil {
		r.err = fmt.Errorf("at byte %d: %s", r.pos, fmt.Sprintf(format, args...))
	}
	r.pos = len(r.buf)
}

var errTruncated = errors.New("the data ends too early")

func (r *reader) truncated() {
	r.pos = len(r.buf)
	if r.err == nil {
		r.err = errTruncated
	}
}

// finish returns the first failure, counting unread bytes as one.
func (r *reader) finish() error {
	if errors.Is(r.err, errTruncated) {
		return fmt.Errorf("at byte %d: %w", len(r.buf), r.err)
	}
	if r.pos < len(r.buf) {
		r.fail("%d bytes follow the end", len(r.buf)-r.pos)
	}
	return r.err
}

func (r *reader) byte() byte {
	if r.pos >= len(r.buf) {
		r.truncated()
		return 0
	}
	r.pos++
	return r.buf[r.pos-1]
}

// uint reads a number below 2^53.
func (r *reader) uint() uint64 {
	if p := r.pos; uint(p) < uint(len(r.buf)) && r.buf[p] < 0x80 {
		r.pos = p + 1
		return uint64(r.buf[p])
	}
	var n uint64
	for i, shift := r.pos, uint(0); i < len(r.buf); i, shift = i+1, shift+7 {
		b := r.buf[i]
		n |= uint64(b&0x7f) << (shift & 63)
		if shift == 49 && b > 0x0f {
			r.fail("a number is not below 2^53")
			return 0
		}
		if b < 0x80 {
			r.pos = i + 1
			return n
		}
	}
	r.truncated()
	return 0
}

func (r *reader) clock() uint32 {
	n := r.uint()
	if n > MaxClock {
		r.fail("clock or length %d is not below 2^32", n)
		return 0
	}
	return uint32(n)
}

// count reads the number of things to come, each of which takes at least size bytes.
func (r *reader) count(size int) int {
	n := r.uint()
	if n*uint64(size) > uint64(len(r.buf)-r.pos) {
		r.fail("the data ends too early for %d entries", n)
		return 0
	}
	return int(n)
}

func (r *reader) take(n uint64) []byte {
	if n > uint64(len(r.buf)-r.pos) {
		r.truncated()
		return nil
	}
	r.pos += int(n)
	return r.buf[r.pos-int(n) : r.pos]
}

func (r *reader) bytes() []byte {
	if p := r.pos; p < len(r.buf) {
		if n := int(r.buf[p]); n < 0x80 && n < len(r.buf)-p {
			r.pos = p + 1 + n
			return r.buf[p+1 : r.pos]
		}
	}
	return r.take(r.uint())
}

func (r *reader) string() []byte { return r.text(r.bytes()) }

// text checks that what was read is UTF-8.
func (r *reader) text(b []byte) []byte {
	if !isASCII(b) && !utf8.Valid(b) {
		r.fail("a string is not UTF-8")
		return nil
	}
	return b
}

// json reads a JSON text. Legacy JSON content may also say "undefined".
func (r *reader) json(orUndefined bool) {
	if b := r.string(); !json.Valid(b) && (!orUndefined || string(b) != "undefined") {
		r.fail("a value is not JSON")
	}
}

// isASCII looks at whole words, and may read the spare capacity of b.
func isASCII(b []byte) bool {
	le := binary.LittleEndian
	var seen uint64
	for ; len(b) >= 32; b = b[32:] {
		seen |= le.Uint64(b) | le.Uint64(b[8:]) | le.Uint64(b[16:]) | le.Uint64(b[24:])
	}
	for ; len(b) >= 8; b = b[8:] {
		seen |= le.Uint64(b)
	}
	if cap(b) >= 8 {
		seen |= le.Uint64(b[:8]) & (1<<(8*len(b)&63) - 1)
	} else {
		for _, c := range b {
			seen |= uint64(c)
		}
	}
	return seen&highBits == 0
}

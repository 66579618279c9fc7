package yrs

import "math"

// The columns of update format v2, in their order on the wire.
const (
	colKeyClock = iota
	colClient
	colLeftClock
	colRightClock
	colInfo
	colString
	colParentInfo
	colType
	colLength
	numColumns
)

var columnNames = [numColumns]string{"key", "client", "origin clock", "right origin clock", "info", "string", "parent", "type", "length"}

// A column reads run-length coded values. Each column uses one of the three codes.
type column struct {
	reader
	value, step int64
	left        uint64 // how many values of the run are still to come
}

// nextByte reads the code for bytes, whose last run has no length and never ends.
func (c *column) nextByte() byte {
	if c.left == 0 {
		c.value, c.left = int64(c.byte()), math.MaxUint64
		if c.pos < len(c.buf) {
			c.left = c.uint() + 1
		}
	}
	c.left--
	return byte(c.value)
}

// nextUint reads the code for numbers, in which the sign announces a run.
func (c *column) nextUint() uint64 {
	if c.left == 0 {
		n, run := c.signed()
		c.value, c.left = int64(n), 1
		if run {
			c.left = c.uint() + 2
		}
	}
	c.left--
	return uint64(c.value)
}

func (c *column) nextAtMost(limit uint64) uint64 {
	n := c.nextUint()
	if n > limit {
		c.fail("%d is above the limit of %d", n, limit)
		return 0
	}
	return n
}

// nextClock reads the code for differences, in which the lowest bit announces a run.
func (c *column) nextClock() uint64 {
	if c.left == 0 {
		n, negative := c.signed()
		c.step, c.left = int64(n), 1
		if negative {
			c.step = -c.step
		}
		c.step >>= 1
		if n&1 != 0 {
			c.left = c.uint() + 2
		}
	}
	c.left--
	c.value += c.step
	if c.value < 0 || c.value > MaxClock {
		c.fail("clock %d is not from 0 to 2^32-1", c.value)
		c.value, c.step = 0, 0
	}
	return uint64(c.value)
}

// A stringColumn is one text, and then the length of each string in UTF-16 units.
type stringColumn struct {
	*column
	text []byte
	// half tells that the last string ended inside the surrogate pair that starts text.
	half bool
}

func (c *stringColumn) next() []byte {
	n := c.nextUint()
	if n == 0 || !c.half && n <= uint64(len(c.text)) && isASCII(c.text[:n]) {
		s := c.text[:n]
		c.text = c.text[n:]
		return s
	}
	var mended []byte
	if c.half {
		mended, c.text, c.half, n = []byte(replacement), c.text[4:], false, n-1
	}
	// Whole characters of three bytes for each unit hold at least n units, if the text does.
	end := int(min(3*n, uint64(len(c.text))))
	for end < len(c.text) && c.text[end]&0xc0 == 0x80 {
		end++
	}
	units := UTF16Len(c.text[:end])
	if n > uint64(units) {
		c.truncated()
		return nil
	}
	end, c.half = byteOffset(c.text[:end], uint32(units), uint32(n))
	s := c.text[:end]
	c.text = c.text[end:]
	if mended == nil && !c.half {
		return s
	}
	mended = append(mended, s...)
	if c.half {
		mended = append(mended, replacement...)
	}
	return mended
}

// A columnWriter writes one of the codes that a [column] reads.
type columnWriter struct {
	dst         []byte
	value, step int64
	count       uint64
}

func (w *columnWriter) putByte(b byte) {
	if w.count == 0 || w.value != int64(b) {
		if w.count > 0 {
			w.dst = appendUint(w.dst, w.count-1)
		}
		w.dst, w.value, w.count = append(w.dst, b), int64(b), 0
	}
	w.count++
}

func (w *columnWriter) putUint(n uint64) {
	if w.value != int64(n) {
		w.flushUints()
		w.value = int64(n)
	}
	w.count++
}

func (w *columnWriter) flushUints() { w.flush(uint64(w.value), w.count > 1) }

func (w *columnWriter) putClock(clock uint32) {
	if step := int64(clock) - w.value; step != w.step {
		w.flushClocks()
		w.step = step
	}
	w.value = int64(clock)
	w.count++
}

func (w *columnWriter) flushClocks() {
	n := 2 * w.step
	if w.count > 1 {
		n++
	}
	w.flush(uint64(max(n, -n)), n < 0)
}

func (w *columnWriter) flush(n uint64, negative bool) {
	if w.count > 0 {
		w.dst = appendSigned(w.dst, n, negative)
	}
	if w.count > 1 {
		w.dst = appendUint(w.dst, w.count-2)
	}
	w.count = 0
}

// appendSigned appends a number with its sign, which zero has too.
func appendSigned(dst []byte, n uint64, negative bool) []byte {
	first := byte(n & 0x3f)
	if negative {
		first |= 0x40
	}
	if n < 0x40 {
		return append(dst, first)
	}
	return appendUint(append(dst, first|0x80), n>>6)
}

package session

import (
	"encoding/binary"
	"math"
)

// A coder writes values to buf or reads them from it, so that each layout is
// stated once. After a failure it reads zeros.
type coder struct {
	buf     []byte
	reading bool
	failed  bool
	version uint8 // the format
}

func (c *coder) fail() { c.buf, c.failed = nil, true }

// require fails a read that has found something impossible.
func (c *coder) require(ok bool) {
	if c.reading && !ok {
		c.fail()
	}
}

// codeUint codes a number of at most limit as unsigned LEB128.
func codeUint[T ~uint8 | ~uint32 | ~uint64 | ~int | ~int64](c *coder, v *T, limit T) {
	if !c.reading {
		c.buf = binary.AppendUvarint(c.buf, uint64(*v))
		return
	}
	n, size := binary.Uvarint(c.buf)
	if size <= 0 || n > uint64(limit) {
		*v = 0
		c.fail()
		return
	}
	*v, c.buf = T(n), c.buf[size:]
}

func (c *coder) uint(v *uint64)  { codeUint(c, v, math.MaxUint64) }
func (c *coder) clock(v *uint32) { codeUint(c, v, math.MaxUint32) }
func (c *coder) int(v *int)      { codeUint(c, v, math.MaxInt) }

// time codes Unix seconds, up to the year 9999.
func (c *coder) time(v *int64) { codeUint(c, v, lastSecond) }

func (c *coder) bool(v *bool) {
	var n uint8
	if *v {
		n = 1
	}
	codeUint(c, &n, 1)
	*v = n == 1
}

// bytes codes bytes after their length. What it reads shares buf's memory.
func (c *coder) bytes(v *[]byte) {
	n := len(*v)
	c.int(&n)
	if !c.reading {
		c.buf = append(c.buf, *v...)
		return
	}
	*v = nil
	c.require(n <= len(c.buf))
	if n > 0 && !c.failed {
		*v, c.buf = c.buf[:n:n], c.buf[n:]
	}
}

func (c *coder) string(v *string) {
	b := []byte(*v)
	c.bytes(&b)
	if c.reading {
		*v = string(b)
	}
}

func (c *coder) key(v *Key) {
	if !c.reading {
		c.buf = append(c.buf, v[:]...)
		return
	}
	c.require(len(c.buf) >= len(v))
	if !c.failed {
		c.buf = c.buf[copy(v[:], c.buf):]
	}
}

func (c *coder) address(v *Address) {
	c.string(&v.Host)
	c.string(&v.Path)
	c.string(&v.Name)
}

// codeList codes a list after its length. It grows the list only as elements are read.
func codeList[T any](c *coder, list *[]T, each func(*T)) {
	n := len(*list)
	c.int(&n)
	for i := 0; i < n && !c.failed; i++ {
		if c.reading {
			*list = append(*list, *new(T))
		}
		each(&(*list)[i])
	}
}

func (c *coder) binding(b *Binding) {
	c.uint(&b.Client)
	c.address(&b.Session)
	c.key(&b.Key)
	c.bytes(&b.Signature)
}

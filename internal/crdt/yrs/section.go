package yrs

// A sectionWriter writes the structs of one client in update format v1, with a Skip for each gap.
type sectionWriter struct {
	dst   []byte
	count uint64
	next  uint32

	erasure *erasure // or nil
	// gc is the latest GC struct that the erasure has made, and gcAt and gcEnd are where its length is in dst.
	gc          Span
	gcAt, gcEnd int

	// An element's attributes follow each other, and each names it as parent.
	// Without this cache, encoding a drawing takes 15% longer.
	parent      ID
	parentBytes [2 * maxVarint]byte
	parentSize  int
}

// shortCopy is the size up to which names and content are copied without a call, in two halves.
// With plain appends, encoding a state takes 6 to 13% longer.
const shortCopy = 32

// maxOverhead bounds what writing a block touches, beyond its names and content.
const maxOverhead = 3 + 7*maxVarint + shortCopy

// writeKept writes what the erasure leaves of a block, which it may consume.
func (w *sectionWriter) writeKept(b *Block) {
	if w.erasure != nil {
		w.erasure.write(w, b)
	} else {
		w.write(b)
	}
}

// writeGC writes a GC struct, or lengthens the one before.
func (w *sectionWriter) writeGC(id ID, length uint32) {
	if w.gcEnd == len(w.dst) && w.gc.End == id.Clock && w.count > 0 {
		w.gc.End += length
		w.dst, w.next = appendUint(w.dst[:w.gcAt], uint64(w.gc.End-w.gc.Start)), w.gc.End
	} else {
		w.write(&Block{ID: id, Len: length})
		w.gc, w.gcAt = Span{id.Client, id.Clock, id.Clock + length}, len(w.dst)-uvarintLen(uint64(length))
	}
	w.gcEnd = len(w.dst)
}

func (w *sectionWriter) write(b *Block) {
	dst := withRoom(w.dst, maxOverhead+len(b.Root)+len(b.Key)+len(b.Content))
	buf, i := dst[:cap(dst)], len(dst)
	if w.count == 0 {
		i = putID(buf, i, b.ID)
	} else if b.Clock > w.next {
		buf[i] = byte(KindSkip)
		i = putUint(buf, i+1, uint64(b.Clock-w.next))
		w.count++
	}
	w.count++
	w.next = b.End()

	buf[i] = b.Info
	i++
	if b.HasOrigin() {
		i = putID(buf, i, b.Origin)
	}
	if b.HasRight() {
		i = putID(buf, i, b.Right)
	}
	if b.HasParent() {
		if b.Rooted {
			buf[i] = 1
			i = putUint(buf, i+1, uint64(len(b.Root)))
			i = putBytes(buf, i, b.Root)
		} else {
			if b.Parent != w.parent || w.parentSize == 0 {
				w.parent = b.Parent
				w.parentSize = putID(w.parentBytes[:], 0, b.Parent)
			}
			buf[i] = 0
			*(*[2 * maxVarint]byte)(buf[i+1:]) = w.parentBytes
			i += 1 + w.parentSize
		}
		if b.Info&infoKey != 0 {
			i = putUint(buf, i, uint64(len(b.Key)))
			i = putBytes(buf, i, b.Key)
		}
	}
	switch kind := b.Kind(); {
	case kind == KindString:
		i = putUint(buf, i, uint64(len(b.Content)))
	case kind.runs():
		i = putUint(buf, i, uint64(b.Len))
	}
	w.dst = buf[:putBytes(buf, i, b.Content)]
}

// putBytes copies value to buf[i:], overwriting at least shortCopy bytes, and returns where it ends.
func putBytes(buf []byte, i int, value []byte) int {
	if len(value) <= shortCopy && cap(value) >= shortCopy {
		to, from := (*[shortCopy]byte)(buf[i:]), (*[shortCopy]byte)(value[:shortCopy])
		*(*[16]byte)(to[:]), *(*[16]byte)(to[16:]) = [16]byte(from[:]), [16]byte(from[16:])
	} else {
		copy(buf[i:], value)
	}
	return i + len(value)
}

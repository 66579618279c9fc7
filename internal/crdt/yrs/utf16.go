package yrs

// replacement is U+FFFD, which stands for each half of a surrogate pair that was cut.
const replacement = "\uFFFD"

// UTF16Len returns the number of UTF-16 code units in valid UTF-8.
func UTF16Len(text []byte) int {
	if isASCII(text) {
		return len(text)
	}
	n := 0
	for _, c := range text {
		if c&0xc0 != 0x80 {
			n++
		}
		if c >= 0xf0 {
			n++
		}
	}
	return n
}

// byteOffset returns where code unit n starts in valid UTF-8 of length units.
// If that is the second half of a pair, it returns where the pair starts.
func byteOffset(text []byte, length, n uint32) (i int, inPair bool) {
	if int(length) == len(text) {
		return int(n), false
	}
	for ; n > 0; n-- {
		switch c := text[i]; {
		case c < 0x80:
			i++
		case c < 0xe0:
			i += 2
		case c < 0xf0:
			i += 3
		case n == 1:
			return i, true
		default:
			i += 4
			n--
		}
	}
	return i, false
}

// contentOffset is byteOffset for any kind of run.
func contentOffset(kind Kind, content []byte, length, n uint32) (i int, inPair bool) {
	r := reader{buf: content}
	switch kind {
	case KindString:
		return byteOffset(content, length, n)
	case KindAny:
		for range n {
			r.skipAny(0)
		}
	case KindJSON:
		for range n {
			r.bytes()
		}
	}
	return r.pos, false
}

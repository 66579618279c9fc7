package canonical

import "encoding/binary"

var escapes = [...]string{'&': "&amp;", '<': "&lt;", '"': "&quot;"}

// appendEscaped appends text with '&', '<' and the byte also escaped.
func appendEscaped(dst, text []byte, also byte) []byte {
	for {
		i := indexSpecial(text, also)
		if dst = append(dst, text[:i]...); i == len(text) {
			return dst
		}
		dst, text = append(dst, escapes[text[i]]...), text[i+1:]
	}
}

// indexSpecial returns the index of the first byte to escape, or len(text).
// Path data is long and has none, so it looks at eight bytes at a time.
func indexSpecial(text []byte, also byte) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	i := 0
	for ; i+8 <= len(text); i += 8 {
		word := binary.LittleEndian.Uint64(text[i:])
		a, b, c := word^'&'*ones, word^'<'*ones, word^uint64(also)*ones
		if ((a-ones)&^a|(b-ones)&^b|(c-ones)&^c)&highs != 0 { // one of them has a zero byte
			break
		}
	}
	for i < len(text) && text[i] != '&' && text[i] != '<' && text[i] != also {
		i++
	}
	return i
}

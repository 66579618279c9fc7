package xmlcanon

import "bytes"

const window = 512

var escapes = [...]string{'&': "&amp;", '<': "&lt;", '"': "&quot;"}

// appendEscaped appends text with '&', '<' and the byte also escaped.
func appendEscaped(dst, text []byte, also byte) []byte {
	for {
		i := indexSpecial(text, also)
		dst = append(dst, text[:i]...)
		if i == len(text) {
			return dst
		}
		dst, text = append(dst, escapes[text[i]]...), text[i+1:]
	}
}

// indexSpecial returns the index of the first byte to escape, or len(text).
func indexSpecial(text []byte, also byte) int {
	if len(text) < 16 {
		for i, c := range text {
			if c == '&' || c == '<' || c == also {
				return i
			}
		}
		return len(text)
	}
	// Path data is long and has none. A window keeps the searches short in text that has many.
	for start := 0; ; start += window {
		end := min(start+window, len(text))
		found := end
		for _, c := range [...]byte{'&', '<', also} {
			if i := bytes.IndexByte(text[start:found], c); i >= 0 {
				found = start + i
			}
		}
		if found < end || end == len(text) {
			return found
		}
	}
}

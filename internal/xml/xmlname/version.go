package xmlname

// IsRestricted reports whether r is a control character that XML 1.1 allows
// only as a character reference.
func IsRestricted(r rune) bool {
	return r >= 1 && r < ' ' && !IsSpace(byte(r)) || r >= 0x7F && r <= 0x9F && r != 0x85
}

// NeedsReference reports whether XML 1.1 would refuse r, or read it as a line
// end, if it stood for itself. CR is such a character in every version, and is left out.
func NeedsReference(r rune) bool { return IsRestricted(r) || r == 0x85 || r == 0x2028 }

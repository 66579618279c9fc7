package xmlbytes

import (
	"cmp"

	"golang.org/x/text/encoding"
)

// A Format is how a file's text is stored. The zero Format is UTF-8 with LF line ends.
type Format struct {
	encoding encoding.Encoding // nil for UTF-8
	name     string            // what the XML declaration calls it, if anything
	subset   string            // the key in subsets of the part of it that the file keeps to, if any
	bom      bool
	lineEnd  string // of most lines, or "" for LF
	archive  archive
}

// Merge returns base with the changes of both sides, in each of encoding, byte
// order mark, line ends and compression. Where both changed one, it has ours.
func Merge(base, ours, theirs Format) Format {
	f := ours
	switch {
	case ours.encoding != base.encoding:
	case theirs.encoding != base.encoding:
		f = theirs // whether there can be a mark depends on the encoding
	default:
		f.name, f.bom = pick(base.name, ours.name, theirs.name), pick(base.bom, ours.bom, theirs.bom)
		f.subset = pick(base.subset, ours.subset, theirs.subset)
	}
	f.lineEnd = pick(base.lineEnd, ours.lineEnd, theirs.lineEnd)
	f.archive = archive{}
	if pick(base.archive.packed != "", ours.archive.packed != "", theirs.archive.packed != "") {
		f.archive = pick(base.archive, ours.archive, theirs.archive)
	}
	return f
}

func pick[T comparable](base, ours, theirs T) T {
	if ours == base {
		return theirs
	}
	return ours
}

// InUTF8 returns f with UTF-8 for its encoding.
func (f Format) InUTF8() Format {
	f.encoding, f.name, f.subset = nil, "", ""
	return f
}

// NeedsDeclaration reports whether only a declaration can tell a reader f's encoding.
func (f Format) NeedsDeclaration() bool {
	return f.encoding != nil && !isUTF16(f.encoding)
}

// Declare returns the name of the encoding for a declaration that now has the
// given one. Either may be "", for none.
func (f Format) Declare(given string) string {
	wide := isUTF16(f.encoding)
	own, _ := named(f.name)
	switch {
	case given == "" && f.name == "":
		return ""
	case f.name != "" && (f.encoding != nil || f.bom || own == nil || isUTF16(own)):
		return f.name
	case wide:
		return "UTF-16"
	}
	e, known := named(given)
	if e != nil || !known {
		given = ""
	}
	return cmp.Or(given, "UTF-8")
}

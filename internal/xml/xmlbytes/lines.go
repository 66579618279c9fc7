package xmlbytes

import "strings"

// The line ends that only XML 1.1 has.
const (
	nextLine      = "\u0085"
	lineSeparator = "\u2028"
)

// lineEnds lists those of XML 1.1, each before any that starts it.
var lineEnds = [...]string{"\r\n", "\r" + nextLine, "\r", "\n", nextLine, lineSeparator}

// NormalizeLines turns the line ends of XML 1.0, or of XML 1.1, into LF.
func NormalizeLines(s string, v11 bool) string {
	if v11 {
		return replaceLineEnds(s, true, func(string) string { return "\n" })
	}
	line, rest, found := strings.Cut(s, "\r")
	if !found {
		return s
	}
	var b strings.Builder
	b.Grow(len(s))
	for ; found; line, rest, found = strings.Cut(rest, "\r") {
		b.WriteString(line)
		if !strings.HasPrefix(rest, "\n") {
			b.WriteByte('\n')
		}
	}
	b.WriteString(line)
	return b.String()
}

func replaceLineEnds(s string, v11 bool, with func(end string) string) string {
	var pairs []string
	for _, end := range lineEnds {
		if v11 || !isOnly11(end) {
			pairs = append(pairs, end, with(end))
		}
	}
	return strings.NewReplacer(pairs...).Replace(s)
}

func isOnly11(s string) bool {
	return strings.Contains(s, nextLine) || strings.Contains(s, lineSeparator)
}

// commonLineEnd returns how most lines end, with "" for LF.
func commonLineEnd(s string) string {
	if !strings.Contains(s, "\r") {
		return ""
	}
	crlf := strings.Count(s, "\r\n")
	lf, cr := strings.Count(s, "\n")-crlf, strings.Count(s, "\r")-crlf
	switch max(lf, crlf, cr) {
	case lf:
		return ""
	case crlf:
		return "\r\n"
	}
	return "\r"
}

// isRegular reports whether all lines end in the common way.
func isRegular(s, common string, v11 bool) bool {
	switch {
	case v11 && isOnly11(s):
		return false
	case common == "":
		return !strings.Contains(s, "\r")
	}
	return strings.Count(s, "\r")+strings.Count(s, "\n") == len(common)*strings.Count(s, common)
}

// noteLineEnds is [NormalizeLines] with a note on each line end but the common one.
func noteLineEnds(s, common string, v11 bool) string {
	return replaceLineEnds(s, v11, func(end string) string {
		if end == common || end == "\n" && common == "" {
			return "\n"
		}
		return note("\n", end)
	})
}

package scenario

import (
	"regexp"
	"strings"
	"sync"
)

// Placeholders are the parts of patterns that [Definition.String] shows by name, in the order in which they are replaced.
var Placeholders = []struct{ Pattern, Name, Meaning string }{
	{subjectPattern, "WHO", "a PEER, `everyone`, `in the end everyone`, `the import`, `the fork`, or after \"the update\" `every replica`"},
	{peerPattern, "PEER", "`Ana`, `Ben`, `Cy` or `Dee`: clients 1 to 4"},
	{nodePattern, "NODE", "`the root`, `#id`, `the text of #id`, a PATH, a root's name with keys and indexes as in `[\"cells\", 0]`, or `the match of //xpath`"},
	{pathPattern, "PATH", "indexes from the root element, as in `[0, 1]`"},
	{`(\[.*\])`, "PATH", ""},
	{`(Rae|Sam|each writer)`, "WRITER", "`Rae`, `Sam` or `each writer`: clients 1 and 2"},
	{keyPattern, "KEY", "`Olga`, `Pat`, `Quinn`, `Rita` or `anyone`"},
	{connectionPattern, "CONNECTION", "lowercase letters and a digit, as in `pat1`"},
	{sessionPattern, "SESSION", "a session's name in the first document, or a whole address"},
	{sourcePattern, "SOURCE", "the SESSION that edits come from"},
	{targetPattern, "TARGET", "the SESSION that they go to, or are shown over"},
	{quoted, "`TEXT`", "any text between backticks"},
	{hexPattern, "HEX", "bytes in lowercase hex, with spaces anywhere"},
	{`(\{.*\})`, "JSON", "an object, as in [the vector's field](../vectors/README.md#expectations)"},
	{`(\d+)`, "N", "a number"},
	{`(-?\d+)`, "N", ""},
	{`(\w+)`, "WORD", "a name, a label, a hash or an [error code](../docs/spec.md#error-codes)"},
	{`(\S+)`, "WORD", ""},
	{`(.+)`, "WORDS", "the rest of the line"},
}

var (
	optionalGroup = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\(\?:((?:[^()]|\([^()]*\))*)\)\?`) })
	optionalChar  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(\w)\?`) })
)

// String writes the step in the notation of features/STEPS.md.
func (d Definition) String() string {
	pattern := d.Pattern
	for _, p := range Placeholders {
		pattern = strings.ReplaceAll(pattern, p.Pattern, p.Name)
	}
	pattern = optionalGroup().ReplaceAllString(pattern, "[$1]")
	pattern = strings.NewReplacer("(?:", "(", " ?", " ", "^", "", "$", "").Replace(pattern)
	return optionalChar().ReplaceAllString(pattern, "[$1]")
}

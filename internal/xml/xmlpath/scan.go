package xmlpath

import (
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/xml/xmlname"
)

// A scanner cuts an expression into tokens, each of which is its own text.
type scanner struct {
	source string
	token  string // "" at the end
	rest   string // what follows the token, without leading space
	offset int    // of the token
}

var (
	numberToken = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(\d+(\.\d*)?|\.\d+)`) })
	otherToken  = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^("[^"]*"|'[^']*'|//|::|\.\.|[!<>]=|(?s:.)|)`)
	})
)

// next returns the token, and moves on.
func (s *scanner) next() string {
	token, rest := s.token, strings.TrimLeft(s.rest, xmlname.Space)
	n := nameLen(rest)
	switch {
	case n == 0:
		n = len(numberToken().FindString(rest))
	case strings.HasPrefix(rest[n:], ":*"):
		n += 2
	case strings.HasPrefix(rest[n:], ":") && nameLen(rest[n+1:]) > 0:
		n += 1 + nameLen(rest[n+1:])
	}
	if n == 0 {
		n = len(otherToken().FindString(rest))
	}
	s.token, s.rest, s.offset = rest[:n], strings.TrimLeft(rest[n:], xmlname.Space), len(s.source)-len(rest)
	return token
}

// nameLen returns the length of the name without a colon that starts s.
func nameLen(s string) int {
	s, _, _ = strings.Cut(s, ":")
	if n := xmlname.NameCharsLen(s); xmlname.IsNCName(s[:n]) {
		return n
	}
	return 0
}

func isNumber(token string) bool  { return numberToken().MatchString(token) }
func isLiteral(token string) bool { return len(token) > 1 && (token[0] == '"' || token[0] == '\'') }

// accept moves past a token if it is next.
func (s *scanner) accept(token string) bool {
	if s.token != token {
		return false
	}
	s.next()
	return true
}

func (s *scanner) expect(token string) {
	if !s.accept(token) {
		s.unexpected(strconv.Quote(token))
	}
}

func (s *scanner) unexpected(wanted string) {
	if s.token == "" {
		s.fail("expected %s, but the expression ends", wanted)
	}
	s.fail("expected %s at byte %d, not %.40q", wanted, s.offset, s.token)
}

// fail ends the work; [Evaluate] returns the error.
func (s *scanner) fail(format string, args ...any) {
	panic(errcode.InvalidXPath.Errorf("%.200q: "+format, append([]any{s.source}, args...)...))
}

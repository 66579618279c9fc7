package xmlname

import "strconv"

// A Scope is the stack of namespace declarations around a place in a document.
// The reader and the writer share it, so that they agree on which prefix a name
// gets when nothing says otherwise. The zero value has no bindings.
type Scope struct {
	stack    []entry
	byPrefix map[string]int // index+1 of the innermost entry
	byURI    map[string]int // the same, among entries with a prefix
	def      string
	invented int // the last N tried for a prefix nsN
}

type entry struct {
	Binding
	oldPrefix, oldURI int // what byPrefix and byURI held before
}

// Len returns the number of bindings, for [Scope.Truncate].
func (s *Scope) Len() int { return len(s.stack) }

// At returns the i-th binding, counted from the outermost.
func (s *Scope) At(i int) Binding { return s.stack[i].Binding }

// Bind adds a declaration.
func (s *Scope) Bind(prefix, uri string) {
	if s.byPrefix == nil {
		s.byPrefix, s.byURI = map[string]int{}, map[string]int{}
		s.stack = make([]entry, 0, 8)
	}
	s.stack = append(s.stack, entry{Binding{prefix, uri}, s.byPrefix[prefix], s.byURI[uri]})
	s.byPrefix[prefix] = len(s.stack)
	if prefix == "" {
		s.def = uri
	} else {
		s.byURI[uri] = len(s.stack)
	}
}

// Truncate drops all but the first n bindings.
func (s *Scope) Truncate(n int) {
	for len(s.stack) > n {
		e := s.stack[len(s.stack)-1]
		s.stack = s.stack[:len(s.stack)-1]
		s.byPrefix[e.Prefix], s.byURI[e.URI] = e.oldPrefix, e.oldURI
		if e.Prefix == "" {
			s.def = ""
			if e.oldPrefix > 0 {
				s.def = s.stack[e.oldPrefix-1].URI
			}
		}
	}
}

// BoundSince reports whether any binding after the first n declares prefix.
func (s *Scope) BoundSince(n int, prefix string) bool {
	return len(s.stack) > n && s.byPrefix[prefix] > n
}

// URI returns the namespace of a prefix. The empty prefix and "xml" always have one.
func (s *Scope) URI(prefix string) (string, bool) {
	switch prefix {
	case "":
		return s.def, true
	case "xml":
		return XML, true
	}
	if i := s.byPrefix[prefix]; i > 0 {
		return s.stack[i-1].URI, true
	}
	return "", false
}

// Prefix returns the usual prefix for a name in the namespace uri: none for an
// element in the default namespace or an attribute in no namespace, else the
// prefix last declared for uri, unless it has been redeclared since.
func (s *Scope) Prefix(uri string, attr bool) (string, bool) {
	switch {
	case attr && uri == "", !attr && uri == s.def:
		return "", true
	case uri == XML:
		return "xml", true
	}
	if i := s.byURI[uri]; i > 0 {
		p := s.stack[i-1].Prefix
		return p, s.byPrefix[p] == i
	}
	return "", false
}

// Pick returns wanted if that is a prefix of uri, and otherwise the usual prefix.
func (s *Scope) Pick(wanted, uri string, attr bool) (string, bool) {
	if wanted != "" {
		if bound, ok := s.URI(wanted); ok && bound == uri {
			return wanted, true
		}
	}
	return s.Prefix(uri, attr)
}

// Declare binds uri and returns its prefix. No namespace, and one with no
// wanted prefix that may be the default, become the default. Any other gets [Scope.Unused].
func (s *Scope) Declare(wanted, uri string, mayDefault bool) string {
	prefix := ""
	if uri != "" && (wanted != "" || !mayDefault) {
		prefix = s.Unused(wanted, uri)
	}
	s.Bind(prefix, uri)
	return prefix
}

// Unused returns a prefix for uri that hides none in scope: the wanted one or,
// with none, its fixed one; failing that, the next of ns1, ns2 and so on.
func (s *Scope) Unused(wanted, uri string) string {
	if wanted == "" {
		wanted, _ = FixedPrefix(uri)
	}
	for {
		if _, taken := s.URI(wanted); !taken {
			return wanted
		}
		s.invented++
		wanted = "ns" + strconv.Itoa(s.invented)
	}
}

// CanBind reports whether Namespaces in XML 1.0 allows the declaration.
func CanBind(prefix, uri string) bool {
	return prefix != "xmlns" && uri != XMLNS && (prefix == "xml") == (uri == XML) &&
		(prefix == "" || uri != "" && IsNCName(prefix))
}

// Package xmlname knows which names and characters XML can hold, and the
// namespaces that the format gives a meaning to.
//
// An expanded name is "{uri}local", or "local" when there is no namespace.
package xmlname

import (
	"strings"

	"github.com/xtxp/xtxp/errcode"
)

// Namespace URIs.
const (
	SVG      = "http://www.w3.org/2000/svg"
	XML      = "http://www.w3.org/XML/1998/namespace"
	XMLNS    = "http://www.w3.org/2000/xmlns/"
	XLink    = "http://www.w3.org/1999/xlink"
	Inkscape = "http://www.inkscape.org/namespaces/inkscape"
	Sodipodi = "http://sodipodi.sourceforge.net/DTD/sodipodi-0.dtd"
	XTXP     = "https://xtxp.link/ns"
)

// A Binding gives a prefix its namespace. The empty prefix is the default namespace.
type Binding struct{ Prefix, URI string }

// Attr returns the name of the attribute that declares b.
func (b Binding) Attr() QName {
	if b.Prefix == "" {
		return QName{Local: "xmlns"}
	}
	return QName{"xmlns", b.Prefix}
}

// A QName is a name as it is written in a tag.
type QName struct{ Prefix, Local string }

func (q QName) String() string {
	if q.Prefix == "" {
		return q.Local
	}
	return q.Prefix + ":" + q.Local
}

// Fixed lists the prefixes that edits may use without declaring them.
var Fixed = [...]Binding{
	{"inkscape", Inkscape}, {"sodipodi", Sodipodi}, {"svg", SVG}, {"xlink", XLink}, {"xml", XML},
}

// FixedPrefix returns the fixed prefix of a namespace, if it has one.
func FixedPrefix(uri string) (string, bool) {
	for _, b := range &Fixed {
		if b.URI == uri {
			return b.Prefix, true
		}
	}
	return "", false
}

// FixedURI returns the namespace of a fixed prefix.
func FixedURI(prefix string) (string, bool) {
	for _, b := range &Fixed {
		if b.Prefix == prefix {
			return b.URI, true
		}
	}
	return "", false
}

// Split takes an expanded name apart. Any other string is all local name.
func Split(expanded string) (uri, local string) {
	if expanded != "" && expanded[0] == '{' {
		if i := strings.LastIndexByte(expanded, '}'); i > 0 {
			return expanded[1:i], expanded[i+1:]
		}
	}
	return "", expanded
}

// Join returns the expanded name of local in the namespace uri.
func Join(uri, local string) string {
	if uri == "" {
		return local
	}
	return "{" + uri + "}" + local
}

// Expand turns "local", "{uri}local" or a name with a fixed prefix into an
// expanded name. It refuses namespace declarations and what XML cannot hold.
func Expand(name string) (string, error) { return ExpandWith(name, FixedURI) }

// ExpandWith is [Expand] for the prefixes that namespace knows.
func ExpandWith(name string, namespace func(prefix string) (string, bool)) (string, error) {
	if IsNCName(name) && name != "xmlns" {
		return name, nil
	}
	uri, local := Split(name)
	prefix, rest, prefixed := strings.Cut(local, ":")
	prefixed = prefixed && local == name
	switch {
	case uri == XMLNS, uri == "" && local == "xmlns", prefixed && prefix == "xmlns":
		return "", errcode.InvalidName.Errorf("%q is a namespace declaration; write names as {uri}local", name)
	case prefixed && IsNCName(prefix) && IsNCName(rest):
		if uri, ok := namespace(prefix); ok {
			return Join(uri, rest), nil
		}
		return "", errcode.InvalidName.Errorf("the prefix of %q is neither fixed nor the document's; write it as {uri}%s", name, rest)
	case !IsNCName(local) || IndexInvalid(uri) >= 0:
		return "", errcode.InvalidName.Errorf("%q is not an XML name", name)
	case uri == "":
		return local, nil
	}
	return name, nil
}

package xmlread

import (
	"hash/maphash"
	"strings"

	"github.com/xtxp/xtxp/internal/xml/xmllimit"
	"github.com/xtxp/xtxp/internal/xml/xmlname"
)

// leavesUnread reports whether a reference is well-formed, in text or in a
// value, but stands for something outside the input (XML 1.0, 4.1).
func (d *DTD) leavesUnread(ref string, inValue bool) bool {
	if e := d.entities[ref]; e != nil {
		return e.external && !e.unparsed && !inValue
	}
	return d.unread != "" && !d.standalone
}

// Allows reports whether a reference that another DOCTYPE left unread can stand under this one.
func (d *DTD) Allows(ref string, inValue bool) bool {
	if e := d.entities[ref]; e != nil && !e.external {
		return !strings.ContainsAny(e.value, "<&") && !strings.Contains(e.value, "]]>")
	}
	return d.leavesUnread(ref, inValue)
}

// CutReference returns the reference to a general entity that starts s, or "".
func CutReference(s string) (ref, rest string) {
	if !strings.HasPrefix(s, "&") {
		return "", s
	}
	end := 1 + xmlname.NCNameLen(s[1:])
	if end == 1 || !strings.HasPrefix(s[end:], ";") {
		return "", s
	}
	return s[:end+1], s[end+1:]
}

var seed = maphash.MakeSeed()

// Fingerprint returns a hash of what the entities that source refers to stand
// for, or 0 if there are none. Source reads alike under DTDs that agree on it.
func (d *DTD) Fingerprint(source string) uint64 { return d.fingerprint(source, 0) }

func (d *DTD) fingerprint(source string, depth int) (sum uint64) {
	for {
		i := strings.IndexByte(source, '&')
		if i < 0 || depth > xmllimit.MaxEntityDepth {
			return sum
		}
		ref, _ := CutReference(source[i:])
		source = source[i+1:]
		if ref != "" && predefined(ref) == 0 {
			sum = maphash.Comparable(seed, [2]uint64{sum, d.fingerprintOf(ref, depth)}) | 1
		}
	}
}

func (d *DTD) fingerprintOf(ref string, depth int) uint64 {
	e := d.entities[ref]
	if e == nil || e.external {
		return maphash.Comparable(seed, [2]bool{d.leavesUnread(ref, false), d.leavesUnread(ref, true)})
	}
	if e.fingerprint == 0 {
		e.fingerprint = maphash.String(seed, e.value) | 1 // which also ends a cycle
		e.fingerprint += d.fingerprint(e.value, depth+1) << 1
	}
	return e.fingerprint
}

// HasTokens reports whether an attribute is declared with a type whose values
// have their spaces collapsed. A nil list declares nothing.
func (l *Attlist) HasTokens(qname string) bool { return l != nil && l.tokens[qname] }

// Binds reports whether an element has a namespace declaration by default. A nil list has none.
func (l *Attlist) Binds(prefix, uri string) bool {
	return l != nil && l.bound[xmlname.Binding{Prefix: prefix, URI: uri}]
}

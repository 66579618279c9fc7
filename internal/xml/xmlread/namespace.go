package xmlread

import (
	"github.com/beevik/etree"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/xml/xmlname"
)

// start sends an element's start tag.
func (w *walker) start(e *etree.Element) error {
	name, err := w.resolve(e)
	if err == nil {
		w.sink.Start(name, w.attrs, w.spelling)
	}
	return err
}

// resolve binds an element's declarations, fills w.attrs and w.spelling, and
// returns its expanded name.
func (w *walker) resolve(e *etree.Element) (string, error) {
	w.elements++
	w.attrs, w.spelling = w.attrs[:0], w.spelling[:0]
	outer := w.scope.Len()
	for i := range e.Attr {
		a := &e.Attr[i]
		if err := w.checkText(a.Value); err != nil {
			return "", err
		}
		if prefix, ok := declares(a); ok {
			if w.scope.BoundSince(outer, prefix) {
				return "", errcode.MalformedXML.Errorf("attribute %q is repeated", a.FullKey())
			}
			if !xmlname.CanBind(prefix, a.Value) || a.Key == "" {
				return "", errcode.MalformedXML.Errorf("%s=%.80q is not a legal namespace declaration", a.FullKey(), a.Value)
			}
			w.scope.Bind(prefix, a.Value)
			w.spelling = append(w.spelling, a.FullKey(), a.Value)
		}
	}
	name, err := w.expand(e.Space, e.Tag, false)
	if err != nil {
		return "", err
	}
	for i := range e.Attr {
		a := &e.Attr[i]
		if _, ok := declares(a); ok {
			continue
		}
		name, err := w.expand(a.Space, a.Key, true)
		if err != nil {
			return "", err
		}
		w.attrs = append(w.attrs, Attr{name, a.Value})
	}
	if name, ok := repeated(w.attrs); ok {
		return "", errcode.MalformedXML.Errorf("attribute %q is repeated", name)
	}
	return name, nil
}

// declares returns the prefix that a declares, if it is a namespace declaration.
func declares(a *etree.Attr) (string, bool) {
	if a.Space == "" {
		return "", a.Key == "xmlns"
	}
	return a.Key, a.Space == "xmlns"
}

// expand resolves one name, and notes its prefix if that is not the usual one.
func (w *walker) expand(prefix, local string, attr bool) (string, error) {
	if w.source == nil && !xmlname.IsNCName(local) {
		return "", errcode.InvalidName.Errorf("%q is not an XML name", local)
	}
	if attr && prefix == "" {
		return local, nil
	}
	uri, declared := w.scope.URI(prefix)
	if !declared {
		return "", errcode.MalformedXML.Errorf("the prefix of %q is not declared", prefix+":"+local)
	}
	if uri == "" {
		return local, nil
	}
	if !attr && xmlname.Reserved(uri, local) {
		return "", errcode.ReservedName.Errorf("%s cannot be used as an element", xmlname.Join(uri, local))
	}
	name := w.intern(uri, local)
	if prefix != "" {
		if usual, ok := w.scope.Prefix(uri, attr); !ok || usual != prefix {
			key := ""
			if attr {
				key = name
			}
			w.spelling = append(w.spelling, key, prefix)
		}
	}
	w.nameBytes += int64(len(name))
	if w.maxNameBytes > 0 && w.nameBytes > w.maxNameBytes {
		return "", errcode.LimitExceeded.Errorf("with their namespaces written out, the names exceed %d bytes", w.maxNameBytes)
	}
	return name, nil
}

// intern returns an expanded name, allocating each only once in a large input.
func (w *walker) intern(uri, local string) string {
	if w.elements < 4 {
		return xmlname.Join(uri, local)
	}
	key := [2]string{uri, local}
	name, ok := w.names[key]
	if !ok {
		if w.names == nil {
			w.names = map[[2]string]string{}
		}
		name = xmlname.Join(uri, local)
		w.names[key] = name
	}
	return name
}

// repeated returns a name that two of the attributes have.
func repeated(attrs []Attr) (string, bool) {
	if len(attrs) <= 24 {
		for i := 1; i < len(attrs); i++ {
			for _, a := range attrs[:i] {
				if a.Name == attrs[i].Name {
					return a.Name, true
				}
			}
		}
		return "", false
	}
	seen := make(map[string]bool, len(attrs))
	for _, a := range attrs {
		if seen[a.Name] {
			return a.Name, true
		}
		seen[a.Name] = true
	}
	return "", false
}

package xmlread

import (
	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/xml/xmllimit"
	"github.com/xtxp/xtxp/internal/xml/xmlname"
)

// A resolver expands the names of start tags.
type resolver struct {
	scope  xmlname.Scope
	outer  []int // the length of scope around each open element
	tags   int
	around func(prefix string) (string, bool)
	budget *xmllimit.Budget

	expanded map[[2]string]string // by namespace and local name
	spelling []string
}

// A Context is what the names of a fragment mean unless it declares otherwise, beside the fixed prefixes.
type Context struct {
	Default   string
	Namespace func(prefix string) (uri string, ok bool) // or nil
}

// startFragment declares what inserted XML starts with.
func (r *resolver) startFragment(around Context) {
	r.around = around.Namespace
	for _, b := range &xmlname.Fixed {
		r.scope.Bind(b.Prefix, b.URI)
	}
	if around.Default != "" {
		r.scope.Bind("", around.Default)
	}
}

// start takes a tag whose names are local, binds its declarations, and gives it
// its expanded names and its spelling.
func (r *resolver) start(t *Token, budget *xmllimit.Budget) (err error) {
	r.budget = budget
	r.tags++
	r.outer, r.spelling = append(r.outer, r.scope.Len()), r.spelling[:0]
	for i := range t.Attrs {
		if prefix, ok := t.Attrs[i].declared(); ok {
			if err := r.declare(&t.Attrs[i], prefix); err != nil {
				return err
			}
		}
	}
	t.Name, err = r.expand(t.Prefix, t.Name, false)
	for i := 0; i < len(t.Attrs) && err == nil; i++ {
		if a := &t.Attrs[i]; a.Prefix != "" {
			a.Name, err = r.expand(a.Prefix, a.Name, true)
		}
	}
	if err != nil {
		return err
	}
	if name, ok := repeated(t.Attrs); ok {
		return errcode.MalformedXML.Errorf("attribute %q is repeated", name)
	}
	t.Spelling = r.spelling
	return nil
}

func (r *resolver) end() {
	last := len(r.outer) - 1
	r.scope.Truncate(r.outer[last])
	r.outer = r.outer[:last]
}

// declared returns the prefix that an attribute with a local name declares, if it is a declaration.
func (a *Attr) declared() (string, bool) {
	if a.Prefix == "" {
		return "", a.Name == "xmlns"
	}
	return a.Name, a.Prefix == "xmlns"
}

func (r *resolver) declare(a *Attr, prefix string) error {
	name := xmlname.QName{Prefix: a.Prefix, Local: a.Name}.String()
	if r.scope.BoundSince(r.outer[len(r.outer)-1], prefix) {
		return errcode.MalformedXML.Errorf("attribute %q is repeated", name)
	}
	if !xmlname.CanBind(prefix, a.Value) || a.Name == "" {
		return errcode.MalformedXML.Errorf("%s=%.80q is not a legal namespace declaration", name, a.Value)
	}
	r.scope.Bind(prefix, a.Value)
	r.spelling = append(r.spelling, name, a.Value)
	a.Name, a.Prefix, a.Declares = name, "", true
	return nil
}

// expand resolves one name, and notes its prefix if that is not the usual one.
func (r *resolver) expand(prefix, local string, attr bool) (string, error) {
	uri, declared := r.scope.URI(prefix)
	if !declared && r.around != nil {
		uri, declared = r.around(prefix)
		if declared {
			prefix = "" // it needs no spelling: export finds it around the fragment
		}
	}
	if !declared {
		return "", errcode.MalformedXML.Errorf("the prefix of %q is not declared", prefix+":"+local)
	}
	if uri == "" {
		return local, nil
	}
	name := r.join(uri, local)
	if !attr && KindOf(name) != Element {
		return "", errcode.ReservedName.Errorf("%s cannot be used as an element", name)
	}
	if prefix != "" {
		if usual, ok := r.scope.Prefix(uri, attr); !ok || usual != prefix {
			key := ""
			if attr {
				key = name
			}
			r.spelling = append(r.spelling, key, prefix)
		}
	}
	return name, r.budget.Names(len(name))
}

// join returns an expanded name, allocating each only once in a large input.
func (r *resolver) join(uri, local string) string {
	if r.tags < 4 {
		return xmlname.Join(uri, local)
	}
	key := [2]string{uri, local}
	name, ok := r.expanded[key]
	if !ok {
		if r.expanded == nil {
			r.expanded = map[[2]string]string{}
		}
		name = xmlname.Join(uri, local)
		r.expanded[key] = name
	}
	return name
}

// repeated returns a name that two of the attributes have.
func repeated(attrs []Attr) (string, bool) {
	if len(attrs) <= 24 {
		for i := 1; i < len(attrs); i++ {
			for j := range i {
				if attrs[j].Name == attrs[i].Name {
					return attrs[i].Name, true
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

package xmlread

import (
	"strings"

	"github.com/beevik/etree"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/xml/xmlname"
)

// An Attr is an attribute under its expanded name.
type Attr struct{ Name, Value string }

// A Sink receives nodes in document order. It may keep the strings that it is
// given, but not the slices. After an error it has seen only part of the input.
type Sink interface {
	// Start opens an element; attrs are in source order. spelling is pairs of
	// strings: "xmlns" or "xmlns:p" and a URI for each declaration, then an
	// attribute's name ("" for the element) and its prefix wherever that is
	// not the usual one ([xmlname.Scope.Prefix]).
	Start(name string, attrs []Attr, spelling []string)
	End()
	Text(string)
	Comment(string)
	CDATA(string)
	PI(target, data string)
	Doctype(string)
	Decl(version, standalone string)
}

// Walk sends a document to sink. It resolves namespaces, joins adjacent text,
// drops space outside the root, and refuses a tree that XML cannot hold.
func Walk(d *etree.Document, sink Sink) error {
	if d == nil {
		return errcode.MalformedXML.Errorf("there is no document")
	}
	w := walker{sink: sink}
	return w.document(d.Child)
}

// WalkFragment is [Walk] for the content of an element. The fixed prefixes
// need no declaration, and defaultNS is the default namespace.
func WalkFragment(tokens []etree.Token, defaultNS string, sink Sink) error {
	w := walker{sink: sink}
	return w.fragment(tokens, defaultNS)
}

type walker struct {
	sink       Sink
	source     *prepass // which has checked the names and characters; nil for a built tree
	standalone bool
	elements   int // how many have been reached

	// Every name is stored with its namespace, so a long URI multiplies.
	nameBytes, maxNameBytes int64

	scope    xmlname.Scope
	names    map[[2]string]string // namespace and local name to expanded name
	attrs    []Attr
	spelling []string
}

func (w *walker) fragment(tokens []etree.Token, defaultNS string) error {
	for _, b := range &xmlname.Fixed {
		w.scope.Bind(b.Prefix, b.URI)
	}
	if defaultNS != "" {
		w.scope.Bind("", defaultNS)
	}
	_, err := w.content(tokens, false)
	return err
}

func (w *walker) document(tokens []etree.Token) error {
	var begun, doctype, root bool
	for len(tokens) > 0 {
		var err error
		here := tokens
		tokens = tokens[1:]
		switch t := here[0].(type) {
		case *etree.CharData:
			if t == nil || t.IsCData() || strings.Trim(strings.TrimPrefix(t.Data, bom), xmlname.Space) != "" {
				return errcode.MalformedXML.Errorf("text outside the root element")
			}
			continue
		case *etree.Directive:
			if t == nil || doctype || root {
				return errcode.MalformedXML.Errorf("a DOCTYPE may stand only once, before the root element")
			}
			doctype, err = true, w.doctype(t.Data)
		case *etree.Element:
			if t == nil {
				return w.leaf(t)
			}
			if root {
				return errcode.MalformedXML.Errorf("more than one root element")
			}
			root = true
			tokens, err = w.content(here, true)
		default:
			if pi, ok := t.(*etree.ProcInst); ok && pi != nil && pi.Target == "xml" && !begun {
				err = w.decl(pi.Inst)
			} else {
				err = w.leaf(t)
			}
		}
		if err != nil {
			return err
		}
		begun = true
	}
	if !root {
		return errcode.MalformedXML.Errorf("there is no root element")
	}
	return nil
}

func (w *walker) decl(inst string) error {
	d, err := parseDecl(inst)
	if err == nil {
		w.standalone = d.standalone == "yes"
		w.sink.Decl(d.version, d.standalone)
	}
	return err
}

func (w *walker) doctype(directive string) error {
	text, ok := strings.CutPrefix(directive, "DOCTYPE")
	if !ok || text == "" || !xmlname.IsSpace(text[0]) {
		return errcode.MalformedXML.Errorf("<!%.20s is not a DOCTYPE", directive)
	}
	text = strings.Trim(text, xmlname.Space)
	if w.source == nil {
		if _, err := ParseDoctype(text, w.standalone); err != nil {
			return err
		}
	}
	w.sink.Doctype(text)
	return nil
}

// A frame is what to go back to when an open element ends.
type frame struct {
	rest  []etree.Token
	scope int
}

// content sends tokens and everything inside them. If one is set it stops after
// the first element, and returns the tokens that follow.
func (w *walker) content(rest []etree.Token, one bool) ([]etree.Token, error) {
	stack := make([]frame, 0, 16)
	for len(rest) > 0 || len(stack) > 0 {
		var err error
		if len(rest) == 0 {
			f := stack[len(stack)-1]
			stack, rest = stack[:len(stack)-1], f.rest
			w.scope.Truncate(f.scope)
			w.sink.End()
			if one && len(stack) == 0 {
				break
			}
		} else if e, ok := rest[0].(*etree.Element); ok && e != nil {
			if len(stack) == MaxDepth {
				return nil, errTooDeep()
			}
			stack = append(stack, frame{rest[1:], w.scope.Len()})
			rest, err = e.Child, w.start(e)
		} else if text, n := joinText(rest); n > 0 {
			rest = rest[n:]
			err = w.checkText(text)
			if err == nil && text != "" {
				w.sink.Text(text)
			}
		} else if w.atCut(rest[0]) {
			rest, err = w.resume(stack)
		} else {
			rest, err = rest[1:], w.leaf(rest[0])
		}
		if err != nil {
			return nil, err
		}
	}
	return rest, nil
}

// joinText returns the text that starts tokens, and how many tokens hold it.
func joinText(tokens []etree.Token) (string, int) {
	n := 0
	for ; n < len(tokens); n++ {
		if c, ok := tokens[n].(*etree.CharData); !ok || c == nil || c.IsCData() {
			break
		}
	}
	if n == 1 {
		return tokens[0].(*etree.CharData).Data, 1
	}
	var b strings.Builder
	for _, t := range tokens[:n] {
		b.WriteString(t.(*etree.CharData).Data)
	}
	return b.String(), n
}

// leaf sends a CDATA section, a comment or a processing instruction.
func (w *walker) leaf(t etree.Token) error {
	switch t := t.(type) {
	case *etree.CharData:
		if t == nil {
			break
		}
		if err := w.checkText(t.Data); err != nil {
			return err
		}
		w.sink.CDATA(t.Data)
		return nil
	case *etree.Comment:
		if t == nil {
			break
		}
		if strings.Contains(t.Data, "--") || strings.HasSuffix(t.Data, "-") {
			return errcode.MalformedXML.Errorf(`a comment cannot contain "--" or end in "-"`)
		}
		if err := w.checkText(t.Data); err != nil {
			return err
		}
		w.sink.Comment(t.Data)
		return nil
	case *etree.ProcInst:
		if t == nil {
			break
		}
		if !IsTarget(t.Target) {
			return errcode.InvalidName.Errorf("%q cannot be the target of a processing instruction", t.Target)
		}
		if strings.Contains(t.Inst, "?>") {
			return errcode.MalformedXML.Errorf(`a processing instruction cannot contain "?>"`)
		}
		if err := w.checkText(t.Inst); err != nil {
			return err
		}
		w.sink.PI(t.Target, strings.TrimLeft(t.Inst, xmlname.Space))
		return nil
	case *etree.Directive:
		return errcode.MalformedXML.Errorf("a DOCTYPE may stand only once, before the root element")
	}
	return errcode.MalformedXML.Errorf("a token of type %T is nil or not an XML node", t)
}

// IsTarget reports whether s can be the target of a processing instruction.
func IsTarget(s string) bool { return xmlname.IsNCName(s) && !strings.EqualFold(s, "xml") }

func (w *walker) checkText(s string) error {
	if w.source != nil {
		return nil
	}
	return xmlname.CheckText(s)
}

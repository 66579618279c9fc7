package xmlread

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"github.com/beevik/etree"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/xml/xmllimit"
	"github.com/xtxp/xtxp/internal/xml/xmlname"
)

// Walk sends a document to sink. It resolves namespaces, joins adjacent text,
// drops space outside the root, and refuses a tree that XML cannot hold.
func Walk(d *etree.Document, sink Sink) error {
	if d == nil {
		return errcode.MalformedXML.Errorf("there is no document")
	}
	w := walker{sink: sink, budget: new(xmllimit.Budget)}
	return w.document(d.Child)
}

// WalkFragment is [Walk] for the content of an element.
func WalkFragment(tokens []etree.Token, around Context, sink Sink) error {
	w := walker{sink: sink, budget: new(xmllimit.Budget)}
	w.names.startFragment(around)
	return w.content(tokens, 0)
}

// A walker checks what the parser's grammar would have, since a program can put anything in an etree.
type walker struct {
	sink   Sink
	budget *xmllimit.Budget
	names  resolver
	text   joiner
	attrs  []Attr
	token  Token
}

func (w *walker) send(t Token) error {
	if err := xmlname.CheckText(t.Text); err != nil {
		return err
	}
	w.budget.Earn(len(t.Text))
	w.token = t
	w.sink(&w.token)
	return nil
}

func checkNotNil(tokens []etree.Token) error {
	if slices.ContainsFunc(tokens, func(t etree.Token) bool { return t == nil || reflect.ValueOf(t).IsZero() }) {
		return errcode.MalformedXML.Errorf("a token is nil")
	}
	return nil
}

func (w *walker) document(tokens []etree.Token) error {
	if err := checkNotNil(tokens); err != nil {
		return err
	}
	var begun, doctype, root bool
	var d decl
	for _, t := range tokens {
		var err error
		switch t := t.(type) {
		case *etree.CharData:
			if t.IsCData() || strings.Trim(strings.TrimPrefix(t.Data, "\uFEFF"), xmlname.Space) != "" {
				return errcode.MalformedXML.Errorf("text outside the root element")
			}
			continue
		case *etree.Directive:
			if doctype || root {
				return w.leaf(t)
			}
			doctype, err = true, w.doctype(t.Data, d)
		case *etree.Element:
			if root {
				return errcode.MalformedXML.Errorf("more than one root element")
			}
			root, err = true, w.element(t, 0)
		case *etree.ProcInst:
			if t.Target != "xml" || begun {
				err = w.leaf(t)
				break
			}
			d, err = parseDecl(t.Inst)
			if err == nil {
				err = w.send(d.token())
			}
		default:
			err = w.leaf(t)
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

func (w *walker) doctype(directive string, d decl) error {
	text, ok := strings.CutPrefix(directive, "DOCTYPE")
	if !ok || text == "" || !xmlname.IsSpace(text[0]) {
		return errcode.MalformedXML.Errorf("<!%.20s is not a DOCTYPE", directive)
	}
	text = strings.Trim(text, xmlname.Space)
	if _, err := ParseDoctype(text, d.version, d.standalone); err != nil {
		return err
	}
	return w.send(Token{Kind: Doctype, Text: text})
}

// content sends the children of an element at a depth.
func (w *walker) content(tokens []etree.Token, depth int) error {
	if err := checkNotNil(tokens); err != nil {
		return err
	}
	for _, t := range tokens {
		if c, ok := t.(*etree.CharData); ok && !c.IsCData() {
			w.text.add(c.Data)
			continue
		}
		err := w.sendText()
		if err != nil {
			return err
		}
		if e, ok := t.(*etree.Element); ok {
			err = w.element(e, depth)
		} else {
			err = w.leaf(t)
		}
		if err != nil {
			return err
		}
	}
	return w.sendText()
}

func (w *walker) sendText() error {
	if text := w.text.take(); text != "" {
		return w.send(Token{Kind: Text, Text: text})
	}
	return nil
}

func (w *walker) element(e *etree.Element, depth int) error {
	if depth == xmllimit.MaxDepth {
		return xmllimit.TooDeep()
	}
	err := checkName(e.Tag)
	w.budget.Earn(len("</>") + len(e.Space) + len(e.Tag))
	w.attrs = w.attrs[:0]
	for _, a := range e.Attr {
		err = cmp.Or(err, xmlname.CheckText(a.Value))
		if a.Space != "xmlns" {
			err = cmp.Or(err, checkName(a.Key))
		}
		w.budget.Earn(len(` =""`) + len(a.Space) + len(a.Key) + len(a.Value))
		w.attrs = append(w.attrs, Attr{Name: a.Key, Prefix: a.Space, Value: a.Value})
	}
	if err != nil {
		return err
	}
	w.token = Token{Kind: Element, Name: e.Tag, Prefix: e.Space, Attrs: w.attrs}
	if err := w.names.start(&w.token, w.budget); err != nil {
		return err
	}
	w.sink(&w.token)
	if err := w.content(e.Child, depth+1); err != nil {
		return err
	}
	w.names.end()
	return w.send(Token{})
}

func checkName(local string) error {
	if !xmlname.IsNCName(local) {
		return errcode.InvalidName.Errorf("%q is not an XML name", local)
	}
	return nil
}

// leaf sends a CDATA section, a comment or a processing instruction.
func (w *walker) leaf(t etree.Token) error {
	switch t := t.(type) {
	case *etree.CharData:
		return w.send(Token{Kind: CDATA, Text: t.Data})
	case *etree.Comment:
		if strings.Contains(t.Data, "--") || strings.HasSuffix(t.Data, "-") {
			return errcode.MalformedXML.Errorf(`a comment cannot contain "--" or end in "-"`)
		}
		return w.send(Token{Kind: Comment, Text: t.Data})
	case *etree.ProcInst:
		if !IsTarget(t.Target) {
			return errcode.InvalidName.Errorf("%q cannot be the target of a processing instruction", t.Target)
		}
		if strings.Contains(t.Inst, "?>") {
			return errcode.MalformedXML.Errorf(`a processing instruction cannot contain "?>"`)
		}
		return w.send(Token{Kind: PI, Name: t.Target, Text: strings.TrimLeft(t.Inst, xmlname.Space)})
	case *etree.Directive:
		return errcode.MalformedXML.Errorf("a DOCTYPE may stand only once, before the root element")
	}
	return errcode.MalformedXML.Errorf("a token of type %T is not an XML node", t)
}

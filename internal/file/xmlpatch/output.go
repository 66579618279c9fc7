package xmlpatch

import (
	"strconv"
	"strings"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/file/xmlfile"
	"github.com/xtxp/xtxp/internal/xml/xmllimit"
	"github.com/xtxp/xtxp/internal/xml/xmlname"
	"github.com/xtxp/xtxp/internal/xml/xmlread"
	"github.com/xtxp/xtxp/tree"
)

// patchNamespace is that of the patch document format of RFC 7351.
const patchNamespace = "urn:ietf:rfc:7351"

// An output is a patch being written, with the names and selectors that it uses.
type output struct {
	root      *xmlfile.Node
	scope     xmlname.Scope     // what root declares
	rebound   bool              // some prefix has more than one meaning in the documents
	xmlIDs    [2]map[string]int // how many elements of each document have an xml:id and no id
	positions xmlfile.Positions
	selectors xmlfile.Table[string] // of elements
	budget    xmllimit.Budget       // for the selectors, which repeat the names of ancestors
	err       error

	unread   bool // the patch refers to an entity outside the documents
	controls bool // it has a character that only XML 1.1 can hold
}

func newOutput(old, updated *xmlfile.Node) *output {
	o := &output{
		root:   &xmlfile.Node{Kind: tree.KindElement, Name: xmlname.Join(patchNamespace, "patch"), Prefix: "p"},
		xmlIDs: [2]map[string]int{{}, {}},
	}
	o.budget.Earn(old.Size() + updated.Size())
	declared := map[string]string{}
	for side, top := range [...]*xmlfile.Node{old, updated} {
		for n := range top.All() {
			for i := range n.Attrs {
				a := &n.Attrs[i]
				if a.Name == xmlfile.XMLID && n.Attr("id") == nil {
					o.xmlIDs[side][a.Value]++
				} else if prefix, ok := a.Declares(); ok && prefix != "" {
					o.rebound = o.rebound || declared[prefix] != "" && declared[prefix] != a.Value
					declared[prefix] = a.Value
				}
			}
		}
	}
	for declared[o.root.Prefix] != "" {
		o.root.Prefix += "p"
	}
	o.bind(o.root.Prefix, patchNamespace)
	if uri := old.Child(tree.KindElement).Value("xmlns"); uri != "" {
		o.bind("", uri)
	}
	return o
}

func (o *output) spend(n int) {
	if o.err == nil && o.budget.Names(n) != nil {
		o.err = errcode.LimitExceeded.Errorf("the patch's selectors would repeat long names until it is many times the size of the files")
	}
}

func (o *output) bind(prefix, uri string) {
	o.noteChars(uri)
	o.scope.Bind(prefix, uri)
	o.root.Attrs = append(o.root.Attrs, xmlfile.Declaration(prefix, uri))
}

// prefix returns a prefix for uri: the wanted one, unless that has another meaning.
// It is never empty, since not every reader applies the default namespace to selectors.
func (o *output) prefix(want, uri string) string {
	if want == "" {
		want, _ = xmlname.FixedPrefix(uri)
	}
	bound, taken := o.scope.URI(want)
	if want != "" && taken && bound == uri {
		return want
	}
	if usual, ok := o.scope.Prefix(uri, true); taken && ok {
		return usual
	}
	want = o.scope.Unused(want, uri)
	o.bind(want, uri)
	return want
}

// name returns an expanded name as selectors write it.
func (o *output) name(expanded, prefix string) string {
	if uri, local := xmlname.Split(expanded); uri != "" && o.err == nil {
		prefix = o.prefix(prefix, uri)
		o.spend(len(prefix))
		return prefix + ":" + local
	}
	return expanded
}

// sel returns the selector of a node of the old document.
func (d *differ) sel(n *xmlfile.Node) string {
	if n.Kind == tree.KindTop || d.err != nil {
		return ""
	} else if n.Kind != tree.KindElement {
		return d.sel(n.Parent) + "/" + d.positions.LeafStep(n)
	}
	s := d.selectors.Get(n)
	if s == "" {
		s = d.sel(n.Parent) + "/" + d.elementStep(n)
		d.selectors.Set(n, s)
		d.spend(len(s))
	}
	return s
}

func (d *differ) elementStep(n *xmlfile.Node) string {
	name := "*"
	uri, _ := xmlname.Split(n.Name)
	if def, _ := d.scope.URI(""); uri != "" || def == "" {
		name = d.name(n.Name, n.Prefix)
	}
	if n.Parent.Kind == tree.KindTop {
		if mate := d.matching.New[n]; mate.Name != n.Name {
			return "*"
		}
		return name
	}
	if id := n.Value("id"); id != "" && len(id) <= 200 && !strings.Contains(id, "'") && d.onlyWith(n, id) {
		return name + "[@id='" + id + "']"
	}
	position := d.positions.Of(n).OfName
	if name == "*" {
		position = d.positions.Of(n).OfKind
	}
	return name + "[" + strconv.Itoa(position) + "]"
}

// onlyWith reports whether no other element has n's id at any time while the patch is applied.
func (d *differ) onlyWith(n *xmlfile.Node, id string) bool {
	old, updated := d.matching.CountID(id)
	old, updated = old-d.xmlIDs[0][id], updated-d.xmlIDs[1][id]
	mate := d.matching.New[n]
	if mate == nil {
		return old == 1 && updated == 0
	}
	return old == 1 && updated == 1 && mate.Value("id") == id && !d.moved.Get(n)
}

// emit appends an operation that holds copies of the content.
func (o *output) emit(name, sel string, content ...*xmlfile.Node) *xmlfile.Node {
	op := &xmlfile.Node{Kind: tree.KindElement, Name: xmlname.Join(patchNamespace, name), Prefix: o.root.Prefix}
	setOption(op, "sel", sel)
	o.spend(len(sel))
	o.noteChars(sel)
	for _, c := range content {
		op.Append(c.Clone())
	}
	for n := op.First; n != nil; n = n.Following(op) {
		o.provideFor(n)
	}
	o.root.Append(&xmlfile.Node{Kind: tree.KindText, Text: "\n  "})
	o.root.Append(op)
	return op
}

// provideFor makes the patch a document that n can stand in.
func (o *output) provideFor(n *xmlfile.Node) {
	o.noteChars(n.Text)
	for i := range n.Attrs {
		o.noteChars(n.Attrs[i].Value)
	}
	for _, b := range n.Bindings() {
		if _, taken := o.scope.URI(b.Prefix); !taken {
			o.bind(b.Prefix, b.URI)
		}
	}
}

func (o *output) noteChars(s string) {
	if xmlname.IndexInvalid(s) >= 0 {
		o.unread = o.unread || strings.Contains(s, xmlread.Unread)
		o.controls = o.controls || xmlname.IndexInvalid(xmlfile.Readable(s)) >= 0
	}
}

func (o *output) emitValue(name, sel, value string) *xmlfile.Node {
	op := o.emit(name, sel)
	if value != "" {
		op.Append(&xmlfile.Node{Kind: tree.KindText, Text: value})
		o.noteChars(value)
	}
	return op
}

func setOption(op *xmlfile.Node, name, value string) {
	op.Attrs = append(op.Attrs, xmlfile.Attr{Name: name, Value: value})
}

func (o *output) finish(prolog []xmlfile.Attr) *xmlfile.Node {
	o.root.Attrs = append(o.root.Attrs, prolog...)
	if o.root.First != nil {
		o.root.Append(&xmlfile.Node{Kind: tree.KindText, Text: "\n"})
	}
	top := &xmlfile.Node{Kind: tree.KindTop}
	if o.controls {
		top.Append(&xmlfile.Node{Kind: tree.KindDecl, Text: `version="1.1"`})
	}
	if o.unread {
		// With an external DTD, a reference needs no declaration. This one names nothing to fetch.
		top.Append(&xmlfile.Node{Kind: tree.KindDoctype, Text: o.root.Prefix + `:patch SYSTEM "about:legacy-compat"`})
	}
	top.Append(o.root)
	return top
}

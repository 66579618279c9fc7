package ops_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// A thing is a node of a model document. Its id is its true identity, which no file shows.
type thing struct {
	id    int
	name  string // "" for a sentence
	attrs [][2]string
	text  string // of a sentence, of an element without children, or of a section's title
	kids  []*thing
}

func (t *thing) clone() *thing {
	c := *t
	c.attrs, c.kids = slices.Clone(t.attrs), nil
	for _, kid := range t.kids {
		c.kids = append(c.kids, kid.clone())
	}
	return &c
}

// each calls fn for everything below t.
func (t *thing) each(fn func(kid, parent *thing)) {
	for _, kid := range t.kids {
		fn(kid, t)
		kid.each(fn)
	}
}

func (t *thing) attr(name string) string {
	for _, a := range t.attrs {
		if a[0] == name {
			return a[1]
		}
	}
	return ""
}

// set gives an attribute a value, or removes it for "".
func (t *thing) set(name, value string) {
	i := slices.IndexFunc(t.attrs, func(a [2]string) bool { return a[0] == name })
	switch {
	case i >= 0 && value == "":
		t.attrs = slices.Delete(t.attrs, i, i+1)
	case i >= 0:
		t.attrs[i][1] = value
	case value != "":
		t.attrs = append(t.attrs, [2]string{name, value})
	}
}

// A style is how a model is written: tall has a line for each attribute and sentence.
type style struct{ tall bool }

// parts returns what stands before a thing's children, before the first and each later one, and after them.
func (s style) parts(t *thing, depth int) (open, first, later, end string) {
	line := "\n" + strings.Repeat("  ", depth)
	if t.name == "" {
		return t.text, "", "", ""
	}
	gap := " "
	if s.tall {
		gap = line + "  "
	}
	open, end = "<"+t.name, "</"+t.name+">"
	for _, a := range t.attrs {
		open += gap + a[0] + `="` + a[1] + `"`
	}
	switch t.name {
	case "rect", "circle", "ellipse", "path":
		return open + "/>", "", "", ""
	case "para", "item":
		return open + ">", "", gap, end
	case "section":
		return open + ">" + line + "  <title>" + t.text + "</title>", line + "  ", line + "  ", line + end
	}
	if t.text != "" {
		return open + ">" + t.text + end, "", "", ""
	}
	return open + ">", line + "  ", line + "  ", line + end
}

func (s style) write(t *thing, depth int) string {
	xml, before, later, end := s.parts(t, depth)
	for _, kid := range t.kids {
		xml += before + s.write(kid, depth+1)
		before = later
	}
	return xml + end
}

// An author makes a model and edits it. Values come from small sets, so that many are equal by chance.
type author struct {
	*rand.Rand
	top    *thing
	lastID int
	story  []string
}

func (a *author) one(values ...string) string { return values[a.IntN(len(values))] }

// act picks what to do next.
func (a *author) act(actions ...string) string {
	a.story = append(a.story, a.one(actions...))
	return a.story[len(a.story)-1]
}

func (a *author) make(name, text string, kids ...*thing) *thing {
	a.lastID++
	return &thing{id: a.lastID, name: name, text: text, kids: kids}
}

func (a *author) some(least, most int, next func() *thing) (list []*thing) {
	for range least + a.IntN(most-least+1) {
		list = append(list, next())
	}
	return list
}

// pick returns a thing with one of some names, and its parent. Both are nil if there is none.
func (a *author) pick(names ...string) (t, parent *thing) {
	seen := 0
	(&thing{kids: []*thing{a.top}}).each(func(kid, p *thing) {
		if slices.Contains(names, kid.name) {
			seen++
			if a.IntN(seen) == 0 {
				t, parent = kid, p
			}
		}
	})
	return t, parent
}

func (a *author) insert(parent, t *thing) {
	parent.kids = slices.Insert(parent.kids, a.IntN(len(parent.kids)+1), t)
}

// replace puts some things, or none, in the place of t.
func replace(parent, t *thing, with ...*thing) {
	i := slices.Index(parent.kids, t)
	parent.kids = slices.Replace(parent.kids, i, i+1, with...)
}

func (a *author) move(t, parent *thing, into ...string) {
	replace(parent, t)
	to, _ := a.pick(into...)
	a.insert(to, t)
}

// A genre is a kind of document, and what people do to one.
type genre struct {
	name string
	make func(*author) *thing
	edit func(*author)
	// keyed says that the file shows what each thing is, so that there is one way to read it.
	keyed bool
	// clean is the least share of the merges with a right result that must be clean.
	clean float64
}

var genres = []genre{
	{"svg", (*author).drawing, (*author).editDrawing, false, 0.90},
	{"pom", (*author).project, (*author).editProject, true, 0.90},
	{"prose", (*author).article, (*author).editArticle, false, 0.80},
}

func (a *author) number() string { return fmt.Sprint(a.IntN(30) * 10) }
func (a *author) colour() string { return a.one("red", "blue", "green", "none", "#333") }

func (a *author) shape() *thing {
	t := a.make(a.one("rect", "rect", "circle", "path"), "")
	for _, name := range map[string][]string{"rect": {"x", "y", "width", "height"}, "circle": {"cx", "cy", "r"}}[t.name] {
		t.set(name, a.number())
	}
	if t.name == "path" {
		t.set("d", "M"+a.number()+" "+a.number()+"L"+a.number()+" "+a.number())
	}
	t.set("fill", a.colour())
	t.set("stroke", "black")
	return t
}

func (a *author) group() *thing {
	g := a.make("g", "", a.some(1, 3, a.shape)...)
	g.set("opacity", a.one("", "", "0.5"))
	return g
}

func (a *author) drawing() *thing {
	top := a.make("svg", "", a.some(2, 5, a.shape)...)
	for _, g := range a.some(0, 2, a.group) {
		a.insert(top, g)
	}
	return top
}

func (a *author) editDrawing() {
	t, parent := a.pick("rect", "circle", "ellipse", "path")
	if t == nil {
		return
	}
	change := func(names ...string) {
		for _, name := range names {
			if t.attr(name) != "" {
				t.set(name, a.number())
			}
		}
	}
	switch a.act("drag", "drag", "resize", "colour", "colour", "fade", "add", "add", "copy", "remove", "move", "redraw", "rename", "group") {
	case "drag":
		change("x", "y", "cx", "cy")
	case "resize":
		change("width", "height", "r")
	case "colour":
		t.set("fill", a.colour())
	case "fade":
		t.set("opacity", a.one("0.2", "0.5", ""))
	case "add":
		a.insert(parent, a.shape())
	case "copy":
		twin := a.make(t.name, "")
		twin.attrs = slices.Clone(t.attrs)
		replace(parent, t, t, twin)
	case "remove":
		replace(parent, t)
	case "move":
		a.move(t, parent, "svg", "g")
	case "redraw":
		replace(parent, t, a.shape())
	case "rename":
		if t.name == "circle" {
			t.name = "ellipse"
		}
	case "group":
		a.editGroup()
	}
}

func (a *author) editGroup() {
	g, parent := a.pick("g")
	switch action := a.act("add", "fade", "remove", "move"); {
	case g == nil || action == "add":
		a.insert(a.top, a.group())
	case action == "fade":
		g.set("opacity", a.one("0.2", "0.5", ""))
	case action == "remove":
		replace(parent, g)
	default:
		a.move(g, parent, "svg", "g")
	}
}

var (
	artifacts = []string{"core", "io", "net", "log", "junit", "guava", "json", "cli", "xml", "web"}
	fields    = []string{"groupId", "artifactId", "version", "scope", "optional", "java.version", "encoding", "skip"}
)

func (a *author) version() string { return a.one("1.0", "1.0", "1.1", "2.0", "3.1") }

// setField gives a record's child a value. The child's identity is its name.
func (a *author) setField(record *thing, name, value string) {
	i := slices.IndexFunc(record.kids, func(kid *thing) bool { return kid.name == name })
	switch {
	case i >= 0 && value == "":
		record.kids = slices.Delete(record.kids, i, i+1)
	case i >= 0:
		record.kids[i].text = value
	case value != "":
		record.kids = append(record.kids, &thing{id: 10*record.id + slices.Index(fields, name), name: name, text: value})
	}
}

// dependency makes one that the file lacks. Its identity is its artifact, so that two authors may add the same.
func (a *author) dependency() *thing {
	for {
		i, taken := a.IntN(len(artifacts)), false
		a.top.each(func(kid, _ *thing) { taken = taken || kid.id == 1000+i })
		if taken {
			continue
		}
		t := &thing{id: 1000 + i, name: "dependency"}
		a.setField(t, "groupId", []string{"org.example", "org.test", "com.other"}[i%3])
		a.setField(t, "artifactId", artifacts[i])
		a.setField(t, "version", a.version())
		a.setField(t, "scope", a.one("", "", "", "test"))
		return t
	}
}

func (a *author) project() *thing {
	properties := &thing{id: 900, name: "properties"}
	a.setField(properties, "java.version", "17")
	a.setField(properties, "encoding", "UTF-8")
	lists := []*thing{a.make("dependencies", ""), a.make("dependencies", "")}
	a.top = a.make("project", "", a.make("version", "1.0"), properties, a.make("management", "", lists[1]), lists[0])
	for i := range 1 + a.IntN(5) {
		a.insert(lists[i%3/2], a.dependency())
	}
	return a.top
}

func (a *author) editProject() {
	t, parent := a.pick("dependency")
	switch action := a.act("bump", "bump", "scope", "optional", "add", "add", "remove", "move", "swap", "property"); {
	case t == nil || action == "add":
		list, _ := a.pick("dependencies")
		a.insert(list, a.dependency())
	case action == "bump":
		a.setField(t, "version", a.version())
	case action == "scope":
		a.setField(t, "scope", a.one("test", "provided", ""))
	case action == "optional":
		a.setField(t, "optional", a.one("true", "false"))
	case action == "remove":
		replace(parent, t)
	case action == "move":
		a.move(t, parent, "dependencies")
	case action == "swap":
		replace(parent, t, a.dependency())
	default:
		properties, _ := a.pick("properties")
		a.setField(properties, a.one("java.version", "skip"), a.one("11", "21"))
	}
}

var words = strings.Fields("the the a a tests server file before after runs reads keeps every change never always build cache user copy slowly first again writes")

func (a *author) sentence() *thing {
	text := a.one("The", "Each", "Then", "Run", "Never")
	for range 2 + a.IntN(5) {
		text += " " + a.one(words...)
	}
	return a.make("", text+" "+a.one("now", "there", "today", "twice")+".")
}

func (a *author) para() *thing { return a.make("para", "", a.some(1, 3, a.sentence)...) }

func (a *author) title() string {
	return a.one("Intro", "Usage", "Limits", "Next steps", "How it works", "Notes")
}

func (a *author) article() *thing {
	section := func() *thing { return a.make("section", a.title(), a.some(1, 3, a.para)...) }
	return a.make("article", "", a.some(1, 2, section)...)
}

func (a *author) editArticle() {
	t, para := a.pick("")
	p, section := a.pick("para")
	if t == nil {
		return
	}
	list := strings.Fields(t.text)
	i := 1 + a.IntN(len(list)-2)
	switch action := a.act("word", "word", "word", "wrap", "add", "cut", "para", "remove", "move", "rewrite", "title"); {
	case action == "word":
		t.text = strings.Join(slices.Replace(list, i, i+a.IntN(2), a.one(words...)), " ")
	case action == "wrap" && !strings.Contains(list[i], "<"):
		tag := a.one("em", "code")
		list[i] = "<" + tag + ">" + list[i] + "</" + tag + ">"
		t.text = strings.Join(list, " ")
	case action == "add":
		a.insert(para, a.sentence())
	case action == "cut" && len(para.kids) > 1:
		replace(para, t)
	case action == "para":
		a.insert(section, a.para())
	case action == "remove":
		replace(section, p)
	case action == "move":
		a.move(p, section, "section")
	case action == "rewrite":
		replace(section, p, a.para())
	case action == "title":
		section.text = a.title()
	}
}

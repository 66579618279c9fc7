package ops

import (
	"cmp"
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/xtxp/xtxp/internal/file/linemerge"
	"github.com/xtxp/xtxp/internal/file/xmlfile"
	"github.com/xtxp/xtxp/tree"
)

// A side that changes an entity or a namespace's URI changes the meaning of all that is written with
// it, also of what the other side writes. So the base and the other side get that change first.

// A rewrite is a change to a file's bytes.
type rewrite func(raw string) string

// shareContext gives all versions the declarations that just one side has changed.
func (j *mergeJob) shareContext() error {
	if j.base.tree == nil {
		return nil
	}
	for _, sides := range [...][2]*version{{&j.ours, &j.theirs}, {&j.theirs, &j.ours}} {
		changer, other := sides[0], sides[1]
		rewrites := append(newEntities(j.base.tree, changer.tree, other.tree), newNamespaces(j.base.tree, changer.tree, other.tree)...)
		if rewrites == nil {
			continue
		}
		base, errBase := j.base.rewritten(rewrites)
		kept, errKept := other.rewritten(rewrites)
		if err := cmp.Or(errBase, errKept); err != nil {
			return err
		}
		if base.tree != nil && kept.tree != nil {
			j.base, *other = base, kept
		}
	}
	return nil
}

// rewritten returns v with changes to its text. It keeps its format, and has no tree if it is no longer XML.
func (v version) rewritten(rewrites []rewrite) (version, error) {
	text := v.raw
	if linemerge.Binary(text) || !utf8.ValidString(text) {
		var b strings.Builder
		if err := xmlfile.Write(&b, v.tree); err != nil {
			return v, err
		}
		text = b.String()
	}
	for _, change := range rewrites {
		text = change(text)
	}
	var changed version
	_, err := changed.parse(text)
	v.tree = changed.tree
	return v, err
}

var entityDeclaration = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`<!ENTITY\s+([^\s%]+)\s+("[^"]*"|'[^']*')`)
})

// entitiesOf returns the declaration of each internal entity, by name.
func entitiesOf(top *xmlfile.Node) map[string]string {
	declared := map[string]string{}
	if doctype := top.Child(tree.KindDoctype); doctype != nil {
		for _, m := range entityDeclaration().FindAllStringSubmatch(doctype.Text, maxRewrites*maxRewrites) {
			declared[m[1]] = m[0]
		}
	}
	return declared
}

// maxRewrites bounds the changes of one kind that are shared, each of which is a pass over two files.
const maxRewrites = 64

func newEntities(base, changer, other *xmlfile.Node) (rewrites []rewrite) {
	changed, kept := entitiesOf(changer), entitiesOf(other)
	for name, old := range entitiesOf(base) {
		if now := changed[name]; now != "" && now != old && kept[name] == old && len(rewrites) < maxRewrites {
			rewrites = append(rewrites, func(raw string) string {
				crlf := strings.NewReplacer("\n", "\r\n")
				return strings.Replace(strings.Replace(raw, old, now, 1), crlf.Replace(old), crlf.Replace(now), 1)
			})
		}
	}
	return rewrites
}

// newNamespaces finds the root's declarations that have a URI which is new to the file, in place of one that is gone.
func newNamespaces(base, changer, other *xmlfile.Node) (rewrites []rewrite) {
	old, now, kept := base.Child(tree.KindElement), changer.Child(tree.KindElement), other.Child(tree.KindElement)
	names := []string{"xmlns"}
	for i := range min(len(old.Attrs), maxRewrites) {
		if prefix, ok := old.Attrs[i].Declares(); ok && prefix != "" {
			names = append(names, old.Attrs[i].Name)
		}
	}
	for _, name := range names {
		from, to := old.Value(name), now.Value(name)
		if from == to || kept.Value(name) != from || declares(now, from) || declares(old, to) || to == "" && name != "xmlns" {
			continue
		}
		declaration := regexp.MustCompile(`(\s+` + regexp.QuoteMeta(name) + `\s*=\s*["'])` + regexp.QuoteMeta(from) + `(["'])`)
		uri := strings.NewReplacer("$", "$$", "&", "&amp;", "<", "&lt;").Replace(to)
		with := "${1}" + uri + "${2}"
		switch {
		case from == "":
			declaration = regexp.MustCompile(`(?s)\A(.*?<` + regexp.QuoteMeta(xmlfile.Qualified(old.Name, old.Prefix)) + `)([\s/>])`)
			with = `${1} xmlns="` + uri + `"${2}`
		case to == "":
			with = ""
		}
		rewrites = append(rewrites, func(raw string) string { return declaration.ReplaceAllString(raw, with) })
	}
	return rewrites
}

// declares reports whether an element binds a prefix, or the default, to a URI.
func declares(n *xmlfile.Node, uri string) bool {
	for i := range n.Attrs {
		if a := &n.Attrs[i]; a.IsDeclaration() && a.Value == uri && uri != "" {
			return true
		}
	}
	return false
}

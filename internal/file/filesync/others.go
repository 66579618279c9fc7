package filesync

import (
	"cmp"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/xtxp/xtxp/internal/file/treediff"
	"github.com/xtxp/xtxp/internal/file/xmlfile"
	"github.com/xtxp/xtxp/tree"
)

// others remembers what has come into the document other than by a save. A
// save without a marker may be older than any of it, whatever the saves before
// it showed, so it must not take any of it back.
type others struct {
	seen map[tree.ID]*xmlfile.Node // the document when last looked at
	work map[tree.ID]*work
}

// work is what others did to one node. It is empty if they only added it.
type work struct {
	values   map[string]uint64 // by attribute, the last value that they gave it
	replaced map[attrValue]bool
	words    map[string]bool // what they typed
}

type attrValue struct {
	name  string
	value uint64
}

// hashOf returns a hash of an attribute's value, or 0 if there is none.
func hashOf(a *xmlfile.Attr) uint64 {
	if a == nil {
		return 0
	}
	return xxhash.Sum64String(a.Value) | 1
}

// surplus returns the words that a has more often than b.
func surplus(a, b string) (words []string) {
	count := map[string]int{}
	for w := range strings.FieldsSeq(b) {
		count[w]++
	}
	for w := range strings.FieldsSeq(a) {
		count[w]--
		if count[w] == -1 {
			words = append(words, w)
		}
	}
	return words
}

// accept takes the document as it is now for the work of no one else.
func (o *others) accept(top *xmlfile.Node) { o.seen = top.ByID() }

// observe puts down to others whatever has changed since the last look.
func (o *others) observe(top *xmlfile.Node) {
	for n := range top.All() {
		old := o.seen[n.ID]
		if !n.HasID || n.Blank() || old != nil && xmlfile.SameContent(old, n) {
			continue
		}
		w := o.work[n.ID]
		if w == nil {
			w = &work{}
			o.work[n.ID] = w
		}
		if old == nil {
			continue
		}
		if w.values == nil {
			*w = work{map[string]uint64{}, map[attrValue]bool{}, map[string]bool{}}
		}
		for was, is := range xmlfile.ChangedAttrs(old, n) {
			if a := cmp.Or(was, is); !a.IsDeclaration() {
				w.values[a.Name] = hashOf(is)
				w.replaced[attrValue{a.Name, hashOf(was)}] = true
			}
		}
		for _, word := range surplus(n.Text, old.Text) {
			w.words[strings.Clone(word)] = true
		}
	}
	o.accept(top)
}

// unknown is a value that no document can have.
const unknown = "\x00"

// protect blurs base wherever a save would take back the work of others. Both
// sides then seem to have changed that place, so the merge reports a conflict
// and keeps what the session has.
func (o *others) protect(base *xmlfile.Node, session, saved *treediff.Matching) {
	for b := range base.All() {
		current, s := session.New[b], saved.New[b]
		if current == nil || !current.HasID || o.work[current.ID] == nil {
			continue
		}
		if s == nil {
			b.Text = unknown
			continue
		}
		w, inCurrent := o.work[current.ID], current.AttrLookup()
		var missing []xmlfile.Attr
		for was, is := range xmlfile.ChangedAttrs(b, s) {
			name := cmp.Or(was, is).Name
			theirs, ok := w.values[name]
			if !ok || theirs != hashOf(inCurrent(name)) || is != nil && !w.replaced[attrValue{name, hashOf(is)}] {
				continue
			}
			if was != nil {
				was.SetValue(unknown)
			} else {
				missing = append(missing, xmlfile.Attr{Name: name, Value: unknown})
			}
		}
		b.Attrs = append(b.Attrs, missing...)
		for _, word := range surplus(b.Text, s.Text) {
			if w.words[word] {
				b.Text = unknown
			}
		}
	}
}

package harness

import (
	"cmp"
	"fmt"
	"slices"
	"unicode/utf16"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/tree"
)

// A mirror is a copy of every shared type, kept from [doc.Doc.Observe] alone.
type mirror struct {
	doc   *doc.Doc
	types map[tree.Node]*typeCopy
	err   error // the first edit that did not fit
}

// A typeCopy holds values as [spell] writes them.
type typeCopy struct {
	keys  map[string]string
	units []unitCopy
}

// A unitCopy is a UTF-16 code unit or a value, with its marks.
type unitCopy struct {
	value string
	marks tree.Marks
}

func newMirror(d *doc.Doc) *mirror {
	m := &mirror{doc: d, types: map[tree.Node]*typeCopy{}}
	d.Observe(true, func(set doc.ChangeSet) {
		for _, e := range set.Edits {
			if e.New || m.types[e.Node] == nil {
				m.types[e.Node] = &typeCopy{keys: map[string]string{}}
			}
			if err := m.types[e.Node].edit(e); err != nil {
				m.err = cmp.Or(m.err, fmt.Errorf("the edit of %v: %w", e.Path, err))
			}
		}
	})
	return m
}

// spell writes a value so that only equal ones look alike. A shared type is its ID.
func spell(value any) string {
	if h, isType := value.(tree.Handle); isType {
		return tree.NodeOf(h).String()
	}
	return fmt.Sprintf("%T %#[1]v", value)
}

// inserted returns the values that a step of a delta inserts, with each code unit as one.
func inserted(op tree.Op) (values []any) {
	switch insert := op.Insert.(type) {
	case nil:
	case string:
		for _, unit := range utf16.Encode([]rune(insert)) {
			values = append(values, unit)
		}
	case tree.Values:
		return insert
	default:
		return []any{insert}
	}
	return values
}

func (c *typeCopy) edit(e doc.Edit) error {
	for _, change := range e.Keys {
		if old, had := c.keys[change.Key]; had == change.Added || had && old != spell(change.Old) {
			return fmt.Errorf("%+v does not follow the value %q", change, old)
		}
		c.keys[change.Key] = spell(change.Value)
		if change.Deleted {
			delete(c.keys, change.Key)
		}
	}
	at := 0
	for _, op := range e.Delta {
		if at+op.Retain+op.Delete > len(c.units) {
			return fmt.Errorf("the delta %v passes the length %d", e.Delta, len(c.units))
		}
		var units []unitCopy
		for _, value := range inserted(op) {
			units = append(units, unitCopy{value: spell(value)})
		}
		c.units = slices.Replace(c.units, at, at+op.Delete, units...)
		for range op.Retain + len(units) {
			c.units[at].mark(op.Attributes)
			at++
		}
	}
	return nil
}

func (u *unitCopy) mark(marks tree.Marks) {
	for name, value := range marks {
		if u.marks == nil {
			u.marks = tree.Marks{}
		}
		u.marks[name] = spell(value)
		if value == nil {
			delete(u.marks, name)
		}
	}
}

// check compares the mirror with what the document reads as.
func (m *mirror) check() error {
	err := m.doc.View(func(v *tree.View) error {
		var queue []any
		for _, name := range v.Roots() {
			root, _ := v.ValueAt(name) // nil for a name that cannot be asked for
			queue = append(queue, root)
		}
		for i := 0; i < len(queue); i++ {
			h, isType := queue[i].(tree.Handle)
			if !isType {
				continue
			}
			whole := doc.Edit{Node: tree.NodeOf(h), Delta: v.Delta(tree.Text{Node: tree.NodeOf(h)})}
			for key, value := range v.Entries(whole.Node.Attributes()) {
				whole.Keys = append(whole.Keys, doc.KeyChange{Key: key, Added: true, Value: value})
				queue = append(queue, value)
			}
			for _, op := range whole.Delta {
				if _, isText := op.Insert.(string); !isText {
					queue = append(queue, inserted(op)...)
				}
			}
			if err := m.compare(whole); err != nil {
				return err
			}
		}
		return m.err
	})
	if errcode.Of(err) == errcode.UnknownProfile {
		return nil
	}
	return err
}

// compare checks one type against the edit that inserts all of it.
func (m *mirror) compare(whole doc.Edit) error {
	want := &typeCopy{keys: map[string]string{}}
	got := cmp.Or(m.types[whole.Node], new(typeCopy))
	err := want.edit(whole)
	return cmp.Or(m.err, err, difference("mirror of "+whole.Node.String(), fmt.Sprint(*got), fmt.Sprint(*want)))
}

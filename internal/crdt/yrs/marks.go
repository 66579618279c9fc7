package yrs

import (
	"iter"
	"maps"
	"reflect"
	"strings"
)

// Marks holds a JSON text for each name. A Format item sets a mark for the
// rest of its text, or ends it with null.
type Marks map[string]string

const null = "null"

// MarksOf encodes a caller's marks.
func MarksOf(values map[string]any) (Marks, error) {
	marks := make(Marks, len(values))
	for key, value := range values {
		v, err := ValueOf(value, true)
		if err == nil {
			err = CheckUTF8(key)
		}
		if err != nil {
			return nil, err
		}
		marks[key] = string(AppendJSON(nil, v))
	}
	return marks, nil
}

func (m Marks) get(key string) string {
	if value, ok := m[key]; ok {
		return value
	}
	return null
}

// Apply sets a mark, or ends it with null.
func (m Marks) Apply(key, value string) {
	if value == null {
		delete(m, key)
	} else {
		m[key] = value
	}
}

// Since returns the marks that must be set on old to give m, or nil if the two are equal.
func (m Marks) Since(old Marks) (changed Marks) {
	for _, keys := range [...]Marks{m, old} {
		for key := range keys {
			if !sameJSON(m.get(key), old.get(key)) {
				if changed == nil {
					changed = Marks{}
				}
				changed[key] = m.get(key)
			}
		}
	}
	return changed
}

// Values decodes the marks; nil if there are none.
func (m Marks) Values() map[string]any {
	if len(m) == 0 {
		return nil
	}
	values := make(map[string]any, len(m))
	for name, value := range m {
		values[name] = JSONValue(value)
	}
	return values
}

// FormatOf returns what a Format item sets.
func (s *Store) FormatOf(r Ref) (key, value string) {
	k, rest := CutPrefixed(s.Content(r))
	v, _ := CutPrefixed(rest)
	return string(k), strings.TrimSpace(string(v))
}

// sameJSON reports whether two texts have one value, however they are spelled.
func sameJSON(a, b string) bool {
	return a == b || a != null && b != null && reflect.DeepEqual(JSONValue(a), JSONValue(b))
}

// A Stretch is the units [From, To) of a list. Both ends fall between items.
type Stretch struct {
	List     Branch
	From, To uint32
}

// Whole returns all of a list.
func (s *Store) Whole(b Branch) Stretch { return Stretch{b, 0, s.Count(b)} }

// Marked yields the shown items of a stretch, each with its marks. Those must not be
// modified.
func (s *Store) Marked(st Stretch) iter.Seq2[Ref, Marks] {
	return func(yield func(Ref, Marks) bool) {
		var marks, next Marks
		r, changed := s.First(st.List), false
		if st.From > 0 {
			r, _ = s.Seek(st.List, st.From)
			next, changed = s.MarksAfter(r), true
		} else if s.Formatted(st.List) {
			next = Marks{}
		}
		for n := st.To - st.From; n > 0; r = s.Right(r) {
			if !s.Shown(r) {
				if next != nil && s.Counts(r) {
					next.Apply(s.FormatOf(r))
					changed = true
				}
				continue
			}
			if changed && !marks.Equal(next) {
				marks = maps.Clone(next)
			}
			changed = false
			n -= s.Len(r)
			if !yield(r, marks) {
				return
			}
		}
	}
}

// Equal reports whether two sets of marks have the same values, however they are spelled.
func (m Marks) Equal(other Marks) bool { return maps.EqualFunc(m, other, sameJSON) }

// A Run is text or one embed, with its marks.
type Run struct {
	Text string
	// Embed is the value of an embed, as [Store.Values] gives it.
	Embed any
	// Marks may be shared with other runs, and must not be modified.
	Marks Marks
}

// Runs yields a stretch of text in the longest runs that have equal marks.
func (s *Store) Runs(st Stretch) iter.Seq[Run] {
	return func(yield func(Run) bool) {
		var text []byte
		var open Marks
		flush := func() bool {
			run := Run{Text: string(text), Marks: open}
			text = text[:0]
			return run.Text == "" || yield(run)
		}
		for r, marks := range s.Marked(st) {
			if (s.Kind(r) != KindString || len(marks)+len(open) > 0 && !marks.Equal(open)) && !flush() {
				return
			}
			open = marks
			if s.Kind(r) == KindString {
				text = append(text, s.Content(r)...)
				continue
			}
			for value := range s.Values(r) {
				if !yield(Run{Embed: value, Marks: marks}) {
					return
				}
			}
		}
		flush()
	}
}

// Class returns the name in Yjs of the class of an embed that has no JSON value, or else "".
func (s *Store) Class(embed any) string {
	switch embed := embed.(type) {
	case Branch:
		return s.Type(embed).String()
	case Subdoc:
		return "Doc"
	case []byte:
		return "ContentBinary"
	}
	return ""
}

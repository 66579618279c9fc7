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
			err = checkUTF8(key)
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

func (m Marks) apply(key, value string) {
	if value == null {
		delete(m, key)
	} else {
		m[key] = value
	}
}

// format returns what a Format item sets.
func (s *Store) format(r Ref) (key, value string) {
	k, rest := CutPrefixed(s.Content(r))
	v, _ := CutPrefixed(rest)
	return string(k), strings.TrimSpace(string(v))
}

// sameJSON reports whether two texts have one value, however they are spelled.
func sameJSON(a, b string) bool {
	return a == b || a != null && b != null && reflect.DeepEqual(JSONValue(a), JSONValue(b))
}

// A Run is text or one embed, with its marks.
type Run struct {
	Text string
	// An embed is a JSON text, or else the name of the Yjs class of what stands there.
	Embed, Class string
	// Marks may be shared with other runs, and must not be modified.
	Marks Marks
}

var (
	typeClasses    = [...]string{"Array", "Map", "Text", "XmlElement", "XmlFragment", "XmlHook", "XmlText"}
	contentClasses = [...]string{KindJSON: "ContentJSON", KindBinary: "ContentBinary", KindAny: "ContentAny", KindDoc: "Doc"}
)

// Runs yields a text in the longest runs that have equal marks.
func (s *Store) Runs(b Branch) iter.Seq[Run] {
	return func(yield func(Run) bool) {
		var text []byte
		var marks Marks
		flush := func() bool {
			run := Run{Text: string(text), Marks: marks}
			text = text[:0]
			return run.Text == "" || yield(run)
		}
		next, changed := Marks{}, false
		for r := s.First(b); r != 0; r = s.Right(r) {
			if !s.Shown(r) {
				if !s.Deleted(r) {
					next.apply(s.format(r))
					changed = true
				}
				continue
			}
			if changed && !maps.EqualFunc(marks, next, sameJSON) {
				if !flush() {
					return
				}
				marks = maps.Clone(next)
			}
			changed = false
			if s.Kind(r) == KindString {
				text = append(text, s.Content(r)...)
				continue
			}
			for range s.Len(r) {
				if !flush() || !yield(s.embedRun(r, marks)) {
					return
				}
			}
		}
		flush()
	}
}

func (s *Store) embedRun(r Ref, marks Marks) Run {
	switch kind := s.Kind(r); kind {
	case KindEmbed:
		value, _ := CutPrefixed(s.Content(r))
		return Run{Embed: string(value), Marks: marks}
	case KindType:
		return Run{Class: typeClasses[s.Type(s.BranchOf(r))], Marks: marks}
	default:
		return Run{Class: contentClasses[kind], Marks: marks}
	}
}

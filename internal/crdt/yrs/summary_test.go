package yrs

import (
	"maps"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf16"
)

// checkSummaries compares the index's answers with a plain walk, at about one item in every.
func checkSummaries(t *testing.T, s *Store, b Branch, random *rand.Rand, every int) {
	t.Helper()
	var at extent
	var dead []Ref
	marks := Marks{}
	for r := s.First(b); r != 0; r = s.Right(r) {
		asked := random.IntN(every) == 0
		if s.Deleted(r) {
			if asked {
				dead = append(dead, r)
			}
			continue
		}
		for _, from := range dead {
			if got := s.NextCounted(from); got != r {
				t.Fatalf("the live item after %d is %d, want %d", from, got, r)
			}
		}
		text := ""
		dead = dead[:0]
		switch s.Kind(r) {
		case KindFormat:
			marks.Apply(s.FormatOf(r))
		case KindEmbed:
			text = "\uFFFC"
		default:
			text = string(s.Content(r))
		}
		if asked && !maps.Equal(s.MarksAfter(r), marks) {
			t.Fatalf("the marks after item %d are %v, want %v", r, s.MarksAfter(r), marks)
		}
		for _, c := range text {
			before := at
			at = at.plus(extent{utf16.RuneLen(c), 1, len(string(c))})
			from, to := Unit(random.IntN(3)), Unit(random.IntN(3))
			if !asked {
				continue
			}
			// Any offset inside the character moves to its end.
			if got, ok := s.Convert(b, before.in(from)+1, from, to); !ok || got != at.in(to) {
				t.Fatalf("offset %d in unit %d is %d in unit %d, want %d", before.in(from)+1, from, got, to, at.in(to))
			}
		}
	}
	if _, ok := s.Convert(b, at.in(Bytes)+1, Bytes, UTF16); ok {
		t.Fatal("an offset past the end converts")
	}
}

func editRichText(s *Store, b Branch, random *rand.Rand) {
	n := s.Count(b)
	from := random.Uint32N(n + 1)
	to := min(from+1+random.Uint32N([]uint32{4, 4, 4, 4, 4, 4, 4, 120}[random.IntN(8)]), n)
	marks := Marks{string(rune('a' + random.IntN(5))): []string{"1", "2", null}[random.IntN(3)]}
	switch words := []string{"a", "é🌍", "中文 text", "🌍🌍", "words", strings.Repeat("🌍é", random.IntN(100)/99*200+1)}; random.IntN(8) {
	case 0:
		s.DeleteText(b, from, to)
	case 1, 2:
		cursor := s.CursorAt(b, from)
		cursor.Retain(to-from, marks)
	case 3:
		cursor := s.CursorAt(b, from)
		cursor.Put(KindEmbed, AppendPrefixed(nil, "{}"), marks, nil)
	default:
		s.InsertText(b, from, words[random.IntN(len(words))])
	}
}

// The cached summaries must survive edits, rollbacks, node splits and pairs that a peer cuts.
func TestSummaries(t *testing.T) {
	for seed := range uint64(3) {
		random, s := rand.New(rand.NewPCG(seed, 0)), NewStore()
		var b Branch
		root := s.Root("r")
		edit(s, 1, func() { b = s.InsertType(root, 0, TypeXMLText, nil) })
		for step := range 700 {
			s.Begin(1)
			for range 1 + random.IntN(4) {
				editRichText(s, b, random)
			}
			if random.IntN(4) == 0 {
				checkSummaries(t, s, b, random, 20)
				s.Rollback()
			} else {
				s.End()
			}
			// A peer deletes by clock, whatever stands there. Now and then it leaves a long gap.
			if clock := s.Clock(1); clock > 1 {
				start := 1 + random.Uint32N(clock-1)
				mustApply(t, s, s.AppendUpdate(nil, nil, []Span{{1, start, start + 1}}))
			}
			if step%300 == 299 {
				edit(s, 1, func() { s.DeleteText(b, s.Count(b)/4, s.Count(b)/2) })
			}
			checkSummaries(t, s, b, random, 20)
		}
		s.check(t)
		if top := s.nodes.At(s.branch(b).index); top.leaf || s.nodes.At(top.kids[0].id).leaf {
			t.Error("the text is too short to test an index of three levels")
		}
	}
}

package yrs

import "slices"

// A v2Writer sorts the fields of structs into columns.
type v2Writer struct {
	cols [numColumns]columnWriter
	text []byte
	rest []byte
	keys uint32
	// anys remembers the Any of each JSON text, since marks repeat.
	anys map[string][]byte
}

// EncodeV2 returns the update in format v2, as Yjs writes it. It fails for one
// that [Update.DecodeV2] would refuse.
func (u *Update) EncodeV2() ([]byte, error) {
	w := v2Writer{anys: map[string][]byte{}, rest: appendUint(make([]byte, 0, u.content+16), uint64(len(u.Sections)))}
	var structs uint64
	for _, sec := range u.Sections {
		n, err := w.section(u, sec)
		if err != nil {
			return nil, err
		}
		structs += n
	}
	w.deletes(u.Deletes)
	out := w.finish()
	if err := budgetOf(out).check(structs, len(u.buf)); err != nil {
		return nil, err
	}
	return out, nil
}

// section writes one client's structs, with a Skip for each gap, and returns their number.
func (w *v2Writer) section(u *Update, sec Section) (uint64, error) {
	gap := func(i int) uint32 { return u.at(i).clock - u.at(i-1).end() }
	n := uint64(sec.To - sec.From)
	for i := sec.From + 1; i < sec.To; i++ {
		n += uint64(min(gap(i), 1))
	}
	w.cols[colClient].putUint(sec.Client)
	w.rest = appendUint(appendUint(w.rest, n), uint64(u.at(sec.From).clock))
	var b Block
	for i := sec.From; i < sec.To; i++ {
		if i > sec.From && gap(i) > 0 {
			w.cols[colInfo].putByte(byte(KindSkip))
			w.rest = appendUint(w.rest, uint64(gap(i)))
		}
		u.Block(&b, sec.Client, i)
		w.place(&b)
		if err := w.content(&b); err != nil {
			return 0, err
		}
	}
	return n, nil
}

func (w *v2Writer) place(b *Block) {
	w.cols[colInfo].putByte(b.Info)
	if b.HasOrigin() {
		w.id(b.Origin, colLeftClock)
	}
	if b.HasRight() {
		w.id(b.Right, colRightClock)
	}
	switch {
	case !b.HasParent():
	case b.Rooted:
		w.cols[colParentInfo].putByte(1)
		w.string(b.Root)
	default:
		w.cols[colParentInfo].putByte(0)
		w.id(b.Parent, colLeftClock)
	}
	if b.HasKey() {
		w.string(b.Key)
	}
}

func (w *v2Writer) content(b *Block) error {
	content := b.Content
	if kind := b.Kind(); kind.runs() && kind != KindString {
		w.cols[colLength].putUint(uint64(b.Len))
	}
	switch b.Kind() {
	case KindAny, KindBinary:
		w.rest = append(w.rest, content...)
	case KindString:
		w.string(content)
	case KindType:
		w.cols[colType].putUint(uint64(content[0]))
		if Type(content[0]).named() {
			w.key(content[1:])
		} else if Type(content[0]) == TypeWeakLink {
			link := reader{buf: content[1:]}
			link.weakLink(func(field []byte) { w.rest = append(w.rest, field...) }, func() { w.string(link.bytes()) })
		}
	case KindJSON:
		for len(content) > 0 {
			content = w.prefixed(content)
		}
	case KindFormat:
		return w.jsonAsValue(w.key(content))
	case KindEmbed:
		return w.jsonAsValue(content)
	case KindDoc:
		w.rest = append(w.rest, w.prefixed(content)...)
	}
	return nil
}

func (w *v2Writer) id(id ID, clocks int) {
	w.cols[colClient].putUint(id.Client)
	w.cols[clocks].putClock(id.Clock)
}

func (w *v2Writer) string(s []byte) {
	w.text = append(w.text, s...)
	w.cols[colString].putUint(uint64(UTF16Len(s)))
}

// prefixed writes the string that starts content, and returns what follows it.
func (w *v2Writer) prefixed(content []byte) []byte {
	s, rest := CutPrefixed(content)
	w.string(s)
	return rest
}

// key is prefixed for a tag or the name of a mark. Like Yjs it never refers
// back to an earlier one, which some releases would misread.
func (w *v2Writer) key(content []byte) []byte {
	w.cols[colKeyClock].putClock(w.keys)
	w.keys++
	return w.prefixed(content)
}

func (w *v2Writer) jsonAsValue(content []byte) (err error) {
	text, _ := CutPrefixed(content)
	value, known := w.anys[string(text)]
	if !known {
		value, err = jsonAsAny(text)
		w.anys[string(text)] = value
	}
	w.rest = append(w.rest, value...)
	return err
}

func (w *v2Writer) deletes(spans []Span) {
	w.rest = appendUint(w.rest, uint64(countClients(spans)))
	for len(spans) > 0 {
		client := spans[len(spans)-1].Client
		first, end := firstAfter(spans, ID{Client: client}), uint32(0)
		w.rest = appendUint(appendUint(w.rest, client), uint64(len(spans)-first))
		for _, sp := range spans[first:] {
			w.rest, end = appendUint(appendUint(w.rest, uint64(sp.Start-end)), uint64(sp.End-sp.Start-1)), sp.End
		}
		spans = spans[:first]
	}
}

func (w *v2Writer) finish() []byte {
	for _, i := range [...]int{colKeyClock, colLeftClock, colRightClock} {
		w.cols[i].flushClocks()
	}
	for _, i := range [...]int{colClient, colString, colType, colLength} {
		w.cols[i].flushUints()
	}
	w.cols[colString].dst = slices.Concat(appendUint(nil, uint64(len(w.text))), w.text, w.cols[colString].dst)
	parts := [][]byte{{0}}
	for _, c := range w.cols {
		parts = append(parts, appendUint(nil, uint64(len(c.dst))), c.dst)
	}
	return slices.Concat(append(parts, w.rest)...)
}

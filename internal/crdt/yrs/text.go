package yrs

// textBoundary returns the shown item that starts at an offset of a text, or
// zero at its end. An offset inside a surrogate pair moves to the pair's end.
func (s *Store) textBoundary(b Branch, offset uint32) (Ref, uint32) {
	if offset == s.Count(b) {
		return 0, offset
	}
	r, n := s.Seek(b, offset)
	if n == 0 {
		return r, offset
	}
	it := s.item(r)
	i, inPair := contentOffset(it.kind(), s.contentOf(it), it.length, n)
	if inPair {
		return s.textBoundary(b, offset+1)
	}
	return s.splitAt(r, n, uint32(i)), offset
}

// InsertText inserts non-empty, valid UTF-8 at an offset of a text: after the
// tombstones there, and with the marks of the character before it.
func (s *Store) InsertText(b Branch, offset uint32, text string) {
	var left Ref
	if s.Formatted(b) {
		left = s.inheritingGap(b, offset)
	} else if right, _ := s.textBoundary(b, offset); right != 0 {
		left = s.Left(right)
	} else {
		left = s.Last(b)
	}
	content := []byte(text)
	s.Insert(b, left, KindString, content, UTF16Len(content))
}

// DeleteText deletes the code units [from, to) of a text.
func (s *Store) DeleteText(b Branch, from, to uint32) {
	if s.DeleteRange(b, from, to) != 0 && s.Formatted(b) {
		s.caretAt(b, from).tidy()
	}
}

// DeleteRange deletes the units [from, to) of a list, and returns the last item that held any.
func (s *Store) DeleteRange(b Branch, from, to uint32) (last Ref) {
	_, to = s.textBoundary(b, to)
	r, from := s.textBoundary(b, from)
	for n := to - from; n > 0; {
		n -= s.Len(r)
		s.Delete(r)
		last = r
		if n > 0 {
			r = s.NextShown(r)
		}
	}
	return last
}

// Gap returns the item that ends with the unit before an index of a list; zero at index 0.
func (s *Store) Gap(b Branch, index uint32) Ref {
	if index == 0 {
		return 0
	}
	r, offset := s.Seek(b, index-1)
	if it := s.item(r); offset+1 < it.length {
		i, inPair := contentOffset(it.kind(), s.contentOf(it), it.length, offset+1)
		if inPair {
			return s.Gap(b, index+1)
		}
		s.splitAt(r, offset+1, uint32(i))
	}
	return r
}

// AppendChars appends the shown characters of a list.
func (s *Store) AppendChars(dst []byte, b Branch) []byte {
	dst = withRoom(dst, int(s.Count(b))+shortCopy)
	for r := range s.ShownItems(b) {
		if it := s.item(r); it.kind() == KindString {
			dst = withRoom(dst, int(it.size)+shortCopy)
			dst = dst[:putBytes(dst[:cap(dst)], len(dst), s.contentOf(it))]
		}
	}
	return dst
}

package postgres

import (
	"bytes"
	"testing"
)

// FuzzHear gives a store two notifications, which anyone in the database can send.
func FuzzHear(f *testing.F) {
	f.Add("2 1 AAAAAAAA", "2 0 AAcCaGk=")
	f.Add("2 changed 7 x ", "")
	f.Fuzz(func(t *testing.T, first, second string) {
		log := &docLog{heard: make(chan []byte, 1)}
		s := &Store{id: 1, open: map[int64][]*docLog{7: {log}}}
		s.hear(second, s.hear(first, nil))
		if first == "2 1 AAAAAAAA" && second == "2 0 AAcCaGk=" && (len(log.heard) == 0 || !bytes.Equal(<-log.heard, []byte("hi"))) {
			t.Error("a broadcast in two pieces was not heard")
		}
	})
}

package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/xtxp/xtxp/internal/test/natstest"
	"github.com/xtxp/xtxp/store"
	"github.com/xtxp/xtxp/store/bolt"
)

func TestCopyIntoNATSAndBack(t *testing.T) {
	ok := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	url := natstest.Start(t, 1, natstest.Options{}).URL(0)
	from, back := t.TempDir(), filepath.Join(t.TempDir(), "new")
	s, err := bolt.Open(from)
	ok(err)
	ok(s.Create(t.Context(), "a.svg", store.Batch{Checkpoint: []byte("state"), Records: []store.Record{{Data: []byte("one")}}}))
	log, err := s.Open(t.Context(), "a.svg")
	ok(err)
	ok(errors.Join(log.Append(t.Context(), store.Record{Data: []byte("two")}), s.Create(t.Context(), "b.svg", store.Batch{}), s.Close()))

	for _, step := range []struct {
		from, to, out, message string
		status                 int
	}{
		{from, url, "a.svg\nb.svg\n", "", 0},
		{url, back, "a.svg\nb.svg\n", "", 0},
		{url, back, "", "left alone 2", 1},
		{t.TempDir(), url, "", "not a data folder", 1},
	} {
		out, message, status := cli(t, "", "copy", step.from, step.to)
		if out != step.out || !strings.Contains(message, step.message) || status != step.status {
			t.Fatalf("%+v gave %q, %q, %d", step, out, message, status)
		}
	}

	s, err = bolt.Open(back)
	ok(err)
	defer s.Close()
	log, err = s.Open(t.Context(), "a.svg")
	ok(err)
	all, err := store.Load(t.Context(), log)
	ok(err)
	if got := fmt.Sprintf("%s %d %s %s", all.Checkpoint, len(all.Records), all.Records[0].Data, all.Records[1].Data); got != "state 2 one two" {
		t.Fatalf("a.svg came back as %q", got)
	}
}

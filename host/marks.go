package host

import (
	"context"
	"iter"
	"maps"
	"time"
)

// A mark in the notices says that a document may have changes of which the application has not been told.
// A host sets one before it writes to the document, and clears it when all is told. So after a crash
// the marks name the documents to look at, however many the store has.
type mark struct {
	Host string `json:"host"`
	Path string `json:"path"`
}

// A host with marks is heard from at each beat. After a silence the others take its marks over.
const (
	beat    = 10 * time.Second
	silence = 3 * beat
)

// marks are those of all hosts.
type marks struct {
	open  map[string]mark      // by ID
	heard map[string]time.Time // by host, on this host's clock
}

func newMarks() marks { return marks{open: map[string]mark{}, heard: map[string]time.Time{}} }

func (m *marks) note(news notice) {
	now := time.Now()
	if news.Host != "" {
		m.heard[news.Host] = now
	}
	for id, begun := range news.Marks {
		m.open[id], m.heard[begun.Host] = begun, now
	}
	for _, id := range news.Cleared {
		delete(m.open, id)
	}
}

func (n *notices) hasMark(id string) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	_, has := n.open[id]
	return has
}

// marksOf returns the marks of some hosts, which it gives with the time since they were heard from.
func (n *notices) marksOf(wanted func(host string, silent time.Duration) bool) map[string]mark {
	n.mu.Lock()
	defer n.mu.Unlock()
	maps.DeleteFunc(n.heard, func(_ string, last time.Time) bool { return time.Since(last) >= silence })
	found := maps.Clone(n.open)
	maps.DeleteFunc(found, func(_ string, m mark) bool { return !wanted(m.Host, time.Since(n.heard[m.Host])) })
	return found
}

// beats yields once for each beat, until ctx ends.
func beats(ctx context.Context) iter.Seq[time.Time] {
	return func(yield func(time.Time) bool) {
		ticks := time.Tick(beat)
		for {
			select {
			case now := <-ticks:
				if !yield(now) {
					return
				}
			case <-ctx.Done():
				return
			}
		}
	}
}

// watchMarks looks at every marked document when the host starts, which may be after its own crash.
// From then on it keeps its own marks alive, and takes over those of dead hosts.
func (ts *tellers) watchMarks() {
	n, life := ts.h.notices, ts.h.life
	_, _, err := n.await(life)
	if err != nil {
		return
	}
	for _, m := range n.marksOf(func(string, time.Duration) bool { return true }) {
		ts.look(m.Path)
	}
	for range beats(life) {
		own := false
		for id, m := range n.marksOf(func(host string, silent time.Duration) bool { return host == ts.id || silent >= silence }) {
			own = own || m.Host == ts.id
			ts.takeOver(id, m.Path)
		}
		if own {
			_, _ = n.post(life, notice{Host: ts.id}) // at worst another host tells too
		}
	}
}

func (ts *tellers) takeOver(id, path string) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	t := ts.of(path)
	if !t.marks[id] {
		t.marks[id] = true
		t.stir()
	}
}

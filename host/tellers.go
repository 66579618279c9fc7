package host

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/google/uuid"
)

const (
	defaultChangeDelay = 2 * time.Second
	mostDelays         = 5  // that a document which is never left alone waits for
	maxTellings        = 32 // at once, since each holds a replica
	maxTellingPause    = time.Minute
	flushTimeout       = 10 * time.Second
	flushPasses        = 2 // one tells, and one finds that nothing has followed
)

// tellers decide when [Options.OnChange] is called. Their methods do nothing on nil, which a host without that hook has.
type tellers struct {
	h     *Host
	id    string // of this host, in marks
	delay time.Duration
	slots chan struct{}

	mu     sync.Mutex
	byPath map[string]*teller
}

// A teller lives while a document may have untold edits, whether or not it is in memory.
type teller struct {
	path string
	mark string // the ID of its own
	wake chan struct{}

	// Guarded by tellers.mu.
	marks       map[string]bool // that it clears at its end
	writes      int             // to the document, which are under way
	first, last time.Time       // of the writes since it last looked; zero if there were none
	hurried     int             // passes that a flush waits for
	flushed     func()
}

func newTellers(h *Host) *tellers {
	return &tellers{
		h: h, id: uuid.NewString(), delay: orDefault(h.options.ChangeDelay, defaultChangeDelay),
		slots: make(chan struct{}, maxTellings), byPath: map[string]*teller{},
	}
}

// of returns a document's teller, which may be new. ts is locked, and the caller is one of the host's tasks.
func (ts *tellers) of(path string) *teller {
	t := ts.byPath[path]
	if t == nil {
		t = &teller{path: path, mark: uuid.NewString(), wake: make(chan struct{}, 1), marks: map[string]bool{}}
		ts.byPath[path] = t
		ts.h.tasks.Go(func() { ts.run(t) })
	}
	return t
}

func (t *teller) stir() {
	t.last = time.Now()
	if t.first.IsZero() {
		t.first = t.last
		notify(t.wake)
	}
}

// look makes a document's teller look at it.
func (ts *tellers) look(path string) {
	if ts == nil {
		return
	}
	ts.mu.Lock()
	defer ts.mu.Unlock()
	ts.of(path).stir()
}

// around runs a write to a document while that is marked.
func (ts *tellers) around(ctx context.Context, path string, write func() error) error {
	if ts == nil {
		return write()
	}
	ts.mu.Lock()
	t := ts.of(path)
	t.writes++
	t.marks[t.mark] = true
	ts.mu.Unlock()
	if !ts.h.notices.hasMark(t.mark) {
		if err := ts.h.notices.postAndWait(ctx, notice{Marks: map[string]mark{t.mark: {ts.id, path}}}); err != nil {
			ts.wrote(t)
			return err
		}
	}
	if err := write(); err != nil {
		ts.look(path)
		time.AfterFunc(storeTimeout, func() { ts.wrote(t) }) // its records may yet turn up
		return err
	}
	ts.wrote(t)
	return nil
}

func (ts *tellers) wrote(t *teller) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	t.writes--
	t.stir()
}

func (ts *tellers) run(t *teller) {
	var pause time.Duration
	for ts.awaitDue(t) {
		ts.slots <- struct{}{}
		err := ts.h.tell(t.path)
		<-ts.slots
		failed := err != nil && !isAbsence(err)
		ts.passed(t, failed)
		if !failed {
			pause = 0
			continue
		}
		if !ts.h.isStopping() {
			ts.h.metrics.changeFailures.Inc()
			ts.h.log.Error("cannot tell of a change, and tries again", "document", t.path, "error", err)
		}
		pause = min(max(2*pause, ts.delay), maxTellingPause)
		ts.sleep(t, pause, true)
	}
}

// awaitDue returns true when it is time to look, or ends t and returns false.
func (ts *tellers) awaitDue(t *teller) bool {
	for ts.h.life.Err() == nil {
		wait, over := ts.next(t)
		switch {
		case over:
			ts.end(t)
			return false
		case wait <= 0:
			return true
		}
		ts.sleep(t, wait, false)
	}
	return false
}

// next returns how long t has to wait, and takes its writes as seen if that is no time.
func (ts *tellers) next(t *teller) (wait time.Duration, over bool) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	switch {
	case t.first.IsZero() && t.writes == 0:
		delete(ts.byPath, t.path)
		return 0, true
	case t.first.IsZero():
		return storeTimeout, false
	case t.hurried == 0:
		wait = min(ts.delay-time.Since(t.last), mostDelays*ts.delay-time.Since(t.first))
	}
	if wait <= 0 {
		t.first = time.Time{}
	}
	return wait, false
}

// sleep ends early when t is woken or, if it is sound, only for a flush.
func (ts *tellers) sleep(t *teller, d time.Duration, sound bool) {
	over := time.After(d)
	for {
		select {
		case <-over:
			return
		case <-ts.h.life.Done():
			return
		case <-t.wake:
			if !sound || ts.isHurried(t) {
				return
			}
		}
	}
}

func (ts *tellers) isHurried(t *teller) bool {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	return t.hurried > 0
}

func (ts *tellers) passed(t *teller, failed bool) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	if failed {
		t.stir()
	}
	t.hurried = max(t.hurried-1, 0)
	if t.hurried == 0 && !t.first.IsZero() && t.flushed != nil {
		t.flushed()
	}
}

// end clears the marks of a teller that nobody else can reach any more.
func (ts *tellers) end(t *teller) {
	if len(t.marks) > 0 {
		// A mark that stays is taken over at the next beat.
		_, _ = ts.h.notices.post(ts.h.life, notice{Cleared: slices.Collect(maps.Keys(t.marks))})
	}
	if t.flushed != nil {
		t.flushed()
	}
}

// flush tells at once of all that waits. Edits that come meanwhile are left to the next host.
func (ts *tellers) flush(ctx context.Context) {
	if ts == nil || ts.h.isStopping() {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, flushTimeout)
	defer cancel()
	var waits []context.Context
	ts.mu.Lock()
	for _, t := range ts.byPath {
		wait, flushed := context.WithCancel(ctx)
		t.hurried, t.flushed, waits = flushPasses, flushed, append(waits, wait)
		notify(t.wake)
	}
	ts.mu.Unlock()
	for _, wait := range waits {
		<-wait.Done()
	}
}

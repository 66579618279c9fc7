package transfer

import (
	"context"
	"sync"
	"time"

	"github.com/xtxp/xtxp/internal/net/wire"
)

const (
	keepUnfinished = time.Hour   // after a pile's last use
	keepWhole      = time.Minute // enough to reconnect, when only the answer was lost

	// pileOverhead is what a pile counts for beside its parts, which bounds their number.
	pileOverhead = wire.MaxPart
	partOverhead = 256
)

// A Shelf keeps parts from one connection to the next. It is safe for concurrent use.
type Shelf struct {
	limit int64

	mu     sync.Mutex
	size   int64
	uses   uint64
	piles  map[string]*pile
	closed bool
}

// A Pile is the place on a shelf of one sender, who learns nothing of the others.
// The zero value keeps nothing.
type Pile struct {
	shelf *Shelf
	name  string
}

type pile struct {
	unfinished stack
	whole      stack // the last message that was completed
	used       uint64
	expiry     *time.Timer
	wholeUntil time.Time
	until      time.Time
}

// A stack has a part as many times as it came, and each fills one place in an
// offer. So a few bytes cannot be made into a large message.
type stack struct {
	parts map[wire.Label][][]byte
	size  int64
}

func (s *stack) add(label wire.Label, part []byte) {
	if s.parts == nil {
		s.parts = map[wire.Label][][]byte{}
	}
	s.parts[label] = append(s.parts[label], part)
	s.size += int64(label.Size + partOverhead)
}

func (s *stack) remove(label wire.Label) {
	s.size -= int64(len(s.parts[label])) * int64(label.Size+partOverhead)
	delete(s.parts, label)
}

func (p *pile) size() int64 { return pileOverhead + p.unfinished.size + p.whole.size }

// NewShelf returns a shelf that holds about limit bytes, until ctx ends. When it
// is full, the piles that were used longest ago go.
func NewShelf(ctx context.Context, limit int64) *Shelf {
	// One message of the limit's size fits, with what is counted beside its bytes.
	s := &Shelf{limit: limit + limit/(wire.MinPart/partOverhead) + 2*pileOverhead, piles: map[string]*pile{}}
	context.AfterFunc(ctx, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.closed = true
		for name := range s.piles {
			s.drop(name)
		}
	})
	return s
}

// Pile returns the pile of that name.
func (s *Shelf) Pile(name string) Pile { return Pile{s, name} }

// find returns the part that is kept for each label, or nil.
func (p Pile) find(labels []wire.Label) [][]byte {
	found := make([][]byte, len(labels))
	p.use(func(kept *pile) {
		taken := map[wire.Label]int{}
		for i, label := range labels {
			n, unfinished, whole := taken[label], kept.unfinished.parts[label], kept.whole.parts[label]
			switch {
			case n < len(unfinished):
				found[i] = unfinished[n]
			case n < len(unfinished)+len(whole):
				found[i] = whole[n-len(unfinished)]
			default:
				continue
			}
			taken[label]++
		}
	})
	return found
}

func (p Pile) add(label wire.Label, part []byte) {
	p.use(func(kept *pile) { kept.unfinished.add(label, part) })
}

// finish keeps a whole message for a short while, in place of its loose parts
// and of the message before it.
func (p Pile) finish(labels []wire.Label, parts [][]byte) {
	p.use(func(kept *pile) {
		kept.whole, kept.wholeUntil = stack{}, time.Now().Add(keepWhole)
		for i, label := range labels {
			kept.unfinished.remove(label)
			kept.whole.add(label, parts[i])
		}
	})
}

// use lets fn read and change the pile, and then makes room for it.
func (p Pile) use(fn func(*pile)) {
	s := p.shelf
	if s == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return
	}
	kept := s.piles[p.name]
	if kept == nil {
		kept = &pile{expiry: time.AfterFunc(keepUnfinished, p.expire)}
		s.piles[p.name] = kept
		s.size += kept.size()
	}
	s.uses++
	kept.used, kept.until = s.uses, time.Now().Add(keepUnfinished)
	s.size -= kept.size()
	fn(kept)
	s.size += kept.size()
	if s.size > s.limit && kept.unfinished.size > 0 {
		s.dropWhole(kept)
	}
	s.schedule(p.name, kept)
	for s.size > s.limit {
		s.drop(s.oldest())
	}
}

func (p Pile) expire() {
	s := p.shelf
	s.mu.Lock()
	defer s.mu.Unlock()
	if kept := s.piles[p.name]; kept != nil {
		s.schedule(p.name, kept)
	}
}

// schedule drops what has had its time, and sets the timer for the rest.
func (s *Shelf) schedule(name string, kept *pile) {
	now := time.Now()
	if now.Before(kept.wholeUntil) {
		kept.expiry.Reset(kept.wholeUntil.Sub(now))
		return
	}
	s.dropWhole(kept)
	if kept.unfinished.size == 0 || !now.Before(kept.until) {
		s.drop(name)
		return
	}
	kept.expiry.Reset(kept.until.Sub(now))
}

func (s *Shelf) dropWhole(kept *pile) {
	s.size -= kept.whole.size
	kept.whole = stack{}
}

func (s *Shelf) oldest() (name string) {
	used := s.uses + 1
	for candidate, kept := range s.piles {
		if kept.used < used {
			name, used = candidate, kept.used
		}
	}
	return name
}

func (s *Shelf) drop(name string) {
	kept := s.piles[name]
	kept.expiry.Stop()
	s.size -= kept.size()
	delete(s.piles, name)
}

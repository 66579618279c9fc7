package nats

import (
	"cmp"
	"slices"
	"sync"
)

// maxLinks bounds the links of one message. The rest wait for the next.
const maxLinks = 16

// A trail is what a log knows of its document's messages.
//
// A server drops a message that fails its own checksum, and a consumer passes over
// the gap. Nor can a message name the one before it, since hosts append without
// waiting for each other. So, like a commit in git, it names the tips: the messages
// that its writer knows and that no other has named. Every message is thus named
// by a later one or by the document's end mark, and a reader notices its loss.
type trail struct {
	mu    sync.Mutex
	start uint64 // a checkpoint stands for the messages up to here
	read  []link // since start, in order
	tips  []link
}

// links returns what the next message should name.
func (t *trail) links() []link {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.tips[:min(len(t.tips), maxLinks)])
}

// wrote notes a message that the stream has acknowledged.
func (t *trail) wrote(self link, after []link) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.advance(self, after)
}

// met notes the next message of the log. One that is not sealed names none, so it
// replaces the tips before it: a log of format 1 would be nothing but tips.
func (t *trail) met(self link, after []link, sealed bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !sealed {
		t.tips = slices.DeleteFunc(t.tips, func(tip link) bool { return tip.seq < self.seq })
	}
	t.read = append(t.read, self)
	t.advance(self, after)
}

func (t *trail) advance(self link, after []link) {
	t.tips = slices.DeleteFunc(t.tips, func(tip link) bool { return tip == self || slices.Contains(after, tip) })
	t.tips = append(t.tips, self)
}

// skip forgets the messages that the checkpoint at pos stands for.
func (t *trail) skip(pos uint64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.start = max(t.start, pos)
	replaced := func(l link) bool { return l.seq <= t.start }
	t.read, t.tips = slices.DeleteFunc(t.read, replaced), slices.DeleteFunc(t.tips, replaced)
}

// missing returns the first position among links at which the log does not have
// that very message, or 0.
func (t *trail) missing(links []link) (first uint64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, l := range links {
		i, found := slices.BinarySearchFunc(t.read, l.seq, func(l link, seq uint64) int { return cmp.Compare(l.seq, seq) })
		if l.seq > t.start && (!found || t.read[i] != l) && (first == 0 || l.seq < first) {
			first = l.seq
		}
	}
	return first
}

package bolt

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/xtxp/xtxp/store/internal/boltfile"
)

// A survey is what a file's pages show, without a look at any checkpoint or record.
type survey struct {
	*boltfile.File
	format    string
	top       map[string]bool // the outermost buckets
	documents map[string]*outline
	fault     error           // the first
	faulty    map[string]bool // the outermost buckets that have a fault at any depth
	unlisted  map[string]bool // those that may have lost keys of their own; "" is the file
}

// An outline is what the three directories say of one document.
type outline struct {
	listed     int // in how many
	head       head
	base, last uint64 // the highest positions of checkpoints and appends
	newest     link   // in the journal
	unlinked   bool   // an entry there does not lead to the one before it
}

// end returns the highest position that any entry has.
func (o *outline) end() uint64 { return max(o.base, o.last, o.newest.pos) }

// matches reports whether the head says what the rest of the file does.
func (o *outline) matches() bool {
	h := o.head
	return o.listed == len(directories) && h.base == o.base && h.last == o.end() && h.filed() == max(o.base, o.last) &&
		!o.unlinked && (h.unfiled == 0 || h.newest == o.newest.number)
}

// bucketDepth says, for each outermost bucket, how long the path of a bucket is at most.
var bucketDepth = map[string]int{metaBucket: 1, probeBucket: 1, journalBucket: 1, headsBucket: 1, checkpointsBucket: 2, logsBucket: 2, format1Bucket: 3}

// surveyFile walks a file, and shows what it meets to visit and fault.
func surveyFile(r io.ReaderAt, size int64, visit func(boltfile.Entry), fault func(bucket []string)) (s *survey, err error) {
	s = &survey{top: map[string]bool{}, documents: map[string]*outline{}, faulty: map[string]bool{}, unlisted: map[string]bool{}}
	s.File, err = boltfile.Open(r, size)
	if err != nil {
		return nil, err
	}
	s.Walk(func(e boltfile.Entry) error {
		visit(e)
		return s.note(e)
	}, func(bucket []string, err error) {
		fault(bucket)
		s.noteFault(bucket, err)
	})
	if s.format == format {
		s.compare()
	}
	return s, nil
}

func (s *survey) note(e boltfile.Entry) error {
	top, depth := e.Path[0], len(e.Path)
	s.top[top] = true
	if e.Bucket != (depth <= bucketDepth[top]) {
		return fmt.Errorf("%.80q has no place in the file", e.Path)
	}
	if top == metaBucket && depth == 2 && e.Path[1] == formatKey {
		value, err := e.Value()
		s.format = string(value)
		return err
	}
	switch {
	case depth == 1:
	case top == journalBucket:
		l := parseLink([]byte(e.Path[1]))
		o := s.outline(string(l.name))
		o.unlinked = o.unlinked || o.newest.number != 0 && l.previous != 0 && l.previous != o.newest.number
		o.newest = l
	case slices.Contains(directories, top):
		return s.outline(e.Path[1]).note(e)
	}
	return nil
}

func (s *survey) outline(name string) *outline {
	if s.documents[name] == nil {
		s.documents[name] = &outline{}
	}
	return s.documents[name]
}

func (o *outline) note(e boltfile.Entry) error {
	top, key := e.Path[0], e.Path[len(e.Path)-1]
	if len(e.Path) == 2 {
		o.listed++
	}
	switch {
	case e.Bucket:
	case top == headsBucket:
		value, err := e.Value()
		h, ok := parseHead(key, value)
		if !ok {
			return cmp.Or(err, fmt.Errorf("the head of %.80q fails its checksum", key))
		}
		o.head = h
	case len(key) != len(slot{}.key()):
		return errors.New("a key is no position")
	case top == checkpointsBucket:
		o.base = binary.BigEndian.Uint64([]byte(key))
	default:
		o.last = binary.BigEndian.Uint64([]byte(key))
	}
	return nil
}

func (s *survey) noteFault(bucket []string, err error) {
	top := ""
	if len(bucket) > 0 {
		top = bucket[0]
	}
	s.fault = cmp.Or(s.fault, err)
	s.faulty[top] = true
	if len(bucket) <= 1 {
		s.unlisted[top] = true
	}
}

// compare finds where the directories disagree. A damaged link can lead to a page
// that an earlier commit left, which is sound in itself.
func (s *survey) compare() {
	for _, directory := range directories {
		if !s.top[directory] {
			s.noteFault([]string{directory}, fmt.Errorf("the bucket %q is missing", directory))
		}
	}
	for name, o := range s.documents {
		if !o.matches() {
			s.fault = cmp.Or(s.fault, fmt.Errorf("the head of %.80q does not match its log", name))
		}
	}
}

// damage returns what makes the file unfit for bbolt, or nil.
func (s *survey) damage() error {
	switch {
	case s.Cut:
		return errors.New("it is cut short")
	case s.Doubtful || s.Mended:
		return errors.New("one of its two headers is damaged")
	}
	return s.fault
}

// complete reports whether the walk is certain to have met every document's name.
func (s *survey) complete() bool {
	listed := func(bucket string) bool { return s.top[bucket] && !s.unlisted[bucket] }
	if s.top[format1Bucket] {
		return !s.Doubtful && listed(format1Bucket)
	}
	return !s.Doubtful && slices.ContainsFunc(directories, listed)
}

// rebuildable reports whether a file made of this one's remains would hide no loss.
// One that is cut may be a copy in progress, so it is left alone.
func (s *survey) rebuildable() bool {
	return s.complete() && s.format == format && !s.top[format1Bucket] && !s.Cut
}

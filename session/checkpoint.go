package session

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/crdt/yrs"
)

// A checkpoint has its format, then Main's content, then two packed columns, then a checksum. The
// first column is the machine's state, and the second each shared session's ledger and each fork's content.

// Checkpoint returns the whole state, which stands for all records applied so far: the saved
// document, what each fork adds, and who sent what when. Machines in the same state return the same bytes.
func (m *Machine) Checkpoint() []byte { return m.StartCheckpoint()() }

// StartCheckpoint is [Machine.Checkpoint] in two steps. It encodes the sessions and client IDs, but not the
// document or its history. The function that it returns does the rest, on any goroutine, while the machine goes on.
func (m *Machine) StartCheckpoint() (finish func() []byte) {
	state := stateCoder{coder: coder{version: format}, m: m, placements: m.sessions[0].replica.placements}
	state.machine()
	type history struct {
		ledger *ledger
		parts  func() [][]byte
	}
	var histories []history
	for s := range m.sharedSessions {
		histories = append(histories, history{s.ledger.frozen(), s.content.join(s.parent == nil)})
	}
	return func() []byte {
		var whole, rest coder
		whole.format()
		for i, h := range histories {
			pages, parts := h.ledger.packed(), h.parts()
			codeHistory(&rest, &h.ledger.authors, &pages)
			c := &rest
			if i == 0 {
				c = &whole // Main's content is compressed already
			}
			codeList(c, &parts, c.bytes)
		}
		packed := pack(state.buf, rest.buf)
		whole.bytes(&packed)
		return binary.BigEndian.AppendUint32(whole.buf, crc32.ChecksumIEEE(whole.buf))
	}
}

func codeHistory(c *coder, authors *[]Key, pages *[][]byte) {
	codeList(c, authors, c.key)
	codeList(c, pages, c.bytes)
}

var errCheckpoint = errcode.MalformedRecord.Errorf("the checkpoint is damaged")

// Load returns the machine that wrote a checkpoint, at an address that may be a new
// one. It keeps no reference to the checkpoint.
func Load(at Address, checkpoint []byte) (*Machine, error) {
	end := len(checkpoint) - crc32.Size
	if end < 1 || checkpoint[0] < firstFormat || checkpoint[0] > format {
		return nil, errcode.MalformedRecord.Errorf("the bytes are not a checkpoint of format 1 to %d", format)
	}
	if crc32.ChecksumIEEE(checkpoint[:end]) != binary.BigEndian.Uint32(checkpoint[end:]) {
		return nil, errCheckpoint
	}
	m := newMachine(at)
	if err := m.address.check(); err != nil {
		return nil, err
	}
	c := coder{buf: bytes.Clone(checkpoint[:end]), reading: true}
	c.format()
	load := m.loadPacked
	if c.version < format {
		load = m.loadLogs
	}
	if err := load(c); err != nil {
		return nil, err
	}
	m.regroup(Anyone, guests)
	return m, nil
}

func (c *coder) finished() bool { return !c.failed && len(c.buf) == 0 }

func (m *Machine) loadPacked(whole coder) error {
	var document [][]byte
	var packed []byte
	codeList(&whole, &document, whole.bytes)
	whole.bytes(&packed)
	columns, ok := unpack(packed, 2)
	if !ok || !whole.finished() {
		return errCheckpoint
	}
	state := stateCoder{coder: coder{buf: columns[0], reading: true, version: format}, m: m}
	state.machine()
	if !state.finished() {
		return errCheckpoint
	}
	rest := coder{buf: columns[1], reading: true}
	for s := range m.sharedSessions {
		l := &s.ledger
		codeHistory(&rest, &l.authors, &l.pages)
		l.paged = s.version()
		rest.require(uint64(len(l.pages)) == (l.paged+pageRows-1)/pageRows)
		if s.parent != nil {
			codeList(&rest, &s.content.parts, rest.bytes)
		}
	}
	if !rest.finished() {
		return errCheckpoint
	}
	m.sessions[0].content.parts = document
	return m.buildMain(state.placements)
}

// loadLogs reads the earlier formats, which have every edit, and puts the machine where their records would have.
func (m *Machine) loadLogs(c coder) error {
	state := stateCoder{coder: c, m: m}
	state.machine()
	if !state.finished() {
		return errCheckpoint
	}
	main, err := m.start(state.first)
	if err != nil {
		return err
	}
	for s := range m.sharedSessions {
		log := s.log
		s.log = nil
		if s.parent != nil {
			s.charged = entryCost + len(s.snapshot)
		}
		for _, e := range log {
			m.enterLogged(s, e, &main.update)
		}
	}
	return main.applyAll(m.sessions[0].content.parts[1:])
}

// enterLogged enters an edit of an earlier format, with u as scratch space.
func (m *Machine) enterLogged(s *session, e edit, u *yrs.Update) {
	var has extent
	if u.Decode(e.update) == nil { // or else building the session reports it
		has = extent{u.Spans(), u.Deletes}
	}
	m.enter(s, e, has)
	if s.parent == nil {
		return
	}
	s.charged += len(e.update) + editOverhead
	for _, sp := range has.items {
		m.noteShare(s, sp.Client, sp.End)
	}
}

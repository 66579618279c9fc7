package session

import "github.com/xtxp/xtxp/errcode"

// The first byte of every record and checkpoint is its format. A record's format
// also says by which rules it is decided, so a log always replays as it first ran.
const (
	firstFormat  = 1
	secondFormat = 2
	format       = 3
)

type recordKind uint8

const (
	noRecord recordKind = iota
	firstEditRecord
	nextEditRecord // an edit in a session that has begun, which its number names
	bindRecord
	grantRecord
	trustRecord
	forkRecord
	mergeRecord
	discardRecord
	importRecord
	// From the third format on:
	discardForkRecord
	makeVersionRecord
	dropVersionRecord
	collectRecord
	enrolRecord
	toldRecord
)

// A record is a verified request. Whatever depends on order is left to be decided
// when it is applied. Each kind uses the fields that its case in code lists.
type record struct {
	kind   recordKind
	format uint8
	time   int64  // in Unix seconds, or zero
	before int64  // likewise
	target string // the shared session that it acts on, or forks
	name   string // the other session
	by     Key
	index  int // of a session
	number uint64
	from   uint64 // a version
	data   []byte // an update or a snapshot
	sender
	copied   bool // of a feed
	to       Key
	level    Level
	source   Address // without host and path, a session of this document
	state    TrustState
	bindings []Binding
}

// A sender is what an edit's record keeps of how it was sent. [Edit] explains the fields.
type sender struct {
	claim, recover, review bool
	client                 uint64
}

func (c *coder) sender(s *sender) {
	c.bool(&s.claim)
	if c.version > firstFormat {
		c.bool(&s.recover)
		c.uint(&s.client)
	}
	if c.version > secondFormat {
		c.bool(&s.review)
	}
}

func (r *record) code(c *coder) {
	c.format()
	r.format = c.version
	codeUint(c, &r.kind, toldRecord)
	c.require(r.kind <= importRecord || c.version > secondFormat)
	if c.version > secondFormat {
		c.time(&r.time)
	}
	if r.kind != nextEditRecord {
		c.string(&r.target)
	}
	if r.kind != nextEditRecord && r.kind != toldRecord {
		c.key(&r.by)
	}
	switch r.kind {
	case firstEditRecord:
		c.string(&r.name)
		c.sender(&r.sender)
		c.bytes(&r.data)
	case nextEditRecord:
		c.int(&r.index)
		c.sender(&r.sender)
		c.bytes(&r.data)
	case bindRecord:
		codeList(c, &r.bindings, c.binding)
		c.require(len(r.bindings) == 1)
	case grantRecord:
		c.uint(&r.number)
		c.key(&r.to)
		codeUint(c, &r.level, Write)
	case trustRecord:
		c.uint(&r.number)
		c.address(&r.source)
		codeUint(c, &r.state, Released)
	case forkRecord:
		c.string(&r.name)
		c.bytes(&r.data)
	case discardForkRecord:
	case makeVersionRecord:
		c.string(&r.name)
	case collectRecord:
		c.uint(&r.number)
		c.time(&r.before)
	case enrolRecord:
		c.string(&r.name)
		codeUint(c, &r.level, Write)
	case toldRecord:
		c.uint(&r.from)
		c.uint(&r.number)
	case mergeRecord, discardRecord, dropVersionRecord:
		c.string(&r.name)
		c.uint(&r.number)
	case importRecord:
		c.address(&r.source)
		c.bytes(&r.data)
		codeList(c, &r.bindings, c.binding)
		if c.version > firstFormat {
			c.bool(&r.copied)
		}
	default:
		c.fail()
	}
}

func (r *record) encode() []byte {
	c := coder{buf: make([]byte, 0, len(r.data)+len(r.name)+len(r.target)+24)}
	r.code(&c)
	return c.buf
}

func (r *record) decode(data []byte) error {
	c := coder{buf: data, reading: true}
	r.code(&c)
	if c.failed || len(c.buf) > 0 {
		return errcode.MalformedRecord.Errorf("%d bytes are not a record of format 1 to %d", len(data), format)
	}
	return nil
}

func (c *coder) format() {
	c.version = format
	codeUint(c, &c.version, format)
	c.require(c.version >= firstFormat)
}

// Package wire encodes what hosts and peers say to each other: the Yjs sync and
// awareness protocols, and XTXP's own messages beside them. A WebSocket binary
// frame holds one message or, from some Yjs clients and hosts, several.
package wire

import (
	"encoding/binary"
	"encoding/json"
	"fmt"

	"github.com/xtxp/xtxp/errcode"
)

// Version is the version of XTXP's own messages.
const Version = 0

// A Yjs client says by this parameter of its URL that it shows linked documents.
const (
	TreeParameter = "tree"
	LinkedTree    = "linked/1"
)

// A Type is a kind of message. For XTXP's own it is the number on the wire.
type Type uint8

// The messages of Yjs, and y-sweet's Echo. They have no ID.
const (
	Unknown   Type = iota // a type that this version does not know
	Step1                 // Data is a state vector
	Step2                 // Data is an update that answers Step1
	Update                // Data is an update
	Awareness             // Data is for [ParseAwareness]
	Denial                // Data is a reason
	Query                 // asks for everyone's awareness
	Echo                  // Data comes back once the edits before it are durable
)

// The messages by which one that is too large for a frame travels in parts.
// Their ID counts the sender's transfers.
const (
	Offer Type = 107 + iota // Data is for [ParseOffer]
	Want                    // Data is for [ParseWant]
	Part                    // Data is for [ParsePart]
)

// IsTransfer reports whether messages of type t only carry another.
func (t Type) IsTransfer() bool { return t >= Offer && t <= Part }

// XTXP's own messages. Those from Edit on are requests: each has an ID that is
// new on its connection, and is answered by an Ack or a Refusal with that ID.
const (
	Hello Type = 110 + iota
	Challenge
	Prove
	Welcome
	Ack
	Refusal
	Edit
	Bind
	Grant
	Fork
	Merge
	Trust
	CatchUp
	List
	Preview
	Redline
	Feed
	Discard
	Recover
	Delete
	Versions
	MakeVersion
	ReadVersion
	RestoreVersion
	DropVersion
	Collect
	endOfTypes
)

// IsRequest reports whether messages of type t are answered by ID.
func (t Type) IsRequest() bool { return t >= Edit && t < endOfTypes }

// The numbers that Yjs and y-sweet start their messages with.
const (
	yjsSync      = 0
	yjsAwareness = 1
	yjsAuth      = 2
	yjsQuery     = 3
	ysweetStatus = 102

	yrsGranted = 1 // follows yjsAuth, and has no body
)

var yjsPrefix = [...][]byte{
	Step1:     {yjsSync, 0},
	Step2:     {yjsSync, 1},
	Update:    {yjsSync, 2},
	Awareness: {yjsAwareness},
	Denial:    {yjsAuth, 0},
	Query:     {yjsQuery},
	Echo:      {ysweetStatus},
}

// A Message is one thing that a host or a client says.
type Message struct {
	Type Type
	ID   uint64
	Data []byte
}

// JSON returns a message whose data is body, one of this package's body types.
func JSON(t Type, id uint64, body any) Message {
	data, err := json.Marshal(body)
	if err != nil {
		panic(fmt.Sprintf("wire: %T is no message body: %v", body, err))
	}
	return Message{Type: t, ID: id, Data: data}
}

// Decode reads m's data as JSON into body.
func (m Message) Decode(body any) error {
	if err := json.Unmarshal(m.Data, body); err != nil {
		return errcode.MalformedMessage.Errorf("message of type %d: %w", m.Type, err)
	}
	return nil
}

// Bytes returns m as a frame.
func (m Message) Bytes() []byte {
	frame := make([]byte, 0, len(m.Data)+16)
	if m.Type >= Offer {
		frame = binary.AppendUvarint(frame, uint64(m.Type))
		frame = binary.AppendUvarint(frame, m.ID)
	} else {
		frame = append(frame, yjsPrefix[m.Type]...)
	}
	if m.Type == Query {
		return frame
	}
	return appendBytes(frame, m.Data)
}

// Parse reads a frame of one message, which shares its memory. A message of a
// type that it does not know is no error: its Type is [Unknown].
func Parse(frame []byte) (Message, error) {
	m, rest, err := Next(frame)
	if err == nil && len(rest) > 0 {
		return Message{}, errcode.MalformedMessage.Errorf("%d bytes follow the message", len(rest))
	}
	return m, err
}

// Next reads the first message of a frame, and returns the bytes after it.
// Nothing says where an [Unknown] message ends, so it takes the whole frame.
func Next(frame []byte) (m Message, rest []byte, err error) {
	r := reader{rest: frame}
	n := r.uint()
	switch {
	case n == yjsSync:
		step := r.uint()
		if step > 2 {
			return Message{}, nil, errcode.MalformedMessage.Errorf("sync message of kind %d", step)
		}
		m.Type = Step1 + Type(step)
	case n == yjsAwareness:
		m.Type = Awareness
	case n == yjsAuth:
		verdict := r.uint()
		if verdict == yrsGranted {
			return Message{}, r.rest, nil
		} else if verdict != 0 {
			return Message{}, nil, nil
		}
		m.Type = Denial
	case n == yjsQuery:
		return Message{Type: Query}, afterQuery(r.rest), nil
	case n == ysweetStatus:
		m.Type = Echo
	case n >= uint64(Offer) && n < uint64(endOfTypes):
		m.Type = Type(n)
		m.ID = r.uint()
	default:
		return Message{}, nil, nil
	}
	m.Data = r.bytes()
	if r.failed {
		return Message{}, nil, r.end("message")
	}
	return m, r.rest, nil
}

// afterQuery drops what follows a query unless that is a further message. A
// query has no body, but y-websocket ignores one, and some clients do send it.
func afterQuery(rest []byte) []byte {
	next, body := reader{rest: rest}, reader{rest: rest}
	kind := next.uint()
	body.bytes()
	switch {
	case kind == yjsQuery:
		return rest
	case !body.failed && len(body.rest) == 0:
		return nil
	}
	_, _, err := Next(rest)
	if err != nil {
		return nil
	}
	return rest
}

// StartsWithYjs reports whether a frame that begins so is a Yjs client's.
func StartsWithYjs(start []byte) bool { return len(start) > 0 && start[0] <= yjsQuery }

func appendBytes(dst, data []byte) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(data))), data...)
}

// A reader takes LEB128 numbers and byte strings off a frame. After a failure
// it returns zeros, so that a caller checks only once, with end.
type reader struct {
	rest   []byte
	failed bool
}

func (r *reader) uint() uint64 {
	v, n := binary.Uvarint(r.rest)
	if n <= 0 {
		r.rest, r.failed = nil, true
		return 0
	}
	r.rest = r.rest[n:]
	return v
}

func (r *reader) bytes() []byte {
	n := r.uint()
	if n > uint64(len(r.rest)) {
		r.rest, r.failed = nil, true
		return nil
	}
	data := r.rest[:n:n]
	r.rest = r.rest[n:]
	return data
}

func (r *reader) end(what string) error {
	switch {
	case r.failed:
		return errcode.MalformedMessage.Errorf("the %s is cut short", what)
	case len(r.rest) > 0:
		return errcode.MalformedMessage.Errorf("%d bytes follow the %s", len(r.rest), what)
	}
	return nil
}

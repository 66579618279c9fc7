package wire

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"time"
	"unicode/utf8"

	"github.com/xtxp/xtxp/errcode"
)

// Yjs forgets a presence that has not been renewed for PresenceLifetime, and
// so renews its own twice as often.
const (
	PresenceLifetime = 30 * time.Second
	PresenceRenewal  = PresenceLifetime / 2
)

// MaxPresence is the size in bytes of the largest state of one client.
const MaxPresence = 16 << 10

// maxSafeInteger is the largest number that Yjs can read.
const maxSafeInteger = 1<<53 - 1

// maxEntries bounds the memory that one awareness message decodes to.
const maxEntries = 1 << 16

// A Presence is one client's entry in an awareness message.
type Presence struct {
	Client, Clock uint64
	State         json.RawMessage // nil once the client has left
}

// NewPresence returns an entry, unless that would make a Yjs client throw.
func NewPresence(client, clock uint64, state []byte) (Presence, error) {
	if client > maxSafeInteger || clock > maxSafeInteger || !utf8.Valid(state) || !json.Valid(state) {
		return Presence{}, errcode.MalformedMessage.Errorf("the awareness of client %d is not JSON, or has a number past 2^53", client)
	}
	if string(bytes.TrimSpace(state)) == "null" {
		state = nil
	}
	return Presence{client, clock, state}, nil
}

// Supersedes reports whether p replaces old, an entry for the same client.
func (p Presence) Supersedes(old Presence) bool {
	return p.Clock > old.Clock || p.Clock == old.Clock && p.State == nil && old.State != nil
}

// AwarenessMessage returns the message that carries entries.
func AwarenessMessage(entries ...Presence) Message {
	data := binary.AppendUvarint(nil, uint64(len(entries)))
	for _, p := range entries {
		data = binary.AppendUvarint(binary.AppendUvarint(data, p.Client), p.Clock)
		if p.State == nil {
			p.State = json.RawMessage("null")
		}
		data = appendBytes(data, p.State)
	}
	return Message{Type: Awareness, Data: data}
}

// ParseAwareness reads the data of an [Awareness] message, whose memory the
// entries share. It refuses whatever would make a Yjs client throw.
func ParseAwareness(data []byte) ([]Presence, error) {
	r := reader{rest: data}
	n := r.uint()
	if n > maxEntries {
		return nil, errcode.LimitExceeded.Errorf("an awareness message has %d entries, more than %d", n, maxEntries)
	}
	var entries []Presence
	for range n {
		client, clock, state := r.uint(), r.uint(), r.bytes()
		if r.failed {
			break
		}
		p, err := NewPresence(client, clock, state)
		if err != nil {
			return nil, err
		}
		entries = append(entries, p)
	}
	if err := r.end("awareness message"); err != nil {
		return nil, err
	}
	return entries, nil
}

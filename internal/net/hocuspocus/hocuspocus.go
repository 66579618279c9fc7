// Package hocuspocus encodes what a host and @hocuspocus/provider say to each other.
// A frame is a route, which names a document, and then a body. The body of a sync
// or awareness message is a frame of package wire, so both protocols can share it.
package hocuspocus

import (
	"encoding/binary"
	"strings"
	"unicode/utf8"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/net/wire"
)

// MaxRoute is the length in bytes of the longest route.
const MaxRoute = 1024

// The numbers that bodies start with.
const (
	typeSync      = 0
	typeAwareness = 1
	typeAuth      = 2
	typeQuery     = 3
	typeStateless = 5
	typeClose     = 7
	typeStatus    = 8
	typePing      = 9
	typePong      = 10

	// These follow typeAuth.
	authToken   = 0
	authDenied  = 1
	authGranted = 2
)

// A Kind is a kind of message from a provider.
type Kind uint8

// The kinds of message from a provider.
const (
	Unknown   Kind = iota // to be ignored
	Yjs                   // a sync or awareness message
	Token                 // opens a document, or renews its access
	Stateless             // for the application
	Close                 // the provider has left the document
)

// A Message is a body from a provider.
type Message struct {
	Kind Kind
	Yjs  wire.Message // it shares the body's memory
	Text string       // a token, or a stateless payload
}

// Split returns the route and the body of a frame, or of its start. A ping or pong has neither.
func Split(frame []byte) (route, body []byte, err error) {
	if len(frame) == 1 && (frame[0] == typePing || frame[0] == typePong) {
		return nil, nil, nil
	}
	route, body, ok := cutText(frame)
	if !ok || len(route) > MaxRoute {
		return nil, nil, errcode.MalformedMessage.Errorf("a Hocuspocus frame starts with a document's name, in at most %d bytes of UTF-8", MaxRoute)
	}
	return route, body, nil
}

// Name returns the document's name in a route. A provider with sessionAwareness adds its own ID to it.
func Name(route string) string {
	name, _, _ := strings.Cut(route, "\x00")
	return name
}

// Parse reads a body. What follows a token is ignored: version 4 puts its own number there.
func Parse(body []byte) (Message, error) {
	kind, n := binary.Uvarint(body)
	if n <= 0 {
		return Message{}, errcode.MalformedMessage.Errorf("a Hocuspocus message has no type")
	}
	rest := body[n:]
	switch kind {
	case typeSync, typeAwareness, typeQuery:
		m, _, err := wire.Next(body)
		if err != nil {
			return Message{}, err
		}
		return Message{Kind: Yjs, Yjs: m}, nil
	case typeAuth:
		if len(rest) > 0 && rest[0] == authToken {
			return parseText(Token, rest[1:])
		}
	case typeStateless:
		return parseText(Stateless, rest)
	case typeClose:
		return Message{Kind: Close}, nil
	}
	return Message{}, nil
}

func parseText(kind Kind, data []byte) (Message, error) {
	text, _, ok := cutText(data)
	if !ok {
		return Message{}, errcode.MalformedMessage.Errorf("a token or stateless message is cut short, or is not UTF-8")
	}
	return Message{Kind: kind, Text: string(text)}, nil
}

func cutText(data []byte) (text, rest []byte, ok bool) {
	size, n := binary.Uvarint(data)
	if n <= 0 || size > uint64(len(data)-n) {
		return nil, nil, false
	}
	text, rest = data[n:][:size], data[n:][size:]
	return text, rest, utf8.Valid(text)
}

// Prefix returns what goes before each body for a route.
func Prefix(route string) []byte { return appendText(nil, route) }

// Bodies from a host that never differ. They must not be changed.
var (
	AskToken = []byte{typeAuth, authToken}
	Saved    = []byte{typeStatus, 1} // takes one off the provider's unsyncedChanges
	NotSaved = []byte{typeStatus, 0}
)

// KeepAlive is a whole frame, for the empty route. A provider counts it as a sign
// of life and does nothing else, whereas version 3 throws on a ping.
var KeepAlive = []byte{0, typeStatus, 0}

// Granted returns the body that tells a provider its scope.
func Granted(write bool) []byte {
	scope := "readonly"
	if write {
		scope = "read-write"
	}
	return appendText([]byte{typeAuth, authGranted}, scope)
}

// Denied returns the body that makes a provider emit authenticationFailed.
func Denied(reason string) []byte { return appendText([]byte{typeAuth, authDenied}, reason) }

// Closed returns the body that makes a provider emit close.
func Closed(reason string) []byte { return appendText([]byte{typeClose}, reason) }

// Payload returns the body of a stateless message.
func Payload(text string) []byte { return appendText([]byte{typeStateless}, text) }

// appendText mends what is not UTF-8, on which a provider would throw.
func appendText(dst []byte, text string) []byte {
	text = strings.ToValidUTF8(text, "\uFFFD")
	dst = binary.AppendUvarint(dst, uint64(len(text)))
	return append(dst, text...)
}

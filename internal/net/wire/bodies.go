package wire

import (
	"cmp"
	"errors"
	"strings"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/session"
)

// The bodies of XTXP's own messages. Bind, Grant and Trust carry the signed
// statements of package session as they are.
type (
	// HelloBody opens the handshake.
	HelloBody struct {
		Version int    `json:"version"`
		Genesis string `json:"genesis,omitempty"` // of the peer's replica, if it has one
		Parts   bool   `json:"parts,omitempty"`   // the peer takes an [Offer]
	}

	// ChallengeBody is what a peer is asked to sign.
	ChallengeBody struct {
		Session session.Address `json:"session"`
		Nonce   []byte          `json:"nonce"`
	}

	// ProveBody answers a challenge. With [session.Anyone] for a key it has no signature.
	ProveBody struct {
		Key       session.Key `json:"key"`
		Signature []byte      `json:"signature,omitempty"`
	}

	// WelcomeBody ends the handshake, and comes again when Level changes. The
	// message's ID counts the changes.
	WelcomeBody struct {
		Level   session.Level `json:"level"`
		Key     session.Key   `json:"key"`
		Own     string        `json:"own"` // the name of the connection's own session
		Genesis string        `json:"genesis"`
		Root    string        `json:"root"`
		// MaxMessage is the size of the largest frame. A host that gives it takes an [Offer] of more.
		MaxMessage int `json:"max_message,omitempty"`
		// StateVector is the session's, for a client whose hello says that it has a replica.
		StateVector []byte `json:"state_vector,omitempty"`
	}

	// RefusalBody says why a request, or with ID 0 the connection, failed.
	RefusalBody struct {
		Status  session.Status `json:"status"`
		Code    errcode.Code   `json:"code"`
		Message string         `json:"message"`
		Session string         `json:"session,omitempty"` // the cause, where there is one
		Key     session.Key    `json:"key,omitzero"`
	}

	// ForkBody asks for a fork of the connection's session.
	ForkBody struct {
		Name string `json:"name"`
		At   []byte `json:"at,omitempty"` // a snapshot
	}

	// SourceBody names the session that a Merge, Preview, Redline or Discard is about.
	SourceBody struct {
		Source  string `json:"source"`
		Version uint64 `json:"version,omitempty"`
	}

	// VersionBody names a version of the connection's session.
	VersionBody struct {
		Name string `json:"name"`
	}

	// CollectBody asks for a collection. It has no time, since the two clocks may differ.
	CollectBody struct {
		Age float64 `json:"age,omitempty"` // in seconds: what was deleted more recently stays
	}

	// FeedBody asks for what a trust merges.
	FeedBody struct {
		StateVector []byte      `json:"state_vector"`
		For         session.Key `json:"for"` // the owner of the session that trusts
	}
)

// Refuse returns the message that reports err.
func Refuse(id uint64, status session.Status, err error) Message {
	body := RefusalBody{Status: status, Code: cmp.Or(errcode.Of(err), errcode.Unavailable), Message: err.Error()}
	if cause, ok := errors.AsType[*session.Error](err); ok {
		body.Session, body.Key = cause.Session, cause.Key
	}
	return JSON(Refusal, id, body)
}

// Deny returns the message that reports err to a Yjs client.
func Deny(err error) Message { return Message{Type: Denial, Data: []byte(err.Error())} }

// Err returns the error that a [Denial] or a [Refusal] carries. That of a
// refusal is a [*RefusalBody], unless it is malformed.
func (m Message) Err() error {
	if m.Type == Refusal {
		body := new(RefusalBody)
		return cmp.Or[error](m.Decode(body), body)
	}
	// An XTXP host starts the reason with a code.
	if code, reason, ok := strings.Cut(string(m.Data), ": "); ok && !strings.Contains(code, " ") {
		return errcode.Code(code).Errorf("%s", reason)
	}
	return errcode.Denied.Errorf("%s", m.Data)
}

// Error returns the other side's message.
func (b *RefusalBody) Error() string { return b.Message }

// Unwrap returns a [session.Error] with the code and the cause.
func (b *RefusalBody) Unwrap() error {
	return &session.Error{Code: b.Code, Session: b.Session, Key: b.Key}
}

// CloseStatus returns the WebSocket status with which err ends a connection.
// One from 4400 to 4499 tells the client that trying again will not help.
func CloseStatus(err error) int {
	switch errcode.Of(err) {
	case "", errcode.Unavailable, errcode.TooSlow, errcode.AuthTimeout, errcode.StoreFailed, errcode.StoreClosed:
		return 1013
	case errcode.InvalidToken, errcode.TokenExpired:
		return 4401
	case errcode.NoReadAccess, errcode.NoWriteAccess, errcode.Revoked:
		return 4403
	case errcode.NoDocument, errcode.NoSession:
		return 4404
	case errcode.GenesisMismatch, errcode.WrongProfile:
		return 4409
	case errcode.DocumentDeleted:
		return 4410
	}
	return 4400
}

// Final reports whether a connection that ended with err should not be tried again.
func Final(err error) bool { return CloseStatus(err) >= 4400 }

package harness

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"time"

	"github.com/xtxp/xtxp/session"
)

// A Statement is a signed statement as a host receives it, with the bytes that were really signed.
type Statement struct {
	// Kind is "answer", "binding", "grant", "trust" or "token".
	Kind    string          `json:"kind"`
	Signer  string          `json:"signer"`
	Session session.Address `json:"session"`
	Nonce   Hex             `json:"nonce,omitzero"`
	Client  uint64          `json:"client,omitzero"`
	To      string          `json:"to,omitzero"`
	Level   string          `json:"level,omitzero"`
	Source  session.Address `json:"source,omitzero"`
	State   string          `json:"state,omitzero"`
	Serial  uint64          `json:"serial,omitzero"`
	// Expires and Now are Unix times; Token is the text that carries the signature.
	Expires int64  `json:"expires,omitzero"`
	Now     int64  `json:"now,omitzero"`
	Token   string `json:"token,omitzero"`

	// SignedFor and SignedUnder are the address and tag in Signed, if they are not the statement's.
	SignedFor   session.Address `json:"signed_for,omitzero"`
	SignedUnder string          `json:"signed_under,omitzero"`
	Signed      Hex             `json:"signed"`
	Signature   Hex             `json:"signature"`
}

type signedRequest interface {
	session.Request
	SignedBytes() []byte
}

// asRequest returns a binding, grant or trust statement as it stands.
func (r *sessionRun) asRequest(st Statement, signer session.Key) (_ signedRequest, err error) {
	switch st.Kind {
	case "binding":
		return session.Binding{Client: st.Client, Session: st.Session, Key: signer, Signature: st.Signature}, nil
	case "grant":
		g := session.Grant{Session: st.Session, Serial: st.Serial, Signer: signer, Signature: st.Signature}
		g.To, err = r.key(st.To)
		if err == nil {
			g.Level, err = session.ParseLevel(st.Level)
		}
		return g, err
	case "trust":
		t := session.Trust{Session: st.Session, Source: st.Source, Serial: st.Serial, Signer: signer, Signature: st.Signature}
		err := t.State.UnmarshalText([]byte(st.State))
		return t, err
	}
	return nil, fmt.Errorf("unknown kind of statement %q", st.Kind)
}

// sign signs a statement with its signer's key, and requests it.
func (r *sessionRun) sign(h *hosted, st Statement, s SessionStep) error {
	key, err := lookUp("key", r.keys, st.Signer)
	if err != nil {
		return err
	}
	unsigned, err := r.asRequest(st, session.KeyOf(key))
	if err != nil {
		return err
	}
	st.Signature = ed25519.Sign(key, unsigned.SignedBytes())
	req, _ := r.asRequest(st, session.KeyOf(key)) // only the signature is new
	return r.request(h, req, s)
}

// present shows a statement that was signed elsewhere to the session at an address.
func (r *sessionRun) present(h *hosted, at session.Address, s SessionStep) error {
	if s.Statement == nil {
		return errUnknownSessionStep
	}
	st := *s.Statement
	private, err := lookUp("key", r.keys, st.Signer)
	if err != nil {
		return err
	}
	signer := session.KeyOf(private)
	if !ed25519.Verify(signer[:], st.Signed, st.Signature) {
		return errors.New("the signature is not of the signed bytes, so rejecting it would show nothing")
	}
	genuine := st.SignedFor == session.Address{} && st.SignedUnder == ""
	checkBytes := func(got []byte) error {
		if !genuine {
			return nil
		}
		return hexDifference("signed bytes", got, st.Signed)
	}
	switch st.Kind {
	case "answer":
		meant := session.Challenge{Session: st.Session, Nonce: st.Nonce}
		return errors.Join(checkBytes(meant.SignedBytes()), r.checkResult(r.impl.verifyAnswer(at, st.Nonce, signer, st.Signature), s))
	case "token":
		level, err := session.ParseLevel(st.Level)
		if err != nil {
			return err
		}
		meant := session.Token{Session: st.Session, Level: level, Expires: time.Unix(st.Expires, 0).UTC(), Key: signer}
		got, err := r.impl.verifyToken(st.Token, at, time.Unix(st.Now, 0))
		if err == nil && (got != meant || meant.Sign(private) != st.Token) {
			return fmt.Errorf("the token reads as %+v, want %+v, or is not written as given", got, meant)
		}
		return errors.Join(checkBytes(meant.SignedBytes()), r.checkResult(err, s))
	}
	req, err := r.asRequest(st, signer)
	if err != nil {
		return err
	}
	return errors.Join(checkBytes(req.SignedBytes()), r.request(h, req, s))
}

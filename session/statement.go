package session

import (
	"crypto/ed25519"
	"encoding/binary"
	"strings"

	"github.com/xtxp/xtxp/errcode"
)

// MinNonce is the length in bytes of the shortest nonce that a [Challenge] accepts.
const MinNonce = 16

// signedBytes writes a domain tag and the fields that it covers, each after its length.
func signedBytes(fields ...string) []byte {
	var out []byte
	for _, f := range fields {
		out = append(binary.BigEndian.AppendUint32(out, uint32(len(f))), f...)
	}
	return out
}

func number(n uint64) string { return string(binary.BigEndian.AppendUint64(nil, n)) }

func verify(what string, at Address, key Key, message, signature []byte) error {
	if err := at.check(); err != nil {
		return err
	}
	if !key.signed(message, signature) {
		return refusal(errcode.BadSignature, at.Name, key, "key %v did not sign this %s for %v", key, what, at)
	}
	return nil
}

// A Challenge asks one connection to prove that it holds a key. The host draws
// a random Nonce for it; the peer fills in the Session that it meant to open.
type Challenge struct {
	Session Address `json:"session"`
	Nonce   []byte  `json:"nonce"`

	used bool
}

// SignedBytes returns what an answer signs.
func (c *Challenge) SignedBytes() []byte {
	return signedBytes("xtxp-auth-v0", strings.ToLower(c.Session.Host), c.Session.String(), string(c.Nonce))
}

// Answer returns the signature that proves the key.
func (c *Challenge) Answer(key ed25519.PrivateKey) []byte { return ed25519.Sign(key, c.SignedBytes()) }

// Verify checks an answer. It uses the challenge up, whether or not the answer is right.
func (c *Challenge) Verify(key Key, signature []byte) error {
	if len(c.Nonce) < MinNonce {
		return errcode.InvalidRequest.Errorf("a nonce needs %d bytes, and has %d", MinNonce, len(c.Nonce))
	}
	if c.used {
		return refusal(errcode.NonceUsed, c.Session.Name, key, "key %v answers a challenge for %v that is used up", key, c.Session)
	}
	c.used = true
	return verify("answer", c.Session, key, c.SignedBytes(), signature)
}

// A Binding is a request to tie a fresh client ID to a key, in all sessions of
// the document. It needs [Read] on the shared session that it names.
type Binding struct {
	Client  uint64  `json:"client"`
	Session Address `json:"session"`
	Key     Key     `json:"key"`
	// Signature is empty in a binding that an [Edit] claimed.
	Signature []byte `json:"signature,omitempty"`
	// Secondhand tells a claim by a sender that showed another ID as its own. Only [Machine.Bound] sets it.
	Secondhand bool `json:"-"`
}

// SignedBytes returns what the signature covers.
func (b Binding) SignedBytes() []byte {
	return signedBytes("xtxp-bind-v0", number(b.Client), b.Session.String())
}

// Sign returns b with its Key and Signature.
func (b Binding) Sign(key ed25519.PrivateKey) Binding {
	b.Key, b.Signature = KeyOf(key), ed25519.Sign(key, b.SignedBytes())
	return b
}

func (b Binding) verify() error {
	return verify("binding", b.Session, b.Key, b.SignedBytes(), b.Signature)
}

// A Grant is the owner's request to set the level of a key, or of [Anyone], in a
// shared session. A lower level than before is a revocation.
type Grant struct {
	To      Key     `json:"to"`
	Level   Level   `json:"level"`
	Session Address `json:"session"`
	// Serial must be above [Info.Serial], so that an old grant cannot be sent again.
	Serial    uint64 `json:"serial"`
	Signer    Key    `json:"signer"`
	Signature []byte `json:"signature"`
}

// SignedBytes returns what the signature covers.
func (g Grant) SignedBytes() []byte {
	to := "*"
	if g.To != Anyone {
		to = string(g.To[:])
	}
	return signedBytes("xtxp-grant-v0", to, g.Level.String(), g.Session.String(), number(g.Serial))
}

// Sign returns g with its Signer and Signature.
func (g Grant) Sign(key ed25519.PrivateKey) Grant {
	g.Signer, g.Signature = KeyOf(key), ed25519.Sign(key, g.SignedBytes())
	return g
}

// A Trust is the owner's request to set the state of the trust by which Session
// merges Source as it changes. The machine follows a source in its own document
// by itself; any other comes in by [Import].
type Trust struct {
	Session Address    `json:"session"`
	Source  Address    `json:"source"`
	State   TrustState `json:"state"`
	// Serial is counted together with those of the session's grants.
	Serial    uint64 `json:"serial"`
	Signer    Key    `json:"signer"`
	Signature []byte `json:"signature"`
}

// SignedBytes returns what the signature covers.
func (t Trust) SignedBytes() []byte {
	return signedBytes("xtxp-trust-v0", t.Source.String(), t.State.String(), t.Session.String(), number(t.Serial))
}

// Sign returns t with its Signer and Signature.
func (t Trust) Sign(key ed25519.PrivateKey) Trust {
	t.Signer, t.Signature = KeyOf(key), ed25519.Sign(key, t.SignedBytes())
	return t
}

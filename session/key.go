package session

import (
	"crypto/ed25519"
	"encoding/hex"

	"github.com/xtxp/xtxp/errcode"
)

// A Key is a user: an Ed25519 public key.
type Key [ed25519.PublicKeySize]byte

// Anyone is the zero Key. In a grant it stands for every key that has no grant
// of its own, and as a sender for an anonymous one. It can sign nothing.
var Anyone Key

// KeyOf returns the public half of a private key.
func KeyOf(private ed25519.PrivateKey) Key { return Key(private.Public().(ed25519.PublicKey)) }

// ParseKey reads 64 hex digits, or "*" for [Anyone].
func ParseKey(s string) (Key, error) {
	if s == "*" {
		return Anyone, nil
	}
	b, err := hex.DecodeString(s)
	if err != nil || len(b) != len(Key{}) {
		return Anyone, errcode.InvalidRequest.Errorf(`a key is 64 hex digits or "*", not %.80q`, s)
	}
	return Key(b), nil
}

// String returns what [ParseKey] reads.
func (k Key) String() string {
	if k == Anyone {
		return "*"
	}
	return hex.EncodeToString(k[:])
}

// MarshalText returns [Key.String].
func (k Key) MarshalText() ([]byte, error) { return []byte(k.String()), nil }

// UnmarshalText is [ParseKey].
func (k *Key) UnmarshalText(text []byte) (err error) {
	*k, err = ParseKey(string(text))
	return err
}

// signed reports whether k made signature. The zero key is a point of small
// order, for which anybody could make one.
func (k Key) signed(message, signature []byte) bool {
	return k != Anyone && ed25519.Verify(k[:], message, signature)
}

package session

import (
	"crypto/ed25519"
	"encoding/base64"
	"encoding/binary"
	"slices"
	"time"

	"github.com/xtxp/xtxp/errcode"
)

// A token's bytes are its level, its expiry, its key and the signature.
const (
	tokenKeyAt       = 1 + 8
	tokenSignatureAt = tokenKeyAt + ed25519.PublicKeySize
	tokenSize        = tokenSignatureAt + ed25519.SignatureSize
	// lastExpiry is the end of the year 9999, in Unix seconds.
	lastExpiry = 253402300799
)

var tokenEncoding = base64.RawURLEncoding.Strict()

// A Token lets a client that cannot sign act as Key in one session, until it
// expires. Its bearer has the lower of Level and the level that Key has at the time.
type Token struct {
	Session Address
	Level   Level
	Expires time.Time // to the second
	Key     Key
}

func (t Token) expiry() string { return number(uint64(min(max(t.Expires.Unix(), 0), lastExpiry))) }

// SignedBytes returns what the signature covers.
func (t Token) SignedBytes() []byte {
	return signedBytes("xtxp-token-v0", t.Level.String(), t.Session.String(), t.expiry())
}

// Sign returns the token as text that is safe in a URL. It ignores t.Key.
func (t Token) Sign(key ed25519.PrivateKey) string {
	public := KeyOf(key)
	return tokenEncoding.EncodeToString(slices.Concat([]byte{byte(t.Level)}, []byte(t.expiry()), public[:], ed25519.Sign(key, t.SignedBytes())))
}

// VerifyToken reads a token that is presented to a session at a time. Its errors never quote the token.
func VerifyToken(token string, session Address, now time.Time) (Token, error) {
	var b []byte
	if len(token) == tokenEncoding.EncodedLen(tokenSize) {
		b, _ = tokenEncoding.DecodeString(token) // what fails is short
	}
	if len(b) != tokenSize || Level(b[0]) > Write || binary.BigEndian.Uint64(b[1:]) > lastExpiry {
		return Token{}, refusal(errcode.InvalidToken, session.Name, Anyone, "the token for %v is damaged", session)
	}
	t := Token{session, Level(b[0]), time.Unix(int64(binary.BigEndian.Uint64(b[1:])), 0).UTC(), Key(b[tokenKeyAt:])}
	if !t.Key.signed(t.SignedBytes(), b[tokenSignatureAt:]) {
		return Token{}, refusal(errcode.InvalidToken, session.Name, t.Key, "key %v did not sign this token for %v", t.Key, session)
	}
	if !now.Before(t.Expires) {
		return Token{}, refusal(errcode.TokenExpired, session.Name, t.Key, "the token of key %v expired at %s", t.Key, t.Expires.Format(time.RFC3339))
	}
	return t, nil
}

package session

import (
	"fmt"
	"slices"

	"github.com/xtxp/xtxp/errcode"
)

// A Level is how much a key may do in a session. Each includes the ones below it.
type Level uint8

// The levels.
const (
	None  Level = iota
	Read        // read, fork, and make edits that wait for admission
	Write       // merge, one's own edits included
)

// A TrustState is the state of a trust.
type TrustState uint8

// LinkState is the earlier name of [TrustState].
//
// Deprecated: use TrustState.
type LinkState = TrustState

// The states of a trust.
const (
	Active   TrustState = iota // the source is merged as it changes
	Paused                     // nothing is merged, and the trust catches up once it is active again
	Released                   // the trust is gone; what it merged stays
)

// A Status is what became of a request.
type Status uint8

// The statuses.
const (
	Accepted Status = iota // it is done: the edits are admitted
	Held                   // it is kept, and waits for something that it builds on or for review
	Refused                // it is kept, and waits for access
	Rejected               // nothing changed and nothing is kept
)

var (
	levelNames      = []string{"none", "read", "write"}
	trustStateNames = []string{"active", "paused", "released"}
	statusNames     = []string{"accepted", "held", "refused", "rejected"}
)

func nameOf[T ~uint8](names []string, v T) string {
	if int(v) < len(names) {
		return names[v]
	}
	return fmt.Sprintf("%T(%d)", v, uint8(v))
}

func parseName[T ~uint8](names []string, text []byte, v *T) error {
	i := slices.Index(names, string(text))
	if i < 0 {
		return errcode.InvalidRequest.Errorf("%.40q is none of %q", text, names)
	}
	*v = T(i)
	return nil
}

// ParseLevel reads "none", "read" or "write".
func ParseLevel(s string) (l Level, err error) {
	err = l.UnmarshalText([]byte(s))
	return l, err
}

// String returns the level's name in lower case.
func (l Level) String() string { return nameOf(levelNames, l) }

// MarshalText returns [Level.String].
func (l Level) MarshalText() ([]byte, error) { return []byte(l.String()), nil }

// UnmarshalText reads what MarshalText wrote.
func (l *Level) UnmarshalText(text []byte) error { return parseName(levelNames, text, l) }

// String returns the state's name in lower case.
func (s TrustState) String() string { return nameOf(trustStateNames, s) }

// MarshalText returns [TrustState.String].
func (s TrustState) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText reads what MarshalText wrote.
func (s *TrustState) UnmarshalText(text []byte) error { return parseName(trustStateNames, text, s) }

// String returns the status's name in lower case.
func (s Status) String() string { return nameOf(statusNames, s) }

// MarshalText returns [Status.String].
func (s Status) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText reads what MarshalText wrote.
func (s *Status) UnmarshalText(text []byte) error { return parseName(statusNames, text, s) }

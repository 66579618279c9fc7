package session

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/xtxp/xtxp/errcode"
)

// Main is the name of the session that a document starts with.
const Main = "main"

// Limits of an address, in bytes.
const (
	maxName    = 128
	maxAddress = 1024
)

// An Address names a session anywhere: "{host}/{path}@{name}".
type Address struct{ Host, Path, Name string }

// ParseAddress reads an address. The first "/" ends the host, which is put in
// lower case, and the last "@" starts the name, unless a "/" follows. Without one, the name is [Main].
func ParseAddress(s string) (Address, error) {
	host, path, _ := strings.Cut(s, "/")
	a := Address{strings.ToLower(host), path, Main}
	if at := strings.LastIndexByte(path, '@'); at > strings.LastIndexByte(path, '/') {
		a.Path, a.Name = path[:at], path[at+1:]
	}
	if err := a.check(); err != nil {
		return Address{}, err
	}
	return a, nil
}

// check fails unless a is the only address that is written as a.String().
func (a Address) check() error {
	s := a.String()
	if a.Host == "" || a.Path == "" || strings.ContainsAny(a.Host, "/@ ") ||
		len(s) > maxAddress || !utf8.ValidString(s) || strings.ContainsFunc(s, unicode.IsControl) {
		return errcode.InvalidAddress.Errorf("%.80q is not host/path@name in at most %d bytes", s, maxAddress)
	}
	return CheckName(a.Name)
}

// CheckName fails unless name is 1 to 128 ASCII letters, digits, "-", "_" and ".".
func CheckName(name string) error {
	valid := name != "" && len(name) <= maxName
	for i := 0; valid && i < len(name); i++ {
		c := name[i]
		valid = (c|0x20)-'a' < 26 || c-'0' < 10 || c == '-' || c == '_' || c == '.'
	}
	if !valid {
		return errcode.InvalidAddress.Errorf(`the name of a session or a version is 1 to %d letters, digits, "-", "_" and ".", not %.80q`, maxName, name)
	}
	return nil
}

// String returns the address as it is signed.
func (a Address) String() string {
	host, _, _ := strings.Cut(a.Host, "/") // where a host is mounted keeps its case
	return strings.ToLower(host) + a.Host[len(host):] + "/" + a.Path + "@" + a.Name
}

// With returns the address of another session of the same document.
func (a Address) With(name string) Address { return Address{a.Host, a.Path, name} }

func (a Address) sameDocument(b Address) bool { return a.With("").String() == b.With("").String() }

// MarshalText returns [Address.String], or nothing for the zero Address.
func (a Address) MarshalText() ([]byte, error) {
	if a == (Address{}) {
		return nil, nil
	}
	return []byte(a.String()), nil
}

// UnmarshalText reads what MarshalText wrote.
func (a *Address) UnmarshalText(text []byte) (err error) {
	*a = (Address{})
	if len(text) > 0 {
		*a, err = ParseAddress(string(text))
	}
	return err
}

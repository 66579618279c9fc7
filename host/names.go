package host

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/session"
	"github.com/xtxp/xtxp/store"
)

// A target is a session as a request names it.
type target struct {
	path    string // in the store
	address session.Address
}

// domain matches what follows the "@" of an email address.
var domain = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`.\.[A-Za-z]{2,}$`) })

// namesSession reports whether what follows an address's last "@" is a session, and not the end of the path.
// An application names its documents after anything, so there an email address stays whole.
func (h *Host) namesSession(name string) bool {
	return session.CheckName(name) == nil && (h.options.Authenticate == nil || !domain().MatchString(name))
}

// checkForkName fails for a fork that no address would lead to.
func (h *Host) checkForkName(name string) error {
	if err := session.CheckName(name); err != nil || h.namesSession(name) {
		return err
	}
	return errcode.InvalidAddress.Errorf("a fork cannot be named %q, since an address that ends so is a document's", name)
}

// resolve reads "path" or "path@name".
func (h *Host) resolve(address string) (target, error) {
	at := strings.LastIndexByte(address, '@')
	if at >= 0 && h.namesSession(address[at+1:]) {
		return h.targetOf(address[:at], address[at+1:])
	}
	return h.targetOf(address, session.Main)
}

func (h *Host) targetOf(path, name string) (target, error) {
	if path == "" {
		return target{}, errcode.InvalidAddress.Errorf("the address names no document")
	}
	address, err := session.ParseAddress(h.options.Name + "/" + path + "@" + name)
	if err != nil {
		return target{path: path}, err
	}
	return target{path, address}, store.CheckName(path)
}

// mounted returns the same address with all of the host's name as its Host, so that its Path is the document's.
func (h *Host) mounted(at session.Address) session.Address {
	_, prefix, found := strings.Cut(h.options.Name, "/")
	if found {
		at.Host, at.Path = at.Host+"/"+prefix, at.Path[len(prefix)+1:]
	}
	return at
}

// checkReachable fails for a path that no URL would lead to.
func (h *Host) checkReachable(path string) error {
	bare, _ := h.resolve(path) // its error is that of another path
	parts := strings.Split(path, "/")
	dropped := func(part string) bool { return part == "." || part == ".." }
	switch {
	case strings.HasPrefix(path, pagePrefix):
		return errcode.InvalidDocumentName.Errorf("%.80q could not be reached, since %s is the live page", path, pagePrefix)
	case bare.path != path && h.options.Authenticate != nil: // an application gives paths as addresses
		return errcode.InvalidDocumentName.Errorf("%.80q could not be reached, since it is the address of a session of %.80q", path, bare.path)
	case slices.ContainsFunc(parts, dropped):
		return errcode.InvalidDocumentName.Errorf(`%.80q could not be reached, since clients drop a part of a URL that is "." or ".."`, path)
	}
	return nil
}

package host

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"errors"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/session"
)

// maxPermalink keeps a response's headers within what proxies pass on.
const maxPermalink = 2048

// documentPolicy lets a browser draw a document, but not run or load anything in it.
const documentPolicy = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; sandbox"

var snapshotHash = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[0-9a-f]{16}$`) })

// splitVersion takes "path@name~version" apart. An empty name is main.
func (h *Host) splitVersion(address string) (rest, version string) {
	at := strings.LastIndexByte(address, '@')
	name, version, found := strings.Cut(address[at+1:], "~")
	name = cmp.Or(name, session.Main)
	if at < 0 || !found || !h.namesSession(name) || strings.Contains(version, "/") {
		return address, ""
	}
	return address[:at+1] + name, version
}

// serveDocument answers a GET. It returns an error only before it has written anything.
func (h *Host) serveDocument(w http.ResponseWriter, r *http.Request, address string) error {
	f, err := parseFormat(r.URL.Query())
	if err != nil {
		return err
	}
	address, version := h.splitVersion(address)
	t, err := h.resolve(address)
	if err != nil {
		return err
	}
	asked, named := t.address, r.URL.Query()["version"]
	hashed := version == "" && snapshotHash().MatchString(asked.Name)
	access, ofMain, err := h.reader(r, asked, hashed)
	if err != nil {
		return err
	}
	var wanted, now doc.Snapshot
	var state []byte
	var root string
	err = h.queryFor(r.Context(), t, access, func(m *session.Machine) (err error) {
		absent := m.Authorize(asked.Name, session.Anyone, session.None) != nil
		if ofMain || hashed && access.anonymous() && absent {
			t.address.Name, version = session.Main, asked.Name
		}
		_, err = access.levelIn(m, t.address.Name)
		if err != nil {
			return h.conceal(err, m, asked, access)
		}
		now, err = m.Snapshot(t.address.Name)
		if err != nil {
			return err
		}
		wanted, err = findVersion(m, access.key, now, version)
		if named != nil && version != "" {
			err = errcode.InvalidRequest.Errorf("the URL has both a snapshot and the name of a version")
		} else if named != nil {
			wanted, err = findNamed(m, t.address.Name, named[0])
		}
		if err != nil || wanted == now && hasETag(r, now) {
			return err
		}
		root = m.Root()
		state, err = access.view(m, t.address.Name).Diff(t.address.Name, nil)
		return err
	})
	if isAbsence(err) {
		return h.conceal(err, nil, asked, access)
	} else if err != nil {
		return err
	}
	var body []byte
	if state != nil {
		body, err = export(f, state, root, wanted, now)
		if err != nil {
			return err
		}
	}
	describe(w.Header(), f, t, wanted)
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(body))
	return nil
}

// reader checks a request, which takes no document. If the name in address may be
// the hash of a version of main, access to main serves too, and a user needs that.
func (h *Host) reader(r *http.Request, address session.Address, hashed bool) (a Access, ofMain bool, err error) {
	a, err = h.authenticate(r, tokenOf(r), address)
	if hashed && (errors.Is(err, errcode.InvalidToken) || err == nil && !a.granted) {
		a, err = h.authenticate(r, tokenOf(r), address.With(session.Main))
		return a, true, err
	}
	if a.anonymous() {
		a.Level = session.Read
	}
	return a, false, err
}

// findVersion reads a snapshot in base64url, or finds one by its hash. A hash
// cannot be turned back into a snapshot, so it finds only those that are kept:
// the present one, and those at which a session was forked.
func findVersion(m *session.Machine, key session.Key, now doc.Snapshot, version string) (doc.Snapshot, error) {
	if version == "" || version == now.Hash() {
		return now, nil
	}
	if !snapshotHash().MatchString(version) {
		data, err := base64.RawURLEncoding.DecodeString(version)
		if err != nil {
			return now, errcode.MalformedSnapshot.Errorf("a version is a snapshot's hash, or its bytes in base64url: %w", err)
		}
		return doc.ParseSnapshot(data)
	}
	for _, info := range m.Sessions(key) {
		if info.ForkedAt == version {
			return m.ForkPoint(info.Name)
		}
	}
	return now, errcode.UnknownSnapshot.Errorf("%s is not the hash of the present version or of a fork point: ask for the whole snapshot, as Content-Location gave it", version)
}

func findNamed(m *session.Machine, in, name string) (doc.Snapshot, error) {
	versions, err := m.Versions(in)
	for _, v := range versions {
		if v.Name == name {
			return doc.ParseSnapshot(v.Snapshot)
		}
	}
	return doc.Snapshot{}, cmp.Or(err, errcode.NoVersion.Errorf("session %s has no version %.80q", in, name))
}

// export works on a replica of its own, so that it holds up no editor.
func export(f format, state []byte, root string, wanted, now doc.Snapshot) ([]byte, error) {
	d, err := replicaOf(root, state)
	if err == nil && wanted != now {
		d, err = d.At(wanted)
	}
	if err != nil {
		return nil, err
	}
	return f.write(d)
}

// etag is weak because a snapshot fixes the tree, and not the bytes of its export.
func etag(s doc.Snapshot) string { return `W/"` + s.Hash() + `"` }

// hasETag spares the export for the usual conditional request.
// [http.ServeContent] decides them all.
func hasETag(r *http.Request, s doc.Snapshot) bool { return r.Header.Get("If-None-Match") == etag(s) }

func describe(header http.Header, f format, t target, s doc.Snapshot) {
	header.Set("Content-Type", f.contentType(t.path))
	header.Set("ETag", etag(s))
	header.Set("Cache-Control", "private, no-cache")
	confine(header, documentPolicy)
	if version := base64.RawURLEncoding.EncodeToString(s.Bytes()); len(version) <= maxPermalink {
		header.Set("Content-Location", "./"+url.PathEscape(path.Base(t.path))+"@"+t.address.Name+"~"+version+f.query())
	}
}

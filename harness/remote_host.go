package harness

import (
	"time"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/session"
	"github.com/xtxp/xtxp/tree"
)

func (m *remote) newHost(at session.Address, c session.Config) (host, error) {
	fields := hostRequest{Address: at, Key: &c.Owner, Caps: capsOf(c.Limits)}
	made, _, err := m.create(request{Do: "host", Update: c.Genesis, Host: &fields})
	return remoteHost{m, made}, err
}

func (m *remote) verifyAnswer(at session.Address, nonce []byte, key session.Key, signature []byte) error {
	_, err := m.ask(request{Do: "verify_answer", Host: &hostRequest{Address: at, Nonce: present(nonce), Key: &key, Signature: signature}})
	return err
}

func (m *remote) verifyToken(token string, at session.Address, now time.Time) (session.Token, error) {
	a, err := m.ask(request{Do: "verify_token", Host: &hostRequest{Address: at, Token: token, Now: now.Unix()}})
	if err != nil {
		return session.Token{}, err
	}
	return session.Token{Session: at, Level: *a.Host.Level, Expires: time.Unix(*a.Host.Expires, 0).UTC(), Key: *a.Host.Key}, nil
}

// A remoteHost holds sessions behind an adaptor. What they show is read with this engine.
type remoteHost struct {
	impl *remote
	line replica // sends requests with the host's ID
}

func (h remoteHost) ask(q request, fields hostRequest) (answer, error) {
	q.Host = &fields
	return h.line.ask(q)
}

// must is ask for a request that nothing can refuse.
func (h remoteHost) must(do string, fields hostRequest) hostAnswer {
	a, err := h.ask(request{Do: do}, fields)
	if err != nil && h.impl.trouble == nil {
		h.impl.trouble = errcode.AdaptorFailed.Errorf("it refused %s: %w", do, err)
	}
	return orZero(a.Host)
}

func (h remoteHost) Checkpoint() []byte { return h.must("host_digest", hostRequest{}).Digest }

func (h remoteHost) Level(name string, key session.Key) session.Level {
	return orZero(h.must("host_level", hostRequest{Session: name, Key: &key}).Level)
}

func (h remoteHost) Do(r session.Request) session.Outcome {
	q, err := toWire(r)
	if err != nil {
		return session.Outcome{Status: session.Rejected, Err: err}
	}
	a, err := h.line.ask(q)
	if a.Host == nil || a.Host.Status == nil {
		return session.Outcome{Status: session.Rejected, Err: err}
	}
	out := session.Outcome{Status: *a.Host.Status, Err: err}
	for _, name := range a.Host.Admits {
		out.Changed = append(out.Changed, session.Change{Session: name, Status: session.Accepted})
	}
	for _, update := range a.Host.Relayed {
		out.Gains = append(out.Gains, session.Gain{Session: session.Main, Update: update})
	}
	for value, nodes := range a.Host.Duplicates {
		duplicate := session.Duplicate{Value: value}
		for _, id := range nodes {
			duplicate.Nodes = append(duplicate.Nodes, tree.ID(id))
		}
		out.Duplicates = append(out.Duplicates, duplicate)
	}
	return out
}

func (h remoteHost) Info(name string) (session.Info, error) {
	a, err := h.ask(request{Do: "host_info"}, hostRequest{Session: name})
	if err != nil {
		return session.Info{}, err
	}
	return session.Info{Name: name, Status: *a.Host.Status, Code: a.Code, Serial: *a.Host.Serial}, nil
}

func (h remoteHost) Snapshot(name string) (doc.Snapshot, error) {
	a, err := h.ask(request{Do: "host_snapshot"}, hostRequest{Session: name})
	if err != nil {
		return doc.Snapshot{}, err
	}
	return parseCanonicalSnapshot(a.Snapshot)
}

func (h remoteHost) StateVector(name string) (doc.StateVector, error) {
	snapshot, err := h.Snapshot(name)
	return snapshot.StateVector(), err
}

func (h remoteHost) Diff(name string, sv doc.StateVector) ([]byte, error) {
	a, err := h.ask(request{Do: "host_diff", StateVector: sv.Bytes()}, hostRequest{Session: name})
	return a.Update, err
}

func (h remoteHost) Read(key session.Key, name, version string) ([]byte, error) {
	a, err := h.ask(request{Do: "host_read", Name: version}, hostRequest{Session: name, Key: &key})
	return a.Update, err
}

func (h remoteHost) Export(name string, sv doc.StateVector) (session.Feed, error) {
	a, err := h.ask(request{Do: "host_feed", StateVector: sv.Bytes()}, hostRequest{Session: name})
	if err != nil {
		return session.Feed{}, err
	}
	return session.Feed{Genesis: a.Host.GenesisHash, Update: a.Update, Inherited: a.Snapshot, Copied: a.Host.Copied, Bindings: bindingsFromWire(a.Host.Bindings)}, nil
}

func (h remoteHost) Doc(name string) (*doc.Doc, error) {
	state, err := h.Diff(name, nil)
	if err != nil {
		return nil, err
	}
	return doc.Load(state)
}

func (h remoteHost) Preview(source, target string) (*doc.Doc, error) {
	a, err := h.ask(request{Do: "host_preview"}, hostRequest{Source: source, Session: target})
	if err != nil {
		return nil, err
	}
	return doc.Load(a.Update)
}

func (h remoteHost) Redline(source, target string) (revisions []session.Revision, err error) {
	a, err := h.ask(request{Do: "host_redline"}, hostRequest{Source: source, Session: target})
	for _, r := range orZero(a.Host).Revisions {
		revisions = append(revisions, session.Revision{Author: r.Key, Kind: r.Kind, Name: r.Name, Path: r.Path, At: r.At, Attr: r.Attr, Old: r.Old, New: r.New})
	}
	return revisions, err
}

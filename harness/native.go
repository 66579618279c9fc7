package harness

import (
	"bytes"
	"fmt"
	"time"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/session"
	"github.com/xtxp/xtxp/tree"
)

// A native is this engine as an implementation, for the length of one vector. The zero value is ready to use.
type native struct {
	handles    map[string]tree.Node
	challenges map[string]*session.Challenge
}

// readerClient is the client ID of replicas that never edit. Fixing it keeps runs reproducible.
const readerClient = 1<<53 - 2

func (*native) leavesOut(string) bool { return false }
func (*native) require(string) error  { return nil }

func (n *native) create(q request) (replica, answer, error) {
	if q.Do == "import" {
		return n.importXML(q)
	}
	options := []doc.Option{doc.WithClient(readerClient)}
	if q.PendingLimit != 0 {
		options = append(options, doc.WithPendingLimit(q.PendingLimit))
	}
	if q.Root != "" {
		options = append(options, doc.WithRoot(q.Root))
	}
	r := &nativeReplica{impl: n, doc: doc.New(options...)}
	if q.Do == "open_saved" {
		if err := r.doc.Apply(q.Bytes); err != nil {
			return nil, answer{}, err
		}
	}
	if q.Client == nil {
		return r, answer{}, nil
	}
	r.undo = r.doc.NewUndo()
	return r, answer{}, r.doc.SetClient(*q.Client)
}

func (n *native) importXML(q request) (replica, answer, error) {
	file := []byte(q.XMLHex)
	if q.XML != nil {
		file = []byte(*q.XML)
	}
	if err := checkProfile(q.Profile); err != nil {
		return nil, answer{}, err
	}
	profile := doc.Linked
	if q.Profile == doc.Plain.String() {
		profile = doc.Plain
	}
	d, err := doc.Import(bytes.NewReader(file), doc.WithProfile(profile))
	if err != nil {
		return nil, answer{}, err
	}
	return &nativeReplica{impl: n, doc: d}, answer{Update: d.State()}, nil
}

func (n *native) ask(q request) (a answer, err error) {
	switch q.Do {
	case "reset":
		*n = native{}
	case "merge":
		updates := make([][]byte, len(q.Updates))
		for i, u := range q.Updates {
			updates[i] = u
		}
		a.Update, err = doc.MergeUpdates(updates...)
	case "check_snapshot":
		_, err = doc.ParseSnapshot(q.Snapshot)
	default:
		err = errUnknownRequest(q)
	}
	return a, err
}

func errUnknownRequest(q request) error {
	return fmt.Errorf(`there is no request %q, or its "id" names nothing that takes it`, q.Do)
}

func (*native) newHost(at session.Address, c session.Config) (host, error) {
	m, err := session.New(at, c)
	return nativeHost{m}, err
}

type nativeHost struct{ *session.Machine }

func (h nativeHost) Read(key session.Key, name, version string) ([]byte, error) {
	view := h.As(key, session.Write)
	if version == "" {
		return view.Diff(name, nil)
	}
	d, err := view.Version(name, version)
	if err != nil {
		return nil, err
	}
	return d.State(), nil
}

func (n *native) verifyAnswer(at session.Address, nonce []byte, key session.Key, signature []byte) error {
	id := at.String() + string(nonce)
	if n.challenges == nil {
		n.challenges = map[string]*session.Challenge{}
	}
	if n.challenges[id] == nil {
		n.challenges[id] = &session.Challenge{Session: at, Nonce: nonce}
	}
	return n.challenges[id].Verify(key, signature)
}

func (*native) verifyToken(token string, at session.Address, now time.Time) (session.Token, error) {
	return session.VerifyToken(token, at, now)
}

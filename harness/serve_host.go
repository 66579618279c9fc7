package harness

import (
	"crypto/sha256"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/session"
)

// serveHost answers a request on the sessions of one document.
func serveHost(m host, q request, h hostRequest) (answer, error) {
	if r := fromWire(q, h); r != nil {
		return outcomeToWire(m.Do(r)), nil
	}
	switch q.Do {
	case "host_digest":
		digest := sha256.Sum256(m.Checkpoint())
		return answer{Host: &hostAnswer{Digest: digest[:]}}, nil
	case "host_level":
		return answer{Host: &hostAnswer{Level: new(m.Level(h.Session, orZero(h.Key)))}}, nil
	case "host_info":
		info, err := m.Info(h.Session)
		return answer{Code: info.Code, Host: &hostAnswer{Status: &info.Status, Serial: &info.Serial}}, err
	case "host_snapshot":
		snapshot, err := m.Snapshot(h.Session)
		return answer{Snapshot: snapshot.Bytes()}, err
	case "host_diff", "host_feed":
		return serveDiff(m, q, h)
	case "host_read":
		state, err := m.Read(orZero(h.Key), h.Session, q.Name)
		return answer{Update: present(state)}, err
	case "host_preview":
		d, err := m.Preview(h.Source, h.Session)
		if err != nil {
			return answer{}, err
		}
		return answer{Update: d.State()}, nil
	case "host_redline":
		revisions, err := m.Redline(h.Source, h.Session)
		list := []hostRevision{}
		for _, r := range revisions {
			list = append(list, hostRevision{r.Author, r.Kind, r.Name, r.Path, r.At, r.Attr, r.Old, r.New})
		}
		return answer{Host: &hostAnswer{Revisions: list}}, err
	}
	return answer{}, errUnknownRequest(q)
}

func serveDiff(m host, q request, h hostRequest) (answer, error) {
	sv, err := doc.ParseStateVector(q.StateVector)
	if err != nil {
		return answer{}, err
	}
	if q.Do == "host_diff" {
		update, err := m.Diff(h.Session, sv)
		return answer{Update: present(update)}, err
	}
	feed, err := m.Export(h.Session, sv)
	return answer{Update: present(feed.Update), Snapshot: feed.Inherited, Host: &hostAnswer{GenesisHash: feed.Genesis, Copied: feed.Copied, Bindings: bindingsToWire(feed.Bindings)}}, err
}

func outcomeToWire(out session.Outcome) (a answer) {
	if out.Err != nil {
		a = refusalOf(out.Err)
	}
	fields := orZero(a.Host)
	fields.Status = &out.Status
	for _, c := range out.Changed {
		if c.Status == session.Accepted {
			fields.Admits = append(fields.Admits, c.Session)
		}
	}
	for _, gain := range out.Gains {
		if gain.Session == session.Main {
			fields.Relayed = append(fields.Relayed, gain.Update)
		}
	}
	for _, d := range out.Duplicates {
		if fields.Duplicates == nil {
			fields.Duplicates = map[string][]nodeID{}
		}
		for _, id := range d.Nodes {
			fields.Duplicates[d.Value] = append(fields.Duplicates[d.Value], nodeID(id))
		}
	}
	a.Host = &fields
	return a
}

package harness

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/ops"
	"github.com/xtxp/xtxp/session"
)

func (r *sessionRun) step(s SessionStep) error {
	if s.Connection != "" {
		c, err := lookUp("connection", r.connections, s.Connection)
		if err != nil {
			return err
		}
		return r.connectionStep(c, s)
	}
	h, at, err := r.locate(s.Session)
	if err != nil {
		return err
	}
	if s.By != "" {
		return r.keyStep(h, at, s)
	}
	switch s.Do {
	case "present":
		return r.present(h, at, s)
	case "import":
		return r.importFeed(h, at, s)
	case "snapshot", "compare":
		return r.snapshotStep(h, at.Name, s)
	case "expect", "preview":
		return r.expect(h, at.Name, s)
	case "redline":
		return r.redline(h, at.Name, s)
	case "level":
		key, err := r.key(s.Key)
		return cmp.Or(err, difference("level", h.Level(at.Name, key).String(), s.Level))
	case "status":
		info, err := h.Info(at.Name)
		if err != nil && s.Status != "" {
			return err
		}
		if err != nil {
			return wantCode(err, s.Error)
		}
		return difference("status", fmt.Sprint(info.Status, " ", info.Code), s.Status+" "+string(s.Error))
	}
	return errUnknownSessionStep
}

var errUnknownSessionStep = errors.New("the step is unknown, or lacks a field")

func (r *sessionRun) connectionStep(c *connection, s SessionStep) (err error) {
	edit := c.edit
	switch s.Do {
	case "close":
		maps.DeleteFunc(c.host.present, func(_ uint64, name string) bool { return name == s.Connection })
		return nil
	case "sync":
		update, err := c.host.Diff(cmp.Or(s.Source, edit.Parent), c.replica.StateVector())
		if err != nil {
			return err
		}
		return c.replica.Apply(update)
	case "edit":
		list, err := ops.Parse(s.Ops)
		if err != nil {
			return r.checkResult(err, s)
		}
		edit.Update, err = ops.Apply(c.replica, list...)
		if err != nil || s.As != "" {
			r.updates[s.As] = edit.Update
			return r.checkResult(err, s)
		}
	case "send":
		edit.Update = s.Hex
		if s.Update != "" {
			edit.Update, err = lookUp("update", r.updates, s.Update)
		} else if s.Hex == nil {
			edit.Update = c.replica.State()
		}
	default:
		return errUnknownSessionStep
	}
	if err != nil {
		return err
	}
	return r.request(c.host, edit, s)
}

func (r *sessionRun) keyStep(h *hosted, at session.Address, s SessionStep) error {
	by, err := r.key(s.By)
	if err != nil {
		return err
	}
	switch s.Do {
	case "connect":
		return r.connect(h, at, by, s)
	case "fork":
		fork := session.Fork{Name: s.As, Parent: at.Name, By: by, Genesis: s.Genesis, At: s.Hex}
		if s.Snapshot != "" {
			snapshot, err := lookUp("snapshot", r.snapshots, s.Snapshot)
			if err != nil {
				return err
			}
			fork.At = snapshot.Bytes()
		}
		return r.request(h, fork, s)
	case "merge":
		return r.request(h, session.Merge{Source: s.Source, Target: at.Name, By: by, Version: s.Version}, s)
	case "discard":
		return r.request(h, session.Discard{Session: at.Name, By: by}, s)
	case "discard_fork":
		return r.request(h, session.DiscardFork{Name: at.Name, By: by}, s)
	case "collect":
		return r.request(h, session.Collect{By: by}, s)
	case "make_version":
		return r.request(h, session.MakeVersion{Session: at.Name, Name: s.Name, By: by}, s)
	case "drop_version":
		return r.request(h, session.DropVersion{Session: at.Name, Name: s.Name, By: by}, s)
	case "restore_version":
		return r.request(h, session.RestoreVersion{Session: at.Name, Name: s.Name, By: by}, s)
	case "read":
		return r.read(h, at.Name, by, s)
	case "grant", "trust":
		info, _ := h.Info(at.Name) // the request fails if there is no such session
		st := Statement{Kind: s.Do, Signer: s.By, Session: at, To: s.Key, Level: s.Level, State: s.State, Serial: info.Serial + 1}
		if s.Do == "trust" {
			_, st.Source, err = r.locate(s.Source)
			if err != nil {
				return err
			}
		}
		return r.sign(h, st, s)
	}
	return errUnknownSessionStep
}

func (r *sessionRun) connect(h *hosted, at session.Address, by session.Key, s SessionStep) error {
	if s.Token == "" {
		err := r.sign(h, Statement{Kind: "binding", Signer: s.By, Session: at, Client: s.Client}, s)
		if err != nil || s.Error != "" {
			return err
		}
	} else if _, err := session.ParseLevel(s.Token); err != nil {
		return err
	} else if err := r.checkResult(nil, s); err != nil {
		return err
	}
	state, err := h.Diff(at.Name, nil)
	if err != nil {
		return err
	}
	replica, err := doc.Load(state, doc.WithClient(s.Client))
	edit := session.Edit{Session: s.As, Parent: at.Name, By: by, Claim: s.Token != "", ReadOnly: s.Token == "read"}
	if s.Recover {
		edit.Recover, edit.Client = true, s.Client
	}
	if by == session.Anyone || s.Recover {
		edit.Reserve = func(client uint64) error { return h.checkReserved(client, s.As) }
	}
	if by == session.Anyone || s.Recover && h.Level(at.Name, by) == session.Write {
		h.present[s.Client] = s.As
	}
	r.connections[s.As] = &connection{h, edit, replica}
	return err
}

func (h *hosted) checkReserved(client uint64, connection string) error {
	if other := h.present[client]; other != "" && other != connection {
		return errcode.ForeignClient.Errorf("client ID %d is in use on connection %s", client, other)
	}
	return nil
}

func (r *sessionRun) importFeed(h *hosted, at session.Address, s SessionStep) error {
	from, source, err := r.locate(s.Source)
	if err != nil {
		return err
	}
	sv, err := h.StateVector(at.Name)
	if err != nil {
		return err
	}
	feed, err := from.Export(source.Name, sv)
	if err != nil {
		return err
	}
	switch s.Bindings {
	case "":
	case "omitted":
		feed.Bindings = nil
	case "readdressed":
		for i := range feed.Bindings {
			feed.Bindings[i].Session = at
		}
	default:
		return fmt.Errorf("bindings cannot be %q", s.Bindings)
	}
	return r.request(h, session.Import{Target: at.Name, Source: source, Feed: feed}, s)
}

func (r *sessionRun) snapshotStep(h *hosted, name string, s SessionStep) error {
	now, err := h.Snapshot(name)
	if err != nil || s.Do == "snapshot" {
		r.snapshots[s.As] = now
		return err
	}
	then, err := lookUp("snapshot", r.snapshots, s.Snapshot)
	if err == nil && (s.Same == nil || *s.Same != (now.Hash() == then.Hash())) {
		err = fmt.Errorf("the snapshot hash was %s and is %s", then.Hash(), now.Hash())
	}
	return err
}

func (r *sessionRun) expect(h *hosted, name string, s SessionStep) (err error) {
	if s.Expect.isZero() {
		return errNoExpectation
	}
	var d *doc.Doc
	if s.Do == "preview" {
		d, err = h.Preview(s.Source, name)
	} else {
		d, err = h.Doc(name)
	}
	if err != nil {
		return err
	}
	return s.Expect.Check(d)
}

// read checks the state that a key gets of a session, or of its named version.
func (r *sessionRun) read(h *hosted, name string, by session.Key, s SessionStep) error {
	state, err := h.Read(by, name, s.Name)
	switch {
	case err != nil || s.Error != "":
		return r.checkError(err, s)
	case !bytes.Contains(state, []byte(s.Has)):
		return fmt.Errorf("the state lacks %q", s.Has)
	case s.Lacks != "" && bytes.Contains(state, []byte(s.Lacks)):
		return fmt.Errorf("the state has %q", s.Lacks)
	case s.Expect.isZero() && s.Has+s.Lacks == "":
		return errNoExpectation
	case s.Expect.isZero():
		return nil
	}
	d, err := doc.Load(state)
	if err != nil {
		return err
	}
	return s.Expect.Check(d)
}

func (r *sessionRun) redline(h *hosted, name string, s SessionStep) error {
	revisions, err := h.Redline(s.Source, name)
	if err != nil || s.Error != "" {
		return r.checkError(err, s)
	}
	names := map[session.Key]string{session.Anyone: "*"}
	for name, key := range r.keys {
		names[session.KeyOf(key)] = name
	}
	lines := make([]string, len(revisions))
	for i, rev := range revisions {
		lines[i] = names[rev.Author] + ": " + rev.String()
	}
	return difference("redline", sortRuns(lines), sortRuns(s.Redline))
}

// sortRuns joins the lines of a redline, with each run of one author's lines sorted: their order is unspecified.
func sortRuns(lines []string) string {
	lines = slices.Clone(lines)
	for rest := lines; len(rest) > 0; {
		author, _, _ := strings.Cut(rest[0], ": ")
		n := 1
		for n < len(rest) && strings.HasPrefix(rest[n], author+": ") {
			n++
		}
		slices.Sort(rest[:n])
		rest = rest[n:]
	}
	return strings.Join(lines, "\n")
}

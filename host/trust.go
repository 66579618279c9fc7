package host

import (
	"context"
	"net/url"
	"strings"
	"time"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/net/hostconn"
	"github.com/xtxp/xtxp/internal/net/transfer"
	"github.com/xtxp/xtxp/internal/net/wire"
	"github.com/xtxp/xtxp/session"
)

// feedGap is the least time between two pulls for a trust.
const feedGap = 50 * time.Millisecond

// A remoteTrust is a session's trust in one of another document or host.
type remoteTrust struct {
	target string
	source session.Address
}

// remote returns how to reach source, if this host may.
func (h *Host) remote(source session.Address) (hostconn.Config, error) {
	for name, base := range h.options.Remotes {
		if rest, ok := strings.CutPrefix(source.String(), name+"/"); ok {
			path := url.URL{Path: "/" + rest}
			return hostconn.Config{URL: strings.TrimSuffix(base, "/") + path.EscapedPath(), HostName: name, Key: h.options.Key, HTTP: h.options.HTTPClient}, nil
		}
	}
	return hostconn.Config{}, errcode.HostNotAllowed.Errorf("%s is not among the remotes of %s", source.Host, h.options.Name)
}

// checkSource refuses to start a trust that this host could not follow.
func (r *room) checkSource(t session.Trust) error {
	if t.State != session.Active || t.Source.With(r.address.Name) == r.address {
		return nil
	}
	_, err := r.h.remote(t.Source)
	return err
}

// followTrusts runs one follower for each active remote trust of a session. The
// room is locked. Every host that has the document open follows: what the first
// imports is no news to the others.
func (r *room) followTrusts(info session.Info) {
	active := map[remoteTrust]bool{}
	for _, t := range info.Trusts {
		key := remoteTrust{info.Name, t.Source}
		active[key] = t.Remote && t.State == session.Active
		if active[key] && r.followers[key] == nil {
			ctx, cancel := context.WithCancel(r.life)
			r.followers[key] = cancel
			r.tasks.Go(func() { r.followTrust(ctx, key, info.Owner) })
		}
	}
	for key, cancel := range r.followers {
		if key.target == info.Name && !active[key] {
			cancel()
			delete(r.followers, key)
		}
	}
}

// followTrust tries again after any failure but a deletion, since access can be granted later.
func (r *room) followTrust(ctx context.Context, t remoteTrust, owner session.Key) {
	wait, kept := hostconn.NewBackOff(), hostconn.NewPile(ctx)
	for {
		err := r.pull(ctx, t, owner, kept, wait.Reset)
		if ctx.Err() != nil {
			return
		}
		r.h.log.Warn("trust link failed", "session", r.address.With(t.target).String(), "source", t.source.String(), "error", err)
		if errcode.Of(err) == errcode.DocumentDeleted {
			return
		}
		select {
		case <-time.After(wait.NextBackOff()):
		case <-ctx.Done():
			return
		}
	}
}

// pull imports from the source whenever that relays an update, until it fails.
func (r *room) pull(ctx context.Context, t remoteTrust, owner session.Key, kept transfer.Pile, worked func()) error {
	config, err := r.h.remote(t.source)
	if err != nil {
		return err
	}
	r.mu.Lock()
	config.Genesis, config.Kept = r.m.Genesis(), kept
	r.mu.Unlock()
	source, err := hostconn.Dial(ctx, config)
	if err != nil {
		return err
	}
	defer source.Close()
	changed := make(chan struct{}, 1)
	source.Start(func(m wire.Message) error {
		if m.Type == wire.Update {
			notify(changed)
		}
		return nil
	})
	for {
		if err := r.importOnce(ctx, source, t, owner); err != nil {
			return err
		}
		worked()
		time.Sleep(feedGap)
		select {
		case <-changed:
		case <-source.Done():
			return source.Err()
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (r *room) importOnce(ctx context.Context, source *hostconn.Conn, t remoteTrust, owner session.Key) error {
	r.mu.Lock()
	sv, err := r.m.StateVector(t.target)
	r.mu.Unlock()
	if err != nil {
		return err
	}
	reply, err := source.Call(ctx, wire.JSON(wire.Feed, 0, wire.FeedBody{StateVector: sv.Bytes(), For: owner}))
	if err != nil {
		return err
	}
	request := session.Import{Target: t.target, Source: t.source}
	if err := reply.Decode(&request.Feed); err != nil {
		return err
	}
	_, err = r.decide(ctx, request)
	return err
}

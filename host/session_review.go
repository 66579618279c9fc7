package host

import (
	"context"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/session"
)

// Sessions describes the document's main and all its forks, oldest first, and then
// the connections' sessions whose edits wait to enter s, as a reader's do.
func (s Session) Sessions(ctx context.Context) ([]session.Info, error) {
	return ask(ctx, s, func(m *session.Machine) ([]session.Info, error) {
		waiting, err := m.Waiting(s.name())
		return append(m.Shared(), waiting...), err
	})
}

// Fork starts a session from s as it is now. Its address is the document's path, "@" and name.
func (s Session) Fork(ctx context.Context, name string) error {
	return s.do(ctx, session.Fork{Name: name, Parent: s.name(), By: s.key()})
}

// Preview returns a replica of s as it would be with all of source, a session of the same document.
func (s Session) Preview(ctx context.Context, source string) (*doc.Doc, error) {
	return ask(ctx, s, func(m *session.Machine) (*doc.Doc, error) { return m.Preview(source, s.name()) })
}

// Redline lists what merging source would change in s.
func (s Session) Redline(ctx context.Context, source string) ([]session.Revision, error) {
	return ask(ctx, s, func(m *session.Machine) ([]session.Revision, error) { return m.Redline(source, s.name()) })
}

// Merge admits source's edits to s: up to the [session.Info.Version] that was reviewed, or with 0 all. It returns the
// ids that several elements then have. A merge that is held returns the reason, and carries on when it can.
func (s Session) Merge(ctx context.Context, source string, version uint64) (duplicates []session.Duplicate, err error) {
	err = s.with(ctx, func(r *room) error {
		return r.query(ctx, func(m *session.Machine) error {
			info, err := m.Info(source)
			if err != nil {
				return err
			}
			opens := source
			if info.Connection {
				opens = info.Parent // whose writers may read it
			}
			if err := s.enrol(ctx, r, s.name(), opens); err != nil {
				return err
			}
			out, err := r.settle(ctx, session.Merge{Source: source, Target: s.name(), By: s.key(), Version: version})
			duplicates = out.Duplicates
			return err
		})
	})
	return duplicates, err
}

// Discard ends a fork of the document, or drops the edits that wait in a connection's session.
func (s Session) Discard(ctx context.Context, name string) error {
	return s.with(ctx, func(r *room) error {
		return r.query(ctx, func(m *session.Machine) error {
			info, err := m.Info(name)
			if err != nil {
				return err
			}
			var request session.Request = session.DiscardFork{Name: name, By: m.Owner()}
			if info.Connection {
				parent, _ := m.Info(info.Parent) // it outlives its connections
				request = session.Discard{Session: name, By: parent.Owner}
			}
			_, err = r.settle(ctx, request)
			return err
		})
	})
}

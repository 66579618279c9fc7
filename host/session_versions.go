package host

import (
	"context"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/session"
)

// MakeVersion gives a name to the session as it is now. What that shows outlasts every collection.
func (s Session) MakeVersion(ctx context.Context, name string) error {
	return s.do(ctx, session.MakeVersion{Session: s.name(), Name: name, By: s.key()})
}

// Versions lists the session's named versions, oldest first.
func (s Session) Versions(ctx context.Context) ([]session.Version, error) {
	return ask(ctx, s, func(m *session.Machine) ([]session.Version, error) { return m.Versions(s.name()) })
}

// ReadVersion returns a named version in a new replica.
func (s Session) ReadVersion(ctx context.Context, name string) (*doc.Doc, error) {
	return ask(ctx, s, func(m *session.Machine) (*doc.Doc, error) {
		return m.As(m.Owner(), session.Write).Version(s.name(), name)
	})
}

// RestoreVersion makes the session look as a named version does, by a new edit.
func (s Session) RestoreVersion(ctx context.Context, name string) error {
	return s.do(ctx, session.RestoreVersion{Session: s.name(), Name: name, By: s.key()})
}

// DropVersion forgets a named version.
func (s Session) DropVersion(ctx context.Context, name string) error {
	return s.with(ctx, func(r *room) error {
		_, err := r.decide(ctx, session.DropVersion{Session: s.name(), Name: name, By: r.owner()})
		return err
	})
}

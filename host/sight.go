package host

import "github.com/xtxp/xtxp/session"

// Deleted content goes only to those who may write to main. So all content that leaves a
// host comes from one of the views below, and never from the machine itself.

// view returns what a's client may be sent of a session. A token or a hook's answer is good for
// one session, so that for a fork shows nothing of main's past, whoever has signed it.
func (a Access) view(m *session.Machine, name string) session.View {
	switch {
	case name != session.Main && a.key != session.Anyone:
		return m.As(a.key, min(a.Level, session.Read))
	case !a.granted && a.Level == session.Write: // who need not be enrolled yet
		return m.As(m.Owner(), session.Write)
	}
	return m.As(a.key, a.Level)
}

// view returns what c may be sent at this moment. The room is locked.
func (c *conn) view() session.View {
	if c.proved {
		return c.room.m.As(c.key, session.Write)
	}
	return c.access.view(c.room.m, c.address.Name)
}

// feedView returns the lesser of c's view and that of the key for which it asks.
func (c *conn) feedView(reader session.Key) session.View {
	if own := c.view(); !own.Whole() {
		return own
	}
	return c.room.m.As(reader, session.Write)
}

package host

import "github.com/xtxp/xtxp/session"

// Deleted content goes only to those who may write to main. So all content that leaves a
// host comes from one of the views below, and never from the machine itself.

// tokenView returns the view of a token's bearer. A token is good for one session, so that
// for a fork shows nothing of main's past, whoever has signed it.
func tokenView(m *session.Machine, name string, key session.Key, level session.Level) session.View {
	if name != session.Main && key != session.Anyone {
		level = min(level, session.Read)
	}
	return m.As(key, level)
}

// view returns what c may be sent at this moment. The room is locked.
func (c *conn) view() session.View {
	if c.proved {
		return c.room.m.As(c.key, session.Write)
	}
	return tokenView(c.room.m, c.address.Name, c.key, c.most)
}

// feedView returns the lesser of c's view and that of the key for which it asks.
func (c *conn) feedView(reader session.Key) session.View {
	if own := c.view(); !own.Whole() {
		return own
	}
	return c.room.m.As(reader, session.Write)
}

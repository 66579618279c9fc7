package host

import (
	"encoding/json"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/internal/net/wire"
	"github.com/xtxp/xtxp/session"
)

// looks answer the requests that change nothing. The room is locked.
var looks = map[wire.Type]func(*conn, wire.Message) ([]byte, error){
	wire.CatchUp:     (*conn).catchUp,
	wire.List:        (*conn).listSessions,
	wire.Preview:     (*conn).preview,
	wire.Redline:     (*conn).redline,
	wire.Feed:        (*conn).feed,
	wire.Versions:    (*conn).listVersions,
	wire.ReadVersion: (*conn).readVersion,
}

func (c *conn) look(m wire.Message) (data []byte, err error) {
	err = c.room.query(c.life, func(*session.Machine) (err error) {
		data, err = looks[m.Type](c, m)
		return err
	})
	return data, err
}

func asJSON[T any](body T, err error) ([]byte, error) {
	if err != nil {
		return nil, err
	}
	return json.Marshal(body)
}

func asUpdate(d *doc.Doc, err error) ([]byte, error) {
	if err != nil {
		return nil, err
	}
	return d.State(), nil
}

func (c *conn) catchUp(m wire.Message) ([]byte, error) { return diff(c.view(), c.address.Name, m.Data) }

func (c *conn) listSessions(wire.Message) ([]byte, error) {
	return json.Marshal(c.room.m.Sessions(c.key))
}

func (c *conn) listVersions(wire.Message) ([]byte, error) {
	return asJSON(c.room.m.Versions(c.address.Name))
}

func (c *conn) readVersion(m wire.Message) ([]byte, error) {
	body, err := decode[wire.VersionBody](m)
	if err != nil {
		return nil, err
	}
	return asUpdate(c.view().Version(c.address.Name, body.Name))
}

// readableSource returns the session that a request names, if c may read it.
func (c *conn) readableSource(m wire.Message) (string, error) {
	body, err := decode[wire.SourceBody](m)
	if err != nil {
		return "", err
	}
	return body.Source, c.room.m.Authorize(body.Source, c.key, session.Read)
}

func (c *conn) preview(m wire.Message) ([]byte, error) {
	source, err := c.readableSource(m)
	if err != nil {
		return nil, err
	}
	return asUpdate(c.view().Preview(source, c.address.Name))
}

func (c *conn) redline(m wire.Message) ([]byte, error) {
	source, err := c.readableSource(m)
	if err != nil {
		return nil, err
	}
	return asJSON(c.view().Redline(source, c.address.Name))
}

// feed needs the trusting session's owner to be a reader too. Otherwise any
// user of the other host could read with that host's key.
func (c *conn) feed(m wire.Message) ([]byte, error) {
	body, err := decode[wire.FeedBody](m)
	if err != nil {
		return nil, err
	}
	if err := c.room.m.Authorize(c.address.Name, body.For, session.Read); err != nil {
		return nil, err
	}
	sv, err := doc.ParseStateVector(body.StateVector)
	if err != nil {
		return nil, err
	}
	return asJSON(c.feedView(body.For).Export(c.address.Name, sv))
}

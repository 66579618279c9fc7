package hostconn

import (
	"context"
	"io"
	"slices"

	"github.com/coder/websocket"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/net/transfer"
)

// pieceBytes is how much of a large frame is read or written between two signs of life.
const pieceBytes = 16 << 10

func (c *Conn) readFrame(ctx context.Context) ([]byte, error) {
	var frame []byte
	_, body, err := c.ws.Reader(ctx)
	if err == nil {
		r := &watchedReader{c: c, body: body}
		frame, err = io.ReadAll(r)
		if r.size > transfer.Threshold {
			c.meter.received(0, 0)
		}
	}
	switch status := websocket.CloseStatus(err); {
	case status == websocket.StatusMessageTooBig:
		return nil, errcode.LimitExceeded.Errorf("a message was too large for the host: %w", err)
	case status >= 4400 && status < 4500:
		return nil, errcode.Denied.Errorf("%w", err)
	case err != nil:
		return nil, errcode.Unavailable.Errorf("the connection was lost: %w", err)
	}
	return frame, nil
}

// A watchedReader reports a frame's bytes as they come.
type watchedReader struct {
	c    *Conn
	body io.Reader
	size int64
}

func (r *watchedReader) Read(p []byte) (int, error) {
	n, err := r.body.Read(p[:min(len(p), pieceBytes)])
	r.size += int64(n)
	r.c.pulse.beat()
	if r.size > transfer.Threshold {
		r.c.meter.received(r.size, 0)
	}
	return n, err
}

// writeFrame sends a large frame in fragments, between which a pong can pass.
func (c *Conn) writeFrame(frame []byte) error {
	if len(frame) <= transfer.Threshold {
		return c.ws.Write(c.life, websocket.MessageBinary, frame)
	}
	w, err := c.ws.Writer(c.life, websocket.MessageBinary)
	if err != nil {
		return err
	}
	c.pulse.update(func() { c.pulse.writing++ })
	defer c.pulse.update(func() { c.pulse.writing-- })
	defer c.meter.sent(0, 0)
	done := int64(0)
	for piece := range slices.Chunk(frame, pieceBytes) {
		_, err := w.Write(piece)
		if err != nil {
			return err
		}
		done += int64(len(piece))
		c.pulse.update(func() { c.pulse.buffered += int64(len(piece)) })
		c.meter.sent(done, int64(len(frame)))
	}
	return w.Close()
}

package host

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/coder/websocket"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/net/wire"
)

// errLost ends a connection whose client cannot be told, or need not be.
var errLost = errors.New("the connection was lost")

// readSocket returns the next frame, if it is within the connection's limit.
func (c *conn) readSocket() (websocket.MessageType, []byte, error) {
	// A context would cost a timer for each message. The writer ends the read.
	kind, body, err := c.ws.Reader(context.Background())
	if err != nil {
		return 0, nil, errLost
	}
	limit := c.readLimit.Load()
	frame, err := io.ReadAll(io.LimitReader(body, limit+1))
	if err == nil && int64(len(frame)) > limit {
		limit, err = c.widenLimit(frame)
		if err != nil {
			return 0, nil, err
		}
		var more []byte
		more, err = io.ReadAll(io.LimitReader(body, limit+1-int64(len(frame))))
		frame = append(frame, more...)
	}
	switch {
	case err != nil:
		return 0, nil, errLost
	case int64(len(frame)) > limit:
		return 0, nil, errcode.LimitExceeded.Errorf("a message of more than %d bytes, which is this host's limit (--max-message)", limit)
	}
	return kind, frame, nil
}

// widenLimit returns the limit for a frame that starts so, and is past the usual one.
func (c *conn) widenLimit(start []byte) (int64, error) {
	switch {
	case c.room == nil && !c.greeted.Load() && wire.StartsWithYjs(start):
		// A Yjs client with no token asks for access by its first message.
		err := c.join()
		return c.readLimit.Load(), err
	case c.room != nil && c.takesParts.Load() && wire.Type(start[0]).IsTransfer():
		// An offer that is somewhat too large is read, so that its edit alone is rejected.
		most, _ := c.allowance()
		return max(c.readLimit.Load(), int64(wire.TransferFrame(most))), nil
	}
	return c.readLimit.Load(), nil
}

// A yjsSocket is the socket of every client but a page.
type yjsSocket struct{ c *conn }

func (s yjsSocket) readFrame() ([]byte, error) {
	kind, frame, err := s.c.readSocket()
	if err == nil && kind != websocket.MessageBinary {
		err = errcode.MalformedMessage.Errorf("a text frame, where messages are binary")
	}
	return frame, err
}

// writeFrame sends a large frame in fragments, between which a pong can pass.
func (s yjsSocket) writeFrame(frame []byte) error {
	ws, corker := s.c.ws, s.c.corker
	if len(frame) <= corkBytes {
		err := ws.Write(context.Background(), websocket.MessageBinary, frame)
		if err != nil {
			return err
		}
		return corker.spill()
	}
	w, err := ws.Writer(context.Background(), websocket.MessageBinary)
	if err != nil {
		return err
	}
	for piece := range slices.Chunk(frame, corkBytes) {
		_, err := w.Write(piece)
		if err == nil {
			err = corker.spill()
		}
		if err != nil {
			return err
		}
	}
	return w.Close()
}

//go:build linux

package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"

	"github.com/gobwas/ws"
	"golang.org/x/sys/unix"
)

// A socket is a client's WebSocket that never blocks. One loop serves thousands of them: a
// goroutine for each would cost the generator more than a message costs a host.
type socket struct {
	fd      int
	in      []byte // the start of a frame
	message []byte // the fragments so far
	out     bytes.Buffer
}

func dial(ctx context.Context, url string) (*socket, error) {
	conn, early, _, err := ws.Dial(ctx, url)
	if err != nil {
		return nil, err
	}
	defer conn.Close() // which takes it from Go's own poller
	s := new(socket)
	if early != nil {
		s.in, _ = early.Peek(early.Buffered()) // never fails
	}
	raw, err := conn.(*net.TCPConn).SyscallConn()
	if err != nil {
		return nil, err
	}
	controlErr := raw.Control(func(fd uintptr) { s.fd, err = unix.FcntlInt(fd, unix.F_DUPFD_CLOEXEC, 0) })
	return s, errors.Join(controlErr, err)
}

// close resets the connection, so that thousands of ports do not stay taken.
func (s *socket) close() {
	_ = unix.SetsockoptLinger(s.fd, unix.SOL_SOCKET, unix.SO_LINGER, &unix.Linger{Onoff: 1})
	_ = unix.Close(s.fd)
}

// queue adds a frame to what the next flush sends.
func (s *socket) queue(op ws.OpCode, payload []byte) {
	n := rand.Uint32()
	mask := [4]byte{byte(n), byte(n >> 8), byte(n >> 16), byte(n >> 24)}
	_ = ws.WriteHeader(&s.out, ws.Header{Fin: true, OpCode: op, Masked: true, Mask: mask, Length: int64(len(payload))}) // a buffer never fails
	s.out.Write(payload)
	ws.Cipher(s.out.Bytes()[s.out.Len()-len(payload):], mask, 0)
}

// flush sends as much as the system takes.
func (s *socket) flush() error {
	n, err := unix.Write(s.fd, s.out.Bytes())
	if errors.Is(err, unix.EAGAIN) {
		return nil
	}
	s.out.Next(max(n, 0))
	return err
}

// read hands on each whole message that has arrived. Its bytes are valid during the call.
func (s *socket) read(scratch []byte, handle func([]byte) error) error {
	n, err := unix.Read(s.fd, scratch)
	switch {
	case errors.Is(err, unix.EAGAIN):
		n = 0
	case err != nil:
		return err
	case n == 0:
		return errors.New("the host closed a connection")
	}
	data := scratch[:n]
	if len(s.in) > 0 {
		s.in = append(s.in, data...)
		data = s.in
	}
	rest, err := s.frames(data, handle)
	s.in = append(s.in[:0], rest...)
	return err
}

func (s *socket) frames(data []byte, handle func([]byte) error) (rest []byte, err error) {
	for r := new(bytes.Reader); len(data) > 0 && err == nil; {
		r.Reset(data)
		var h ws.Header
		h, err = ws.ReadHeader(r)
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || err == nil && int64(r.Len()) < h.Length {
			return data, nil
		} else if err != nil {
			return nil, err
		}
		data = data[len(data)-r.Len():]
		err = s.frame(h, data[:h.Length], handle)
		data = data[h.Length:]
	}
	return nil, err
}

func (s *socket) frame(h ws.Header, payload []byte, handle func([]byte) error) error {
	switch {
	case h.OpCode == ws.OpClose:
		status, reason := ws.ParseCloseFrameData(payload)
		return fmt.Errorf("the host closed a connection: %d %s", status, reason)
	case h.OpCode == ws.OpPing:
		s.queue(ws.OpPong, payload)
	case h.OpCode == ws.OpPong:
	case !h.Fin:
		s.message = append(s.message, payload...)
	case len(s.message) > 0:
		s.message = append(s.message, payload...)
		whole := s.message
		s.message = s.message[:0]
		return handle(whole)
	default:
		return handle(payload)
	}
	return nil
}

package faultproxy

import (
	"context"
	"net"
	"net/http"
	"sync/atomic"
	"time"
)

const packetBytes = 16 << 10

// A Line is a slow network in memory, for tests in a [testing/synctest] bubble.
// It is a [net.Listener], which [Line.Client] dials. Set its fields before use.
type Line struct {
	Rate   int   // bytes a second each way; 0 is no limit
	Buffer int   // bytes that each direction takes in before a writer waits
	Cut    int64 // a connection breaks after so many bytes, both ways together; 0 is never
	Silent bool  // a broken connection stays open, and carries nothing

	// Up and Down count the bytes that have reached the server and the client.
	Up, Down, Connections atomic.Int64

	life     context.Context
	end      context.CancelFunc
	accepted chan net.Conn
}

// Serve serves h at the line's far end, until [Line.Close].
func (l *Line) Serve(h http.Handler) {
	l.life, l.end = context.WithCancel(context.Background())
	l.accepted = make(chan net.Conn)
	go func() { _ = http.Serve(l, h) }()
}

// Client returns a client that reaches the line's server, whatever the URL.
func (l *Line) Client() *http.Client {
	return &http.Client{Transport: &http.Transport{DialContext: l.dial, DisableKeepAlives: true}}
}

// Accept implements [net.Listener].
func (l *Line) Accept() (net.Conn, error) {
	select {
	case conn := <-l.accepted:
		return conn, nil
	case <-l.life.Done():
		return nil, net.ErrClosed
	}
}

// Addr implements [net.Listener].
func (l *Line) Addr() net.Addr { return &net.UnixAddr{Name: "line"} }

// Close ends every connection, and stops serving.
func (l *Line) Close() error {
	l.end()
	return nil
}

func (l *Line) dial(context.Context, string, string) (net.Conn, error) {
	client, near := net.Pipe()
	server, far := net.Pipe()
	select {
	case l.accepted <- server:
	case <-l.life.Done():
		return nil, net.ErrClosed
	}
	l.Connections.Add(1)
	ctx, hangUp := context.WithCancel(l.life)
	context.AfterFunc(ctx, func() {
		_ = near.Close()
		_ = far.Close()
	})
	carried := new(atomic.Int64)
	go l.carry(ctx, hangUp, near, far, carried, &l.Up)
	go l.carry(ctx, hangUp, far, near, carried, &l.Down)
	return client, nil
}

func (l *Line) carry(ctx context.Context, hangUp func(), from, to net.Conn, carried, count *atomic.Int64) {
	defer hangUp()
	packets := make(chan []byte, l.Buffer/packetBytes)
	go fill(ctx, packets, from)
	for packet := range packets {
		if l.Rate > 0 {
			select {
			case <-time.After(time.Duration(len(packet)) * time.Second / time.Duration(l.Rate)):
			case <-ctx.Done():
				return
			}
		}
		total := carried.Add(int64(len(packet)))
		if l.Cut > 0 && total > l.Cut {
			if l.Silent {
				<-ctx.Done()
			}
			return
		}
		_, err := to.Write(packet)
		if err != nil {
			return
		}
		count.Add(int64(len(packet)))
	}
}

func fill(ctx context.Context, packets chan<- []byte, from net.Conn) {
	defer close(packets)
	for {
		packet := make([]byte, packetBytes)
		n, err := from.Read(packet)
		if err != nil {
			return
		}
		select {
		case packets <- packet[:n]:
		case <-ctx.Done():
			return
		}
	}
}

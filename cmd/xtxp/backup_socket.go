package main

import (
	"context"
	"encoding/gob"
	"errors"
	"io"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/store"
)

// A host has its store's file locked, so it hands out the documents itself, on a Unix socket
// in its data folder. The socket has a folder of its own, which only the host's user can enter.
const (
	socketFolder = "xtxp.run"
	socketName   = "backup"

	maxSocketPath = 100              // macOS allows 103 bytes, and Linux and Windows 107
	socketTimeout = 10 * time.Minute // for one document
)

// A backupMessage is what a host sends, in gob: each document, and then one that is Last.
// The host reads nothing.
type backupMessage struct {
	Document storedDocument
	Last     bool
	Failure  string // why the documents before the last message are not all
}

// atSocket calls use with a path to the socket of a data folder that is short enough for one.
func atSocket(data string, use func(*net.UnixAddr) error) error {
	dir, err := filepath.Abs(filepath.Join(data, socketFolder))
	if err != nil {
		return err
	}
	if len(filepath.Join(dir, socketName)) > maxSocketPath {
		short, err := os.MkdirTemp("", "xtxp")
		if err != nil {
			return err
		}
		defer os.RemoveAll(short)
		link := filepath.Join(short, "d")
		if err := os.Symlink(dir, link); err != nil {
			return err
		}
		dir = link
	}
	return use(&net.UnixAddr{Net: "unix", Name: filepath.Join(dir, socketName)})
}

func dialHost(data string) (conn *net.UnixConn, err error) {
	err = atSocket(data, func(at *net.UnixAddr) error {
		conn, err = net.DialUnix("unix", nil, at)
		return err
	})
	return conn, err
}

// listenInFolder is for the holder of the store's lock, to whom any socket there is stale.
func listenInFolder(data string) (listener *net.UnixListener, err error) {
	dir := filepath.Join(data, socketFolder)
	if err := os.RemoveAll(dir); err != nil {
		return nil, err
	}
	if err := os.Mkdir(dir, 0o700); err != nil {
		return nil, err
	}
	err = atSocket(data, func(at *net.UnixAddr) error {
		listener, err = net.ListenUnix("unix", at)
		return err
	})
	if err != nil {
		return nil, errors.Join(err, os.Remove(dir))
	}
	listener.SetUnlinkOnClose(false) // by a path that may be gone
	return listener, nil
}

// offerBackups sends s, the store of the folder data, to whoever connects until withdraw is called.
func offerBackups(s store.Store, data string, logger *slog.Logger) (withdraw func()) {
	listener, err := listenInFolder(data)
	if err != nil {
		logger.Warn("this host cannot be backed up while it runs", "error", err)
		return func() {}
	}
	ctx, cancel := context.WithCancel(context.Background())
	var tasks sync.WaitGroup
	tasks.Go(func() {
		for ctx.Err() == nil {
			conn, err := listener.Accept()
			if err != nil { // closed, or out of descriptors for now
				select {
				case <-ctx.Done():
				case <-time.After(time.Second):
				}
				continue
			}
			tasks.Go(func() {
				if err := sendDocuments(ctx, conn, s); err != nil {
					logger.Warn("a backup was not sent whole", "error", err)
					return
				}
				logger.Info("sent a backup")
			})
		}
	})
	return func() {
		cancel()
		_ = listener.Close() // it has nothing to flush
		tasks.Wait()
		_ = os.RemoveAll(filepath.Join(data, socketFolder)) // or the next host does
	}
}

// sendDocuments holds one document at a time, and no lock or transaction while it waits for conn.
func sendDocuments(ctx context.Context, conn net.Conn, s store.Store) error {
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	encoder := gob.NewEncoder(conn)
	send := func(m backupMessage) error {
		_ = conn.SetWriteDeadline(time.Now().Add(socketTimeout)) // the write fails too
		return encoder.Encode(m)
	}
	err := eachDocument(ctx, s, func(d storedDocument) error { return send(backupMessage{Document: d}) })
	last := backupMessage{Last: true}
	if err != nil {
		last.Failure = err.Error()
	}
	return errors.Join(err, send(last))
}

func receiveFromHost(ctx context.Context, conn net.Conn, visit func(storedDocument) error) error {
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	wait := func() { _ = conn.SetReadDeadline(time.Now().Add(socketTimeout)) } // the read fails too
	wait()
	err := receiveDocuments(conn, func(d storedDocument) error {
		defer wait()
		return visit(d)
	})
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// receiveDocuments fails unless the host says that it has sent them all.
func receiveDocuments(r io.Reader, visit func(storedDocument) error) error {
	decoder := gob.NewDecoder(r)
	for {
		var m backupMessage
		err := decoder.Decode(&m)
		switch {
		case err != nil:
			return errcode.Unavailable.Errorf("the host broke off: %w", err)
		case m.Failure != "":
			return errcode.StoreFailed.Errorf("the host says: %s", m.Failure)
		case m.Last:
			return nil
		}
		if err := visit(m.Document); err != nil {
			return err
		}
	}
}

package main

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/store"
)

// A host has its store's file locked, so it hands out the documents itself, on a loopback
// port. The port and its secret are in a file that only the host's user can read. A Unix
// socket would outlive a crash in the data folder, which many programs then fail to copy.
const (
	runFile = "xtxp.run"

	secretTimeout = 10 * time.Second
	socketTimeout = 10 * time.Minute // for one document
)

// A backupMessage is what a host sends, in gob: each document, and then one that is Last.
// The host reads only the secret.
type backupMessage struct {
	Document storedDocument
	Last     bool
	Failure  string // why the documents before the last message are not all
}

// dialHost is for a folder whose store is locked: in any other, the file is stale.
func dialHost(data string) (net.Conn, error) {
	text, err := os.ReadFile(filepath.Join(data, runFile))
	if err != nil {
		return nil, err
	}
	port, secret, _ := strings.Cut(string(text), " ")
	conn, err := net.DialTimeout("tcp", net.JoinHostPort("127.0.0.1", port), secretTimeout)
	if err != nil {
		return nil, err
	}
	_, _ = io.WriteString(conn, secret) // the first read fails too
	return conn, nil
}

// listenForFolder is for the holder of the store's lock.
func listenForFolder(data, secret string) (net.Listener, error) {
	file := filepath.Join(data, runFile)
	if err := os.RemoveAll(file); err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	text := fmt.Append(nil, listener.Addr().(*net.TCPAddr).Port, " ", secret)
	if err := os.WriteFile(file, text, 0o600); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	return listener, nil
}

func knowsSecret(conn net.Conn, secret string) bool {
	_ = conn.SetReadDeadline(time.Now().Add(secretTimeout)) // the read fails too
	given := make([]byte, len(secret))
	_, err := io.ReadFull(conn, given)
	return err == nil && subtle.ConstantTimeCompare(given, []byte(secret)) == 1
}

// offerBackups sends s, the store of the folder data, to whoever knows its secret, until withdraw is called.
func offerBackups(s store.Store, data string, logger *slog.Logger) (withdraw func()) {
	secret := rand.Text()
	listener, err := listenForFolder(data, secret)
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
				defer conn.Close()
				defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
				if !knowsSecret(conn, secret) {
					return
				}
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
		_ = os.Remove(filepath.Join(data, runFile)) // or the next host does
	}
}

// sendDocuments holds one document at a time, and no lock or transaction while it waits for conn.
func sendDocuments(ctx context.Context, conn net.Conn, s store.Store) error {
	defer conn.Close()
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

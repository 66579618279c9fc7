package main

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/test/hosttest"
	"github.com/xtxp/xtxp/internal/test/natstest"
	"github.com/xtxp/xtxp/store"
	"github.com/xtxp/xtxp/store/bolt"
)

// onEachStore runs test with a data folder, the place of its documents, and the flags that serve them.
func onEachStore(t *testing.T, test func(t *testing.T, data, place string, flags ...string)) {
	t.Run("folder", func(t *testing.T) {
		data := filepath.Join(t.TempDir(), strings.Repeat("long", 40))
		test(t, data, data)
	})
	t.Run("nats", func(t *testing.T) {
		url := natstest.Start(t, 1, natstest.Options{}).URL(0)
		t.Chdir(t.TempDir())
		test(t, t.TempDir(), url, "--nats", url)
	})
}

func storeFile(t *testing.T, dir string) string {
	t.Helper()
	file, err := os.ReadFile(filepath.Join(dir, bolt.FileName))
	hosttest.Must(t, err)
	return string(file)
}

func TestBackupOfABusyHostHasEveryAcknowledgedEdit(t *testing.T) {
	onEachStore(t, func(t *testing.T, data, place string, flags ...string) {
		s := startServe(t, data, append(flags, tempFile(t, "d.svg", servedDrawing))...)
		var acknowledged atomic.Int64
		var stop atomic.Bool
		var writer sync.WaitGroup
		defer writer.Wait()
		defer stop.Store(true)
		writer.Go(func() {
			for n := int64(1); !stop.Load(); n++ {
				if _, message, status := cli(t, setAttrOp(fmt.Sprint("e", n), "v"), "peer", "--ops", "-", s.sync); status != exitDone {
					t.Error(message)
					return
				}
				acknowledged.Store(n)
			}
		})
		backup, before := filepath.Join(t.TempDir(), "new", "backup"), int64(0)
		for range 3 {
			hosttest.Eventually(t, "more edits", func() bool { return acknowledged.Load() > before+2 })
			before = acknowledged.Load()
			wantParts(t, mustCLI(t, "", "backup", "--key", s.owner, place, backup), "1 documents")
		}
		files, err := os.ReadDir(backup)
		if err != nil || len(files) != 4 {
			t.Errorf("want a store, a key, a mark and a lock, and have %v, %v", files, err)
		}
		got := mustCLI(t, "", "peer", "--key", s.owner, startServe(t, backup).url)
		for n := range before {
			wantParts(t, got, fmt.Sprintf(" e%d=", n+1))
		}
	})
}

func TestBackupReplacesOnlyWhatItMakesRedundant(t *testing.T) {
	c, backup := newScene(t, nil), t.TempDir()
	mustCLI(t, "", "backup", c.data, backup)
	earlier, source := storeFile(t, backup), storeFile(t, c.data)
	wantFailure(t, exitFailed, "not a backup", "", "backup", backup, c.data)
	wantFailure(t, exitFailed, "not a backup", "", "backup", c.data, c.data)
	wantFailure(t, exitFailed, "not a data folder", "", "backup", t.TempDir(), backup)
	wantFailure(t, exitFailed, "is not the key", "", "backup", "--key", c.ben, c.data, backup)
	wantFailure(t, exitUsage, "must be a folder", "", "backup", c.data, "nats://127.0.0.1:7640")

	wiped := t.TempDir()
	startServe(t, wiped, "--key", c.owner, tempFile(t, "d.svg", servedDrawing)).stop()
	wantFailure(t, exitFailed, `has edits or forks of "d.svg"`, "", "backup", wiped, backup)
	other := t.TempDir()
	startServe(t, other, "--key", c.owner, tempFile(t, "other.svg", servedDrawing)).stop()
	wantFailure(t, exitFailed, `has "d.svg", and the source does not`, "", "backup", other, backup)

	folder, err := lockBackupFolder(backup)
	hosttest.Must(t, err)
	wantFailure(t, exitFailed, "another backup", "", "backup", c.data, backup)
	hosttest.Must(t, folder.lock.Close())

	ctx, interrupt := context.WithCancel(t.Context())
	interrupt()
	if status := run(ctx, []string{"backup", c.data, backup}, nil, io.Discard, io.Discard); status != exitFailed {
		t.Errorf("an interrupted backup has status %d", status)
	}
	if storeFile(t, backup) != earlier || storeFile(t, c.data) != source {
		t.Fatal("a store has changed")
	}

	s := startServe(t, backup, "--path", "d.svg")
	wantFailure(t, exitFailed, "in use", "", "backup", c.data, backup)
	mustCLI(t, setAttrOp("only", "here"), "peer", "--ops", "-", s.sync)
	s.stop()
	wantFailure(t, exitFailed, "has changed since", "", "backup", c.data, backup)
}

func TestBackupNamesADamagedDocument(t *testing.T) {
	c, backup := newScene(t, nil), t.TempDir()
	mustCLI(t, "", "backup", c.data, backup)
	earlier := storeFile(t, backup)
	spoil(t, c.data, c.revocation, 3)
	wantFailure(t, exitFailed, `document "d.svg" is damaged`, "", "backup", c.data, backup)
	startServe(t, c.data, "--path", "other.svg")
	wantFailure(t, exitFailed, `document "d.svg" is damaged`, "", "backup", c.data, backup)
	if storeFile(t, backup) != earlier {
		t.Error("the earlier backup has changed")
	}
	wantParts(t, mustCLI(t, "", "restore", filepath.Join(backup, "incomplete"), t.TempDir()), "other.svg: restored", "no d.svg")
}

func TestTheSocketIsPrivateAndOutlivesNoHost(t *testing.T) {
	c := newScene(t, nil)
	dir := filepath.Join(c.data, runFile)
	if exists(dir) {
		t.Errorf("a stopped host has left %s", dir)
	}
	stale, err := listenForFolder(c.data, "stale")
	hosttest.Must(t, err)
	hosttest.Must(t, errors.Join(stale.Close(), os.Chmod(dir, 0o644)))
	mustCLI(t, "", "backup", c.data, c.saved)

	locker, err := bolt.Open(c.data)
	hosttest.Must(t, err)
	wantFailure(t, exitFailed, "offers no backups", "", "backup", c.data, c.saved)
	hosttest.Must(t, locker.Close())

	s := startServe(t, c.data, "--path", "d.svg")
	info, err := os.Stat(dir)
	if err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("the secret is in %v, %v", info, err)
	}
	copied := t.TempDir()
	hosttest.Must(t, os.CopyFS(copied, os.DirFS(c.data)))
	text, err := os.ReadFile(dir)
	hosttest.Must(t, errors.Join(err, os.WriteFile(filepath.Join(copied, runFile), append(text[:len(text)-1], '!'), 0o600)))
	guess, err := dialHost(copied)
	hosttest.Must(t, err)
	defer guess.Close()
	if sent, _ := io.ReadAll(guess); len(sent) > 0 {
		t.Errorf("a wrong secret got %d bytes", len(sent))
	}

	// A backup that stops reading holds up neither edits, other backups nor the host's end.
	var large strings.Builder // that no checkpoint makes small
	for large.Len() < 16<<20 {
		large.WriteString(rand.Text())
	}
	mustCLI(t, setAttrOp("large", large.String()), "peer", "--ops", "-", s.sync)
	stalled, err := dialHost(c.data)
	hosttest.Must(t, err)
	defer stalled.Close()
	mustCLI(t, "", "backup", c.data, c.saved)
	mustCLI(t, setAttrOp("large", "no more"), "peer", "--ops", "-", s.sync)
	s.stop()
	err = receiveFromHost(t.Context(), stalled, func(storedDocument) error { return nil })
	if !errors.Is(err, errcode.Unavailable) {
		t.Errorf("a backup that was cut off ends with %v", err)
	}
}

func FuzzReceiveDocuments(f *testing.F) {
	s, err := bolt.Open(f.TempDir())
	hosttest.Must(f, err)
	hosttest.Must(f, s.Create(f.Context(), "d", store.Batch{Checkpoint: []byte("state"), Records: []store.Record{{Data: []byte("edit")}}}))
	host, client := net.Pipe()
	sent := make(chan error)
	go func() { sent <- sendDocuments(f.Context(), host, s) }()
	whole, err := io.ReadAll(client)
	hosttest.Must(f, errors.Join(err, <-sent, s.Close()))
	for size := range len(whole) + 1 {
		f.Add(whole[:size])
	}
	f.Fuzz(func(t *testing.T, stream []byte) {
		err := receiveDocuments(bytes.NewReader(stream), func(storedDocument) error { return nil })
		if bytes.HasPrefix(whole, stream) && (err == nil) != (len(stream) == len(whole)) {
			t.Errorf("%d of %d bytes end with %v", len(stream), len(whole), err)
		}
	})
}

func TestBackupIsNotReplacedByADocumentThatHasLostEdits(t *testing.T) {
	data, backup, file := t.TempDir(), t.TempDir(), tempFile(t, "d.svg", servedDrawing)
	s := startServe(t, data, file)
	mustCLI(t, setAttrOp("x", "edited"), "peer", "--ops", "-", s.sync)
	mustCLI(t, "", "backup", data, backup)
	s.stop()
	before := storeFile(t, backup)

	for _, again := range []string{file, tempFile(t, "d.svg", "<svg/>")} {
		hosttest.Must(t, os.Remove(filepath.Join(data, "xtxp.db")))
		startServe(t, data, again).stop()
		wantFailure(t, exitFailed, "that the source lacks", "", "backup", data, backup)
	}
	if storeFile(t, backup) != before {
		t.Error("the backup has changed")
	}
}

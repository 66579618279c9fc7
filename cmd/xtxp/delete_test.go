package main

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/xtxp/xtxp/internal/test/hosttest"
)

func TestDelete(t *testing.T) {
	onEachStore(t, func(t *testing.T, data, place string, flags ...string) {
		ben, replica, before, after := filepath.Join(t.TempDir(), "ben.key"), t.TempDir(), t.TempDir(), t.TempDir()
		startServe(t, data, append(flags, tempFile(t, "other.svg", servedDrawing))...).stop()
		s := startServe(t, data, append(flags, tempFile(t, "d.svg", servedDrawing))...)
		mustCLI(t, "", "grant", "--key", s.owner, s.url, writeTestKey(t, ben, "ben"), "write")
		mustCLI(t, setAttrOp("x", "s3cr3t"), "peer", "--key", ben, "--data", replica, "--ops", "-", s.url)
		for _, backup := range []string{before, after} {
			mustCLI(t, "", "backup", "--key", s.owner, place, backup)
		}

		wantFailure(t, exitUsage, "--key", "", "delete", s.sync)
		wantFailure(t, exitFailed, "not_owner", "", "delete", "--key", ben, s.url)
		wantParts(t, mustCLI(t, "", "delete", "--key", s.owner, s.url), "deleted 127.0.0.1:", "/d.svg\n")
		if place == data {
			wantParts(t, storeFile(t, data), "other.svg", "no s3cr3t")
		}
		wantFailure(t, exitFailed, `document "d.svg" was deleted`, "", "delete", "--key", s.owner, s.url)
		wantFailure(t, exitFailed, "document_deleted", "", "peer", "--key", ben, "--data", replica, s.url)
		wantParts(t, mustCLI(t, "", "peer", "--offline", "--data", replica, s.url), "s3cr3t")
		mustCLI(t, "", "backup", "--key", s.owner, place, after)
		wantParts(t, storeFile(t, after), "no s3cr3t")
		s.stop()

		// Every copy of the store keeps the name taken.
		for _, command := range []string{"copy", "salvage"} {
			to := filepath.Join(t.TempDir(), "new")
			mustCLI(t, "", command, place, to)
			wantParts(t, mustCLI(t, "", "restore", before, to), "d.svg: stays deleted", "other.svg: restored")
		}
		wantParts(t, mustCLI(t, "", "restore", after, t.TempDir()), "d.svg: stays deleted")
		wantFailure(t, exitFailed, "--undelete", "", "restore", before, place, "d.svg")
		wantFailure(t, exitFailed, "deleted before the backup", "", "restore", "--undelete", after, place, "d.svg")
		wantFailure(t, exitUsage, "names", "", "restore", "--undelete", before, place)
		wantParts(t, mustCLI(t, "", "restore", "--undelete", before, place, "d.svg"), "d.svg: restored", "check that list")
		s = startServe(t, data, append(flags, "--path", "d.svg")...)
		wantParts(t, mustCLI(t, setAttrOp("y", "again"), "peer", "--key", ben, "--ops", "-", s.url), "s3cr3t", "again")
	})
}

func TestServeDoesNotImportADeletedDocumentAgain(t *testing.T) {
	data := filepath.Join(released(t), "host")
	s := startServe(t, data, "--path", "drawing.svg")
	wantParts(t, storeFile(t, data), "draft")
	mustCLI(t, "", "delete", "--key", s.owner, s.url)
	wantParts(t, storeFile(t, data), "no draft")
	s.stop()

	var log lockedLog
	address, _, _ := strings.Cut(strings.TrimPrefix(s.url, "ws://"), "/")
	ctx, stop := context.WithCancel(t.Context())
	args, status := []string{"serve", "--listen", address, "--data", data, tempFile(t, "drawing.svg", servedDrawing)}, make(chan int, 1)
	go func() { status <- run(ctx, args, nil, &log, &log) }()
	defer func() { stop(); <-status }()
	log.await(t, "the document was deleted")
	wantParts(t, mustCLI(t, "", "peer", "--key", s.owner, "ws://"+address+"/notes.xml"), "<notes/>")
	wantFailure(t, exitFailed, "document_deleted", "", "peer", s.sync)
}

func TestAWatcherOfADeletedDocumentEndsAndKeepsItsFile(t *testing.T) {
	s, file := startServe(t, t.TempDir(), tempFile(t, "d.svg", servedDrawing)), filepath.Join(t.TempDir(), "copy.svg")
	var log lockedLog
	status := make(chan int, 1)
	go func() { status <- run(hosttest.Context(t), []string{"peer", "--watch", file, s.sync}, nil, &log, &log) }()
	log.await(t, "watching")
	mustCLI(t, "", "delete", "--key", s.owner, s.url)
	if <-status != exitFailed {
		t.Error("it ended as if all were well")
	}
	log.await(t, `document "d.svg" was deleted`)
	wantFailure(t, exitFailed, "document_deleted", "", "peer", "--watch", file, s.sync)
	kept, err := os.ReadFile(file)
	hosttest.Must(t, err)
	wantParts(t, string(kept), `<rect id="a"/>`)
}

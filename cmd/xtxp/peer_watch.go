package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"os"
	"path/filepath"

	"github.com/xtxp/xtxp/internal/file/filesync"
	"github.com/xtxp/xtxp/internal/roots"
	"github.com/xtxp/xtxp/peer"
)

// A watcher keeps a file in step with a peer, and tells the user what goes on.
type watcher struct {
	log     *log.Logger
	trouble string             // what was last said about the connection
	stop    context.CancelFunc // for when the host turns the peer away
}

func (w *watcher) onStatus(s peer.Status) {
	trouble := ""
	switch {
	case s.Stopped:
		w.stop()
		return
	case s.Err != nil && s.Connected:
		trouble = fmt.Sprintf("the edits are %v: %v", s.Work, s.Err)
	case s.Err != nil:
		trouble = "not connected; saves are sent when the host is back"
	case !s.Connected:
		return
	}
	if trouble != w.trouble {
		w.trouble = trouble
		if trouble == "" {
			trouble = "connected"
		}
		w.log.Print(trouble)
	}
}

// run blocks until ctx ends.
func (w *watcher) run(ctx context.Context, p *peer.Peer, path string) error {
	if s := p.Status(); s.Stopped {
		return s.Err
	}
	if err := roots.CheckXML(p.Doc()); err != nil {
		return err
	}
	_, dir := filesync.Locate(path)
	if err := os.Mkdir(dir, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	lock, err := takeLock(filepath.Join(dir, "lock"), "another watcher of "+path)
	if err != nil {
		return err
	}
	defer lock.Close()
	file, err := filesync.Open(p.Doc(), path, func(message string) { w.log.Print(message) })
	if err != nil {
		return err
	}
	w.log.Printf("watching %s; Ctrl-C ends", path)
	file.Run(ctx)
	if s := p.Status(); s.Stopped {
		return s.Err
	}
	return nil
}

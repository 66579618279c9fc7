package main

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/peer"
)

const peerCommands = `  [{"op": …}, …]   make these edits; with --data they are on disk before the answer
  send UPDATE      the same for an update file
  sync             wait for the host's verdict, and for everyone's edits so far
  offline, online  drop the connection, or connect again
  print WHAT       xml, canonical, json, hash, full-hash or snapshot
  presence [JSON]  set this peer's presence, and list the others'
  status           only the answer`

// A peerAnswer is the line that answers a command.
type peerAnswer struct {
	OK         bool                       `json:"ok"`
	Code       errcode.Code               `json:"code,omitempty"`
	Error      string                     `json:"error,omitempty"`
	Connected  bool                       `json:"connected"`
	Work       string                     `json:"work"`
	Unadmitted int                        `json:"unadmitted"`
	Session    string                     `json:"session,omitempty"`
	Text       string                     `json:"text,omitempty"`
	Presence   map[uint64]json.RawMessage `json:"presence,omitzero"`
}

// converse answers commands until the input or ctx ends.
func (f *peerFlags) converse(ctx context.Context, cmd *cobra.Command, p *peer.Peer) error {
	// A read of standard input cannot be interrupted, and one of a pipe can.
	input, feed := io.Pipe()
	go func() {
		_, err := io.Copy(feed, cmd.InOrStdin())
		feed.CloseWithError(err)
	}()
	context.AfterFunc(ctx, func() { input.Close() })
	lines := bufio.NewReader(input)
	for ctx.Err() == nil {
		line, err := lines.ReadString('\n')
		if errors.Is(err, io.ErrClosedPipe) { // and line may be half of one
			break
		}
		if command := strings.TrimSpace(strings.TrimPrefix(line, "\ufeff")); command != "" {
			if err := printJSON(cmd.OutOrStdout(), f.answer(ctx, cmd, p, command)); err != nil {
				return err
			}
		}
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (f *peerFlags) answer(ctx context.Context, cmd *cobra.Command, p *peer.Peer, line string) (a peerAnswer) {
	var err error
	switch word, rest, _ := strings.Cut(line, " "); {
	case line[0] == '[':
		err = applyOps(p, []byte(line))
		if err == nil {
			err = p.Save()
		}
	case word == "send" && rest != "-":
		err = eachUpdate(cmd, []string{rest}, p.Apply)
		if err == nil {
			err = p.Save()
		}
	case line == "sync":
		err = f.sync(ctx, p)
	case line == "offline", line == "online":
		f.options.Offline = line == "offline"
		p.SetOffline(f.options.Offline)
	case word == "print" && printers[rest] != nil && rest != "update":
		var text strings.Builder
		err = printers[rest](p.Doc(), &text)
		a.Text = strings.TrimSuffix(text.String(), "\n")
	case word == "presence":
		if rest != "" {
			err = p.SetPresence(json.RawMessage(rest))
		}
		a.Presence = p.Presence()
	case line != "status":
		err = errcode.InvalidOp.Errorf("%.40q is no command: see xtxp peer --help", line)
	}
	status := p.Status()
	a.OK = err == nil
	a.Connected, a.Session = status.Connected, status.Session
	a.Work, a.Unadmitted = status.Work.String(), status.Unadmitted
	if err := cmp.Or(err, status.Err); err != nil {
		a.Code, a.Error = errcode.Of(err), err.Error()
	}
	return a
}

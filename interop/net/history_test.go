//go:build interop

package network

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/harness"
	"github.com/xtxp/xtxp/internal/test/sharedtest"
)

// A history is a vector or a random history, in one profile.
type history struct {
	name    string
	genesis []byte
	clients []uint64 // of its authors
	edits   []edit   // in an order in which they can have been made
	expect  harness.Expect

	// steps is set if peers can make the edits themselves, from the vector's
	// operations. A host cannot deliver just some updates, as other vectors ask.
	steps []harness.Step
	names []string // of the authors in steps
}

type edit struct {
	author int
	update []byte
}

// result returns a replica that got every update without a network, and that
// meets the vector's expectation.
func (h history) result(t *testing.T) *doc.Doc {
	d, err := doc.Load(h.genesis)
	check(t, err)
	for _, e := range h.edits {
		check(t, d.Apply(e.update))
	}
	check(t, h.expect.Check(d))
	return d
}

// vectorHistories returns the vectors in which peers edit concurrently.
func vectorHistories(t *testing.T) (list []history) {
	for _, dir := range []string{"../../vectors/convergence", "../../vectors/moves"} {
		for _, file := range find(t, dir) {
			v, err := harness.ReadFile(file)
			check(t, err)
			script, ok := v.Body.(*harness.Script)
			if !ok {
				t.Fatalf("%s is no script", file)
			}
			list = append(list, scriptHistories(t, v.Name, *script)...)
		}
	}
	return list
}

// publishedHistories returns the vectors that the XTXP project publishes.
func publishedHistories(t *testing.T) (list []history) {
	for _, file := range find(t, sharedtest.Path(t, "vectors", "published")) {
		var v struct {
			Seed   string
			Peers  map[string]uint64
			Rounds []map[string][]json.RawMessage
			Expect struct {
				Canonical *string
				KnownGap  *harness.KnownGap `json:"known_gap"`
			}
		}
		data, err := os.ReadFile(file)
		check(t, err)
		check(t, json.Unmarshal(data, &v))
		script := harness.Script{Seed: &v.Seed, Peers: v.Peers, Expect: harness.Expect{Canonical: v.Expect.Canonical}, KnownGap: v.Expect.KnownGap}
		for _, round := range v.Rounds {
			for _, peer := range slices.Sorted(maps.Keys(round)) {
				for _, ops := range round[peer] {
					script.Steps = append(script.Steps, harness.Step{Do: "edit", Peer: peer, Ops: harness.Ops(ops)})
				}
			}
			script.Steps = append(script.Steps, harness.Step{Do: "sync"})
		}
		list = append(list, scriptHistories(t, strings.TrimSuffix(filepath.Base(file), ".json"), script)...)
	}
	return list
}

func find(t *testing.T, dir string) []string {
	files, err := harness.Find(dir)
	check(t, err)
	return files
}

// scriptHistories returns a history for each profile that the script runs in.
func scriptHistories(t *testing.T, name string, s harness.Script) (list []history) {
	for profile, profileName := range []string{doc.Plain: "plain", doc.Linked: "linked"} {
		if s.Profile != "" && s.Profile != profileName {
			continue
		}
		s := s // with this profile's steps alone
		s.Steps = slices.DeleteFunc(slices.Clone(s.Steps), func(step harness.Step) bool { return step.Profile != "" && step.Profile != profileName })
		h := record(t, s, doc.Profile(profile))
		h.name = name + "-" + profileName
		if s.KnownGap != nil && profileName == "linked" {
			h.expect = harness.Expect{Canonical: &s.KnownGap.IdealCanonical}
		}
		if !slices.ContainsFunc(s.Steps, func(step harness.Step) bool { return !playable(step) }) {
			h.steps = s.Steps
		}
		list = append(list, h)
	}
	return list
}

func playable(s harness.Step) bool {
	return s.Error == "" && (s.Do == "edit" || s.Do == "expect" || s.Do == "sync" && s.Peer == "")
}

// record plays a script one step further each time, and keeps what each step wrote.
func record(t *testing.T, s harness.Script, profile doc.Profile) history {
	h := history{genesis: genesisOf(t, *s.Seed, profile), names: slices.Sorted(maps.Keys(s.Peers)), expect: s.Expect}
	for _, name := range h.names {
		h.clients = append(h.clients, s.Peers[name])
	}
	upTo := func(n int, peer string) *doc.Doc {
		part := s
		part.Steps = s.Steps[:n]
		docs, err := part.Play(profile)
		check(t, err)
		return docs[peer]
	}
	for i, step := range s.Steps {
		if slices.Contains([]string{"edit", "group", "undo", "redo", "restore", "set_held"}, step.Do) {
			update := upTo(i+1, step.Peer).Diff(upTo(i, step.Peer).StateVector())
			h.edits = append(h.edits, edit{slices.Index(h.names, step.Peer), update})
		}
	}
	return h
}

// randomHistories returns so many histories of package harness.
func randomHistories(t *testing.T, count int) (list []history) {
	_, err := harness.Fuzz(t.Context(), harness.FuzzOptions{
		Options: harness.Options{Seed: *seed, Orders: 1}, Count: uint64(count), Workers: 1,
		Passed: func(run *harness.Run) error {
			v := run.Vector()
			body := v.Body.(*harness.Updates)
			// The first stream is the genesis alone.
			h := history{name: v.Name, genesis: body.Updates[0], edits: make([]edit, len(body.Updates)-1), expect: body.Expect}
			for author, stream := range body.Streams[1:] {
				for _, i := range stream {
					h.edits[i-1] = edit{author, body.Updates[i]}
				}
			}
			h.clients = slices.Collect(maps.Keys(body.Expect.StateVector))
			list = append(list, h)
			return nil
		},
	})
	check(t, err)
	return list
}

// sample returns all of the list in a full run, and else about n from all over it.
func sample(list []history, n int) (some []history) {
	// An odd stride meets both profiles.
	for i := 0; i < len(list); i += size(len(list)/n|1, 1) {
		some = append(some, list[i])
	}
	return some
}

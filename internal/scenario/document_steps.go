package scenario

import (
	"cmp"
	"encoding/hex"
	"errors"
	"reflect"
	"strings"

	messages "github.com/cucumber/messages/go/v34"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/harness"
	"github.com/xtxp/xtxp/ops"
)

// Parts of step patterns.
const (
	peerPattern   = `(Ana|Ben|Cy|Dee)`
	quoted        = "`([^`]*)`"
	hexPattern    = `([0-9a-f ]*)`
	profilePrefix = `(?:in the (plain|linked) profile )?`
)

var clients = map[string]uint64{"Ana": 1, "Ben": 2, "Cy": 3, "Dee": 4}

// A story builds an import, script or updates vector.
type story struct {
	*World
	script  *harness.Script
	file    *harness.Import
	updates *harness.Updates
	// The latest action is the script's steps from this index on: one step,
	// or one for each profile if their paths differ.
	latest int
	edits  map[string][][]ops.Op // the transactions of the latest action by profile, if it is an edit that may still grow
	chosen map[string]bool       // the peers whose client a step has stated
}

func documentSteps(sc group, w *World) {
	s := &story{World: w, chosen: map[string]bool{}}
	s.givenSteps(sc.titled("Beginning"))
	scripted := sc.after(needScript, func() bool { return s.script != nil })
	s.settingSteps(scripted.titled("Setting up peers"))
	s.editSteps(scripted.titled("Editing"))
	s.typeSteps(scripted.titled("Editing maps, arrays and texts"))
	s.actionSteps(scripted.titled("Syncing, undoing and history"))
	s.outcomeSteps(sc.titled("The outcome of an action").after("an action of a peer", func() bool {
		return s.script != nil && len(s.script.Steps) > 0 && s.script.Steps[s.latest].Do != "expect"
	}))
	s.gapSteps(scripted.titled("Known gaps"))
	s.importSteps(sc.titled("Importing").after(needFile, func() bool { return s.file != nil }))
	s.deliverySteps(sc.titled("Delivering updates").after(needUpdate, func() bool { return s.updates != nil }))
	s.expectSteps(sc.titled("What a replica shows"))
}

// The beginnings that other steps need.
const (
	needScript = `"the document" or "no document"`
	needFile   = `"the file"`
	needUpdate = `"the update"`
)

// visible turns control pictures such as ␊ into the characters that they stand for.
func visible(text string) string {
	return strings.Map(func(r rune) rune {
		if r >= '␀' && r <= '␟' {
			return r - '␀'
		}
		return r
	}, text)
}

func unhex(text string) (harness.Hex, error) {
	return hex.AppendDecode(harness.Hex{}, []byte(strings.Join(strings.Fields(text), "")))
}

func (s *story) givenSteps(sc group) {
	startScript := func(seed *string) error {
		s.script = &harness.Script{Profile: s.profile(), Seed: seed, Peers: map[string]uint64{"Ana": 1, "Ben": 2}}
		return s.begin(s.script)
	}
	startImport := func(xml *string, data harness.Hex) error {
		s.file = &harness.Import{Profile: s.profile(), XML: xml, XMLHex: data}
		return s.begin(s.file)
	}
	addUpdate := func(update harness.Hex, err error) error {
		if s.profile() != "" {
			return errors.New("updates carry their own profile, so the scenario cannot be tagged with one")
		}
		s.updates = cmp.Or(s.updates, new(harness.Updates))
		s.updates.Updates = append(s.updates.Updates, update)
		return errors.Join(err, s.begin(s.updates))
	}
	sc.Step(`^the document `+quoted+`$`, func(xml string) error { return startScript(new(visible(xml))) })
	sc.Step(`^no document$`, func() error { return startScript(nil) })
	sc.Step(`^the file `+quoted+`$`, func(xml string) error { return startImport(new(visible(xml)), nil) })
	sc.Step(`^the file:$`, func(xml *messages.PickleDocString) error { return startImport(new(visible(xml.Content)), nil) })
	sc.Step(`^the file with the bytes `+hexPattern+`$`, func(text string) error {
		data, err := unhex(text)
		return errors.Join(err, startImport(nil, data))
	})
	sc.Step(`^the update:$`, func(rows *messages.PickleTable) error { return addUpdate(encodeUpdate(rows)) })
	sc.Step(`^the update with the bytes `+hexPattern+`$`, func(text string) error { return addUpdate(unhex(text)) })
}

func (s *story) settingSteps(sc group) {
	sc.Step(`^everyone keeps at most (\d+) bytes pending$`, func(n int) error { return set(&s.script.PendingLimit, n) })
	sc.Step(`^`+peerPattern+` is client (\d+)$`, func(peer string, id int64) error {
		if s.chosen[peer] {
			return errRepeated
		}
		s.chosen[peer], s.script.Peers[peer] = true, uint64(id)
		return nil
	})
}

func (s *story) deliverySteps(sc group) {
	sc.Step(`^the updates are never merged$`, func() error { return set(&s.updates.Unmerged, true) })
	sc.Step(`^every order refuses an update with (\w+)$`, func(code string) error {
		s.shapes(theEnd)
		return set(&s.updates.Error, errcode.Code(code))
	})
}

// add appends the steps of one action, and signs up their peers.
func (s *story) add(steps ...harness.Step) {
	s.latest, s.edits = len(s.script.Steps), nil
	s.script.Steps = append(s.script.Steps, steps...)
	for i, step := range steps {
		s.shapes(s.latest + i)
		s.join(step.Peer)
		s.join(step.From)
	}
}

func (s *story) join(peer string) {
	if _, ok := s.script.Peers[peer]; !ok && peer != "" {
		s.script.Peers[peer] = clients[peer]
	}
}

func (s *story) actionSteps(sc group) {
	type step = harness.Step
	const who = `^` + peerPattern
	sc.Step(`^everyone syncs$`, func() { s.add(step{Do: "sync"}) })
	sc.Step(who+` hears from `+peerPattern+`$`, func(peer, from string) { s.add(step{Do: "sync", Peer: peer, From: from}) })
	sc.Step(who+` (undo|redo)es$`, func(peer, do string) { s.add(step{Do: do, Peer: peer}) })
	sc.Step(who+` (begin|end)s an undo step$`, func(peer, do string) { s.add(step{Do: do + "_group", Peer: peer}) })
	sc.Step(who+` saves and loads the document$`, func(peer string) { s.add(step{Do: "reload", Peer: peer}) })
	sc.Step(who+` writes the saved form and opens it$`, func(peer string) { s.add(step{Do: "save", Peer: peer}) })
	sc.Step(who+` opens the saved form `+hexPattern+`$`, func(peer, text string) error {
		data, err := unhex(text)
		s.add(step{Do: "open_saved", Peer: peer, Hex: data})
		return err
	})
	sc.Step(who+` collects(?: all but "(\w+)")?$`, func(peer, label string) { s.add(step{Do: "collect", Peer: peer, Snapshot: label}) })
	sc.Step(who+` (still|no longer) holds `+quoted+`$`, func(peer, how, text string) {
		s.add(step{Do: "holds", Peer: peer, Value: &text, Same: new(how == "still")})
	})
	sc.Step(who+` becomes client (\d+)$`, func(peer string, id int64) { s.add(step{Do: "set_client", Peer: peer, Client: new(uint64(id))}) })
	sc.Step(who+` receives only "(\w+)"$`, func(peer, label string) { s.add(step{Do: "deliver", Peer: peer, Update: label}) })
	sc.Step(who+` takes the snapshot "(\w+)"$`, func(peer, label string) { s.add(step{Do: "snapshot", Peer: peer, As: label}) })
	sc.Step(who+` forks at "(\w+)"$`, func(peer, label string) { s.add(step{Do: "fork", Peer: peer, Snapshot: label}) })
	sc.Step(who+` restores "(\w+)"$`, func(peer, label string) { s.add(step{Do: "restore", Peer: peer, Snapshot: label}) })
	sc.Step(who+` has (the same snapshot hash as|another snapshot hash than) "(\w+)"$`, func(peer, how, label string) {
		s.add(step{Do: "compare", Peer: peer, Snapshot: label, Same: new(strings.Contains(how, "same"))})
	})
	sc.Step(who+` sets (\S+) to `+quoted+` through the handle "(\w+)"$`, func(peer, name, value, label string) {
		s.add(step{Do: "set_held", Peer: peer, Node: label, Name: name, Value: &value})
	})
	sc.Step(who+` keeps a handle "(\w+)" to `+nodePattern+`$`, func(peer, label, node string) error {
		s.join(peer)
		path, err := s.path(s.profiles()[0], peer, node)
		s.add(step{Do: "hold", Peer: peer, Path: path, As: label})
		return err
	})
	sc.Step(who+` receives the update:$`, func(peer string, rows *messages.PickleTable) error {
		update, err := encodeUpdate(rows)
		s.add(step{Do: "apply", Peer: peer, Hex: update})
		return err
	})
	sc.Step(who+` receives the bytes ?`+hexPattern+`$`, func(peer, text string) error {
		data, err := unhex(text)
		s.add(step{Do: "apply", Peer: peer, Hex: data})
		return err
	})
	sc.Step(`^the snapshot "(\w+)" is decoded from ?`+hexPattern+`$`, func(label, text string) error {
		data, err := unhex(text)
		s.add(step{Do: "snapshot", Hex: data, As: label})
		return err
	})
}

// amend changes the steps of the latest action. No operation can join it after that, since that builds them anew.
func (s *story) amend(change func(*harness.Step) error) error {
	s.edits = nil
	for i := s.latest; i < len(s.script.Steps); i++ {
		st := &s.script.Steps[i]
		s.shapes(i)
		if err := change(st); err != nil {
			return err
		}
		if st.Error != "" && (st.Bytes != nil || st.MaxBytes != 0 || !reflect.ValueOf(st.Expect).IsZero()) {
			return errors.New("an action that fails has no update or fork to check")
		}
	}
	return nil
}

// outcomeSteps say something about the latest action.
func (s *story) outcomeSteps(sc group) {
	type step = harness.Step
	sc.Step(`^that fails with (\w+)$`, func(code string) error {
		return s.amend(func(st *step) error { return set(&st.Error, errcode.Code(code)) })
	})
	sc.Step(`^that update is called "(\w+)"$`, func(label string) error {
		return s.amend(func(st *step) error { return set(&st.As, label) })
	})
	sc.Step(`^that makes no update$`, func() error {
		return s.amend(func(st *step) error { return set(&st.Bytes, harness.Hex{}) })
	})
	sc.Step(`^that update has at most (\d+) bytes$`, func(n int) error {
		return s.amend(func(st *step) error { return set(&st.MaxBytes, n) })
	})
	sc.Step(`^that update is:$`, func(rows *messages.PickleTable) error {
		return s.amend(func(st *step) error { return setFrom(&st.Bytes, encodeUpdate, rows) })
	})
}

func (s *story) importSteps(sc group) {
	file := func() *harness.Import {
		s.shapes(theEnd)
		return s.file
	}
	sc.Step(`^importing it fails with (\w+)$`, func(code string) error { return set(&file().Error, errcode.Code(code)) })
	sc.Step(`^importing it fails with (\w+) on line (\d+)$`, func(code string, line int) error {
		return cmp.Or(set(&file().Error, errcode.Code(code)), set(&s.file.Line, line))
	})
	sc.Step(`^its genesis is:$`, func(rows *messages.PickleTable) error { return setFrom(&file().Genesis, encodeUpdate, rows) })
	sc.Step(`^its genesis is the bytes:$`, func(text *messages.PickleDocString) error { return setFrom(&file().Genesis, unhex, text.Content) })
}

func (s *story) gapSteps(sc group) {
	sc.Step(`^that is a known gap of the plain profile: (.+)$`, func(reason string) error {
		s.shapes(theEnd)
		return cmp.Or(s.runsIn("plain"), set(&s.script.KnownGap, &harness.KnownGap{Reason: reason}))
	})
	sc.Step(`^the linked profile gives `+quoted+`$`, func(xml string) error {
		if s.script.KnownGap == nil {
			return errNeeds(`"that is a known gap"`)
		}
		s.shapes(theEnd)
		return set(&s.script.KnownGap.IdealCanonical, xml)
	})
}

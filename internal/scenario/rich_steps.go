package scenario

import (
	"encoding/json"
	"errors"
	"slices"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/harness"
)

// Rae and Sam are clients 1 and 2.
var writers = map[string]uint64{"Rae": 1, "Sam": 2, "each writer": 0}

// A manuscript builds a rich vector.
type manuscript struct {
	harness.Rich
	world *World
	path  []int // of the text that steps are about
}

// add appends a step, after decoding its marks if they are not empty.
func (m *manuscript) add(writer, marks string, s harness.RichStep) (err error) {
	s.Client = writers[writer]
	if marks != "" {
		err = json.Unmarshal([]byte(marks), &s.Marks)
	}
	m.world.shapes(len(m.Steps))
	m.Steps = append(m.Steps, s)
	return err
}

func (m *manuscript) addHex(writer, hex string, s harness.RichStep) (err error) {
	s.Hex, err = unhex(hex)
	return errors.Join(err, m.add(writer, "", s))
}

// last returns the latest step, for the current one to change.
func (m *manuscript) last() *harness.RichStep {
	m.world.shapes(len(m.Steps) - 1)
	return &m.Steps[len(m.Steps)-1]
}

func (m *manuscript) begin(seed, root string) error {
	if m.world.Begun() {
		return errBegun
	}
	m.Seed, m.Root = seed, root
	return errors.Join(m.world.runsIn("linked"), m.world.begin(&m.Rich))
}

func richSteps(sc group, w *World) {
	m := &manuscript{world: w, path: []int{0}}
	sc = sc.titled("Beginning")
	sc.Step(`^a manuscript `+quoted+`$`, func(xml string) error { return m.begin(xml, "") })
	sc.Step(`^an empty manuscript(?: in the root (\w+))?$`, func(root string) error { return m.begin("", root) })
	sc = sc.titled("Rich text").after(`"a manuscript" or "an empty manuscript"`, func() bool { return w.body == &m.Rich })
	sc.Step(`^its text is at (\[.*\])$`, func(path string) error {
		m.path = nil
		return json.Unmarshal([]byte(path), &m.path)
	})
	m.editSteps(sc)
	m.readSteps(sc)
	m.outcomeSteps(sc.titled("The outcome of a writer's step").after("a step of a writer", func() bool { return len(m.Steps) > 0 }))
}

const (
	writerPattern = `^(Rae|Sam|each writer) `
	withMarks     = `(?: with ` + quoted + `)?$`
)

func (m *manuscript) editSteps(sc group) {
	type step = harness.RichStep
	sc.Step(writerPattern+`types `+quoted+` at (\d+)`+withMarks, func(who, text string, at int, marks string) error {
		return m.add(who, marks, step{Do: "insert", Path: m.path, Offset: at, Text: text})
	})
	sc.Step(writerPattern+`embeds `+quoted+` at (\d+)`+withMarks, func(who, value string, at int, marks string) error {
		return m.add(who, marks, step{Do: "embed", Path: m.path, Offset: at, Value: []byte(value)})
	})
	sc.Step(writerPattern+`(format|delete)s from (\d+) to (\d+)`+withMarks, func(who, do string, from, to int, marks string) error {
		if do == "delete" && marks != "" {
			return errors.New("a deletion takes no marks")
		}
		return m.add(who, marks, step{Do: do, Path: m.path, Offset: from, Len: to - from})
	})
	sc.Step(writerPattern+`stores `+quoted+` as (\w+)$`, func(who, value, name string) error {
		return m.add(who, "", step{Do: "set", Path: []int{}, Name: name, Value: []byte(value)})
	})
	sc.Step(writerPattern+`runs `+quoted+`$`, func(who, op string) error {
		return m.add(who, "", step{Do: "edit", Ops: []byte("[" + op + "]")})
	})
	sc.Step(writerPattern+`(undo|redo)es$`, func(who, do string) error { return m.add(who, "", step{Do: do}) })
	sc.Step(`^the writers sync$`, func() error { return m.add("", "", step{Do: "sync"}) })
	sc.Step(writerPattern+`is sent (v1|v2) `+hexPattern+`$`, func(who, format, hex string) error {
		return m.addHex(who, hex, step{Do: map[string]string{"v1": "apply", "v2": "apply_v2"}[format]})
	})
	sc.Step(writerPattern+`saves in (v1|v2)$`, func(who, format string) error {
		return m.add(who, "", step{Do: map[string]string{"v1": "state", "v2": "state_v2"}[format]})
	})
}

func (m *manuscript) outcomeSteps(sc group) {
	writes := func(hex string) error {
		s := m.last()
		if !slices.Contains([]string{"insert", "embed", "format", "delete", "set", "edit", "undo", "redo", "state", "state_v2"}, s.Do) {
			return errNeeds("an edit or a save")
		}
		return setFrom(&s.Bytes, unhex, hex)
	}
	sc.Step(`^that writes the bytes `+hexPattern+`$`, writes)
	sc.Step(`^that writes no bytes$`, func() error { return writes("") })
	sc.Step(`^that ends in the error (\w+)$`, func(code string) error { return set(&m.last().Error, errcode.Code(code)) })
}

func (m *manuscript) readSteps(sc group) {
	type step = harness.RichStep
	sc.Step(writerPattern+`reads the runs `+quoted+`$`, func(who, runs string) error {
		return m.add(who, "", step{Do: "runs", Path: m.path, Value: []byte(runs)})
	})
	sc.Step(writerPattern+`reads (\w+) as `+quoted+`$`, func(who, name, value string) error {
		return m.add(who, "", step{Do: "value", Path: []int{}, Name: name, Value: []byte(value)})
	})
	sc.Step(writerPattern+`has the canonical form `+quoted+`$`, func(who, xml string) error {
		return m.add(who, "", step{Do: "expect", Expect: harness.Expect{Canonical: &xml}})
	})
	sc.Step(writerPattern+`finds `+quoted+` in the export$`, func(who, xml string) error {
		return m.add(who, "", step{Do: "expect", Expect: harness.Expect{ExportContains: []string{xml}}})
	})
	sc.Step(writerPattern+`encodes (\d+) in (\[.*\]), held (left|right), as `+hexPattern+`$`, func(who string, at int, path, side, hex string) error {
		s := step{Do: "position", Offset: at, Left: side == "left"}
		err := json.Unmarshal([]byte(path), &s.Path)
		return errors.Join(err, m.addHex(who, hex, s))
	})
	sc.Step(writerPattern+`locates `+hexPattern+` at (\d+) in (\[.*\])$`, func(who, hex string, at int, path string) error {
		s := step{Do: "locate", Offset: at}
		err := json.Unmarshal([]byte(path), &s.Path)
		return errors.Join(err, m.addHex(who, hex, s))
	})
	sc.Step(writerPattern+`cannot locate `+hexPattern+`$`, func(who, hex string) error { return m.addHex(who, hex, step{Do: "locate"}) })
}

package scenario

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/harness"
)

// expectation returns the expectation that a step's subject stands for.
func (s *story) expectation(profile, subject string) (*harness.Expect, error) {
	switch {
	case profile != "" && subject != "everyone" && clients[subject] == 0:
		return nil, fmt.Errorf("%q cannot be limited to a profile", subject)
	case subject == "the import" && s.file == nil:
		return nil, errNeeds(needFile)
	case subject == "the import":
		return &s.file.Expect, nil
	case subject == "every replica" && s.updates == nil:
		return nil, errNeeds(needUpdate)
	case subject == "every replica":
		return &s.updates.Expect, nil
	case s.script == nil:
		return nil, errNeeds(needScript)
	case subject == "in the end everyone":
		return &s.script.Expect, nil
	case subject == "everyone":
		s.add(harness.Step{Do: "expect", Profile: profile})
	case subject != "the fork":
		s.add(harness.Step{Do: "expect", Profile: profile, Peer: subject})
	case len(s.script.Steps) == 0 || s.script.Steps[s.latest].Do != "fork":
		return nil, errNeeds("a fork")
	}
	return &s.script.Steps[s.latest].Expect, nil
}

const subjectPattern = `(Ana|Ben|Cy|Dee|everyone|in the end everyone|the import|the fork|every replica)`

func (s *story) expectSteps(sc group) {
	define := func(predicate string, set func(e *harness.Expect, arg string) error) {
		sc.Step(`^`+profilePrefix+subjectPattern+` `+predicate+`$`, func(profile, subject, arg string) error {
			e, err := s.expectation(profile, subject)
			if err != nil {
				return err
			}
			return set(e, visible(arg))
		})
	}
	text := func(predicate string, set func(e *harness.Expect, arg string)) {
		define(predicate, func(e *harness.Expect, arg string) error { set(e, arg); return nil })
	}
	text(`(?:sees|shows) `+quoted, func(e *harness.Expect, xml string) { e.Canonical = &xml })
	text(`has the hash (\w+)`, func(e *harness.Expect, hash string) { e.Hash = hash })
	text(`has the snapshot hash (\w+)`, func(e *harness.Expect, hash string) { e.SnapshotHash = hash })
	text(`has (something|nothing) pending`, func(e *harness.Expect, what string) { e.Pending = new(what == "something") })
	text(`exports XML with `+quoted, func(e *harness.Expect, part string) { e.ExportContains = append(e.ExportContains, part) })
	text(`exports XML that reads as `+quoted, func(e *harness.Expect, xml string) { e.ExportReadsAs = &xml })
	text(`fails to read with (\w+)`, func(e *harness.Expect, code string) { e.Error = errcode.Code(code) })
	define(`has the state vector (\{.*\})`, func(e *harness.Expect, v string) error { return json.Unmarshal([]byte(v), &e.StateVector) })
	define(`finds the nodes (\{.*\})`, func(e *harness.Expect, v string) error { return json.Unmarshal([]byte(v), &e.Nodes) })
	define(`finds the duplicate ids (\{.*\})`, func(e *harness.Expect, v string) error { return json.Unmarshal([]byte(v), &e.DuplicateIDs) })
	define(`has the snapshot `+hexPattern, func(e *harness.Expect, text string) (err error) {
		e.Snapshot, err = unhex(text)
		if len(e.Snapshot) == 0 {
			return errors.Join(err, errors.New("the snapshot is empty"))
		}
		return err
	})
}

package scenario

import (
	"errors"
	"fmt"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/harness"
)

// expect changes the expectation that a step's subject stands for.
func (s *story) expect(profile, subject string, change func(*harness.Expect) error) error {
	atEnd := func(e *harness.Expect) error {
		s.shapes(theEnd)
		return change(e)
	}
	switch {
	case profile != "" && subject != "everyone" && clients[subject] == 0:
		return fmt.Errorf("%q cannot be limited to a profile", subject)
	case subject == "the import" && s.file == nil:
		return errNeeds(needFile)
	case subject == "the import":
		return atEnd(&s.file.Expect)
	case subject == "every replica" && s.updates == nil:
		return errNeeds(needUpdate)
	case subject == "every replica":
		return atEnd(&s.updates.Expect)
	case s.script == nil:
		return errNeeds(needScript)
	case subject == "in the end everyone":
		return atEnd(&s.script.Expect)
	case subject == "everyone":
		s.add(harness.Step{Do: "expect", Profile: profile})
	case subject != "the fork":
		s.add(harness.Step{Do: "expect", Profile: profile, Peer: subject})
	case len(s.script.Steps) == 0 || s.script.Steps[s.latest].Do != "fork":
		return errNeeds("a fork")
	default:
		return s.amend(func(st *harness.Step) error { return change(&st.Expect) })
	}
	return errors.Join(s.runsIn(profile), change(&s.script.Steps[s.latest].Expect))
}

const subjectPattern = `(Ana|Ben|Cy|Dee|everyone|in the end everyone|the import|the fork|every replica)`

func (s *story) expectSteps(sc group) {
	type expect = harness.Expect
	define := func(predicate string, change func(e *expect, arg string) error) {
		sc.Step(`^`+profilePrefix+subjectPattern+` `+predicate+`$`, func(profile, subject, arg string) error {
			return s.expect(profile, subject, func(e *expect) error { return change(e, visible(arg)) })
		})
	}
	define(`(?:sees|shows) `+quoted, func(e *expect, xml string) error { return set(&e.Canonical, &xml) })
	define(`has the hash (\w+)`, func(e *expect, hash string) error { return set(&e.Hash, hash) })
	define(`has the full hash (\w+)`, func(e *expect, hash string) error { return set(&e.FullHash, hash) })
	define(`has the JSON (\{.*\})`, func(e *expect, v string) error { return setFrom(&e.JSON, fromJSON, v) })
	define(`has the snapshot hash (\w+)`, func(e *expect, hash string) error { return set(&e.SnapshotHash, hash) })
	define(`has (something|nothing) pending`, func(e *expect, what string) error { return set(&e.Pending, new(what == "something")) })
	define(`exports XML with `+quoted, func(e *expect, part string) error {
		if part == "" {
			return errors.New("every export has the empty text")
		}
		e.ExportContains = append(e.ExportContains, part)
		return nil
	})
	define(`exports XML that reads as `+quoted, func(e *expect, xml string) error { return set(&e.ExportReadsAs, &xml) })
	define(`fails to read with (\w+)`, func(e *expect, code string) error { return set(&e.Error, errcode.Code(code)) })
	define(`has the state vector (\{.*\})`, func(e *expect, v string) error { return setFrom(&e.StateVector, fromJSON, v) })
	define(`finds the nodes (\{.*\})`, func(e *expect, v string) error { return setFrom(&e.Nodes, fromJSON, v) })
	define(`finds the duplicate ids (\{.*\})`, func(e *expect, v string) error { return setFrom(&e.DuplicateIDs, fromJSON, v) })
	define(`has the snapshot `+hexPattern, func(e *expect, text string) error {
		err := setFrom(&e.Snapshot, unhex, text)
		if err == nil && len(e.Snapshot) == 0 {
			return errors.New("the snapshot is empty")
		}
		return err
	})
}

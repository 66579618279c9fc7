package scenario

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	messages "github.com/cucumber/messages/go/v34"
	"github.com/go-json-experiment/json"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/harness"
	"github.com/xtxp/xtxp/session"
)

// testKeys gives the byte that each key's seed repeats, and the public key that Node derives from it.
var testKeys = map[string]struct {
	seed   byte
	public string
}{
	"Olga":  {1, "8a88e3dd7409f195fd52db2d3cba5d72ca6709bf1d94121bf3748801b40f6f5c"},
	"Pat":   {2, "8139770ea87d175f56a35466c34c7ecccb8d8a91b4ee37a25df60f5b8fc9b394"},
	"Quinn": {3, "ed4928c628d1c2c6eae90338905995612959273a5c63f93636c14614ac8737d1"},
	"Rita":  {4, "ca93ac1705187071d67b83c7ff0efe8108e8ec4530575d7726879333dbdabe7c"},
}

// Parts of step patterns. A connection is named after its key, as in pat1.
const (
	keyPattern        = `(Olga|Pat|Quinn|Rita|anyone)`
	connectionPattern = `([a-z]+\d)`
	sessionPattern    = `([^\s,:]+)`
	sourcePattern     = `(?P<source>[^\s,:]+)`
	targetPattern     = `(?P<target>[^\s,:]+)`
	pathPattern       = `(\[[\d, ]*\])`
)

// A sessionStory builds a session vector.
type sessionStory struct {
	*World
	vector  *harness.Session
	request int // the index of the latest step that has an outcome, or -1
}

type sessionStep = harness.SessionStep

func sessionSteps(sc group, w *World) {
	s := &sessionStory{World: w, request: -1, vector: &harness.Session{Keys: map[string]harness.KeyPair{}}}
	s.hostSteps(sc.titled("Beginning"))
	sc = sc.after(`"KEY hosts"`, func() bool { return len(s.vector.Documents) > 0 })
	s.requestSteps(sc.titled("Sessions: requests of keys"))
	s.connectionSteps(sc.titled("Sessions: connections"))
	s.outcomeSteps(sc.titled("Sessions: the outcome of a request").after("a request", func() bool { return s.request >= 0 }))
	s.querySteps(sc.titled("Sessions: reading"))
}

// key enters a key into the vector, and returns its name there.
func (s *sessionStory) key(name string) string {
	if key, ok := testKeys[name]; ok {
		public, _ := unhex(key.public)
		s.vector.Keys[name] = harness.KeyPair{Seed: bytes.Repeat([]byte{key.seed}, 32), Public: public}
	}
	return strings.Replace(name, "anyone", "*", 1)
}

func (s *sessionStory) check(step sessionStep) {
	s.shapes(len(s.vector.Steps))
	s.vector.Steps = append(s.vector.Steps, step)
}

func (s *sessionStory) latest() *sessionStep { return &s.vector.Steps[s.request] }

// outcome returns the latest request, for the current step to say how it ends.
func (s *sessionStory) outcome() *sessionStep {
	s.shapes(s.request)
	return s.latest()
}

func (s *sessionStory) ask(step sessionStep) {
	s.request = len(s.vector.Steps)
	s.check(step)
}

func (s *sessionStory) hostSteps(sc group) {
	sc.Step(`^`+keyPattern+` hosts `+quoted+`(?: at (\S+))?$`, func(owner, xml, at string) error {
		if at == "" {
			at = "a.example/d.svg"
		}
		address, err := session.ParseAddress(at)
		if slices.ContainsFunc(s.vector.Documents, func(d harness.HostedDocument) bool { return d.Address.With(address.Name) == address }) {
			return fmt.Errorf("%s is hosted already", at)
		}
		s.vector.Profile = s.profile()
		s.vector.Documents = append(s.vector.Documents, harness.HostedDocument{Address: address, Owner: s.key(owner), Seed: xml})
		return errors.Join(err, s.begin(s.vector))
	})
}

func (s *sessionStory) requestSteps(sc group) {
	const who = `^` + keyPattern
	first := func() *harness.HostedDocument { return &s.vector.Documents[0] }
	sc.Step(`^at most (\d+) bytes may wait for a key, and (\d+) in all$`, func(perKey, all int) error {
		return cmp.Or(set(&first().WaitingPerKey, perKey), set(&first().Waiting, all))
	})
	sc.Step(`^at most (\d+) bytes are stored for a guest, and (\d+) for all guests$`, func(each, all int) error {
		return cmp.Or(set(&first().StoredPerGuest, each), set(&first().StoredForGuests, all))
	})
	sc.Step(`^there may be (\d+) forks?$`, func(n int) error { return set(&first().Forks, n) })
	sc.Step(`^guests may have (\d+) active trusts?$`, func(n int) error { return set(&first().GuestLinks, n) })
	sc.Step(who+` grants `+keyPattern+` (none|read|write) on `+sessionPattern+`$`, func(by, to, level, name string) {
		s.ask(sessionStep{Do: "grant", By: s.key(by), Key: s.key(to), Level: level, Session: name})
	})
	sc.Step(who+` forks `+sessionPattern+` as (\S+)(?: at "(\w+)")?(?: at the bytes `+hexPattern+`)?(?: expecting genesis (\w+))?$`,
		func(by, parent, name, snapshot, encoded, genesis string) (err error) {
			if snapshot != "" && encoded != "" {
				return errors.New("a fork is at a label or at bytes, not both")
			}
			s.ask(sessionStep{Do: "fork", By: s.key(by), Session: parent, As: name, Snapshot: snapshot, Genesis: genesis})
			if encoded != "" {
				s.latest().Hex, err = unhex(encoded)
			}
			return err
		})
	sc.Step(who+` merges `+sourcePattern+` into `+targetPattern+`$`, func(by, source, target string) {
		s.ask(sessionStep{Do: "merge", By: s.key(by), Source: source, Session: target})
	})
	sc.Step(who+` merges version (\d+) of `+sourcePattern+` into `+targetPattern+`$`, func(by string, version int64, source, target string) error {
		s.ask(sessionStep{Do: "merge", By: s.key(by), Source: source, Session: target})
		return set(&s.latest().Version, uint64(version))
	})
	sc.Step(who+` discards `+sessionPattern+`$`, func(by, name string) { s.ask(sessionStep{Do: "discard", By: s.key(by), Session: name}) })
	sc.Step(who+` discards the fork `+sessionPattern+`$`, func(by, name string) {
		s.ask(sessionStep{Do: "discard_fork", By: s.key(by), Session: name})
	})
	sc.Step(who+` collects `+sessionPattern+`$`, func(by, name string) { s.ask(sessionStep{Do: "collect", By: s.key(by), Session: name}) })
	sc.Step(who+` (make|drop|restore)s the version (\S+) of `+sessionPattern+`$`, func(by, verb, version, name string) {
		s.ask(sessionStep{Do: verb + "_version", By: s.key(by), Session: name, Name: version})
	})
	sc.Step(who+` makes the trust of `+targetPattern+` in `+sourcePattern+` (active|paused|released)$`, func(by, target, source, state string) {
		s.ask(sessionStep{Do: "trust", By: s.key(by), Source: source, Session: target, State: state})
	})
	sc.Step(`^`+targetPattern+` imports from `+sourcePattern+`(?: with the bindings (omitted|readdressed))?$`, func(target, source, bindings string) {
		s.ask(sessionStep{Do: "import", Session: target, Source: source, Bindings: bindings})
	})
	sc.Step(`^this (answer|binding|grant|trust|token) is shown to `+sessionPattern+`:$`, s.present)
}

func (s *sessionStory) present(kind, at string, rows *messages.PickleTable) error {
	fields := map[string]any{"kind": kind}
	for _, row := range rows.Rows {
		if len(row.Cells) != 2 {
			return errors.New("a statement's table has two columns: a field and its value")
		}
		name, value := row.Cells[0].Value, row.Cells[1].Value
		if fields[name] != nil {
			return fmt.Errorf("the statement has %s twice", name)
		}
		switch name {
		case "signer", "to":
			fields[name] = s.key(value)
		default:
			fields[name] = value
		}
	}
	text, err := json.Marshal(fields)
	if err != nil {
		return err
	}
	s.ask(sessionStep{Do: "present", Session: at})
	return json.Unmarshal(text, &s.latest().Statement, json.StringifyNumbers(true), json.RejectUnknownMembers(true))
}

func (s *sessionStory) connectionSteps(sc group) {
	const who = `^` + connectionPattern
	sc.Step(`^`+keyPattern+` opens `+sessionPattern+` as `+connectionPattern+`, client (\d+)(?:, with a (read|write) token)?(?:, and may (recover))?$`,
		func(by, parent, name string, client int64, token, recovers string) {
			s.ask(sessionStep{Do: "connect", By: s.key(by), Session: parent, As: name, Client: uint64(client), Token: token, Recover: recovers != ""})
		})
	const keep = `(?:, and keeps it as "(\w+)")?$`
	edit := func(name, label, format string, args ...any) {
		s.ask(sessionStep{Do: "edit", Connection: name, As: label, Ops: harness.Ops("[{" + fmt.Sprintf(format, args...) + "}]")})
	}
	sc.Step(who+` sets (\w+) to (\w+) on `+pathPattern+keep, func(name, attr, value, path, label string) {
		edit(name, label, `"op": "set_attr", "path": %s, "name": %q, "value": %q`, path, attr, value)
	})
	sc.Step(who+` inserts `+quoted+` into `+pathPattern+` at (\d+)`+keep, func(name, xml, parent string, index int, label string) {
		edit(name, label, `"op": "insert", "parent": %s, "index": %d, "xml": %q`, parent, index, xml)
	})
	sc.Step(who+` removes `+pathPattern+keep, func(name, path, label string) { edit(name, label, `"op": "remove", "path": %s`, path) })
	sc.Step(who+` clears (\w+) on `+pathPattern+keep, func(name, attr, path, label string) {
		edit(name, label, `"op": "remove_attr", "path": %s, "name": %q`, path, attr)
	})
	sc.Step(who+` moves `+pathPattern+` into `+pathPattern+` at (\d+)`+keep, func(name, path, parent string, index int, label string) {
		edit(name, label, `"op": "move", "path": %s, "new_parent": %s, "index": %d`, path, parent, index)
	})
	sc.Step(who+` types (\w+) at (\d+) in `+pathPattern+keep, func(name, text string, offset int, path, label string) {
		edit(name, label, `"op": "insert_text", "path": %s, "offset": %d, "text": %q`, path, offset, text)
	})
	sc.Step(who+` runs the operations `+quoted+keep, func(name, text, label string) {
		s.ask(sessionStep{Do: "edit", Connection: name, As: label, Ops: harness.Ops(text)})
	})
	sc.Step(who+` sends (?:"(\w+)"|its whole state)$`, func(name, label string) { s.ask(sessionStep{Do: "send", Connection: name, Update: label}) })
	sc.Step(who+` sends:$`, func(name string, rows *messages.PickleTable) error {
		update, err := encodeUpdate(rows)
		s.ask(sessionStep{Do: "send", Connection: name, Hex: update})
		return err
	})
	sc.Step(who+` sends the bytes `+hexPattern+`$`, func(name, text string) error {
		update, err := unhex(text)
		s.ask(sessionStep{Do: "send", Connection: name, Hex: update})
		return err
	})
	sc.Step(who+` closes$`, func(name string) { s.check(sessionStep{Do: "close", Connection: name}) })
	sc.Step(who+` catches up(?: with `+sessionPattern+`)?$`, func(name, source string) { s.check(sessionStep{Do: "sync", Connection: name, Source: source}) })
}

func (s *sessionStory) outcomeSteps(sc group) {
	sc.Step(`^the request is accepted$`, func() error {
		step := s.outcome()
		if step.Do == "edit" && step.As != "" {
			return errors.New("the edit is kept, not sent")
		}
		return set(&step.Status, "accepted")
	})
	sc.Step(`^the request is (held|refused|rejected) with (\w+)(?:, blaming session `+sessionPattern+`)?(?:, blaming key `+keyPattern+`)?$`,
		func(status, code, cause, key string) error {
			step := s.outcome()
			step.Error, step.Cause, step.CauseKey = errcode.Code(code), cause, s.key(key)
			return set(&step.Status, status)
		})
	sc.Step(`^the request admits (?:no other session|(.+))$`, func(names string) error {
		return set(&s.outcome().Admits, append([]string{}, strings.Fields(strings.ReplaceAll(names, ", then", ""))...))
	})
	sc.Step(`^the request reports the duplicate ids `+quoted+`$`, func(text string) error {
		return setFrom(&s.outcome().Duplicates, fromJSON, text)
	})
}

func (s *sessionStory) querySteps(sc group) {
	sc.Step(`^session `+sessionPattern+` holds `+quoted+`$`, func(name, xml string) {
		s.check(sessionStep{Do: "expect", Session: name, Expect: harness.Expect{Canonical: &xml}})
	})
	const reading = `^what ` + keyPattern + ` reads of (?:the version (\S+) of )?` + sessionPattern
	sc.Step(reading+` holds `+quoted+`$`, func(by, version, name, xml string) {
		s.check(sessionStep{Do: "read", By: s.key(by), Session: name, Name: version, Expect: harness.Expect{Canonical: &xml}})
	})
	sc.Step(reading+` (has|lacks|fails with) (\w+)$`, func(by, version, name, verb, word string) {
		step := sessionStep{Do: "read", By: s.key(by), Session: name, Name: version}
		switch verb {
		case "has":
			step.Has = word
		case "lacks":
			step.Lacks = word
		default:
			step.Error = errcode.Code(word)
		}
		s.check(step)
	})
	sc.Step(`^session `+sessionPattern+` flags the ids `+quoted+`$`, func(name, text string) error {
		step := sessionStep{Do: "expect", Session: name}
		err := json.Unmarshal([]byte(text), &step.Expect.DuplicateIDs)
		s.check(step)
		return err
	})
	sc.Step(`^the preview of `+sourcePattern+` over `+targetPattern+` holds `+quoted+`$`, func(source, target, xml string) {
		s.check(sessionStep{Do: "preview", Source: source, Session: target, Expect: harness.Expect{Canonical: &xml}})
	})
	sc.Step(`^session `+sessionPattern+` stands (accepted|held|refused)(?: with (\w+))?$`, func(name, status, code string) {
		s.check(sessionStep{Do: "status", Session: name, Status: status, Error: errcode.Code(code)})
	})
	sc.Step(`^there is no session `+sessionPattern+`$`, func(name string) {
		s.check(sessionStep{Do: "status", Session: name, Error: errcode.NoSession})
	})
	sc.Step(`^`+keyPattern+` has (no|read|write) access to `+sessionPattern+`$`, func(key, level, name string) {
		s.check(sessionStep{Do: "level", Key: s.key(key), Session: name, Level: strings.Replace(level, "no", "none", 1)})
	})
	sc.Step(`^session `+sessionPattern+` is now at "(\w+)"$`, func(name, label string) { s.check(sessionStep{Do: "snapshot", Session: name, As: label}) })
	sc.Step(`^the ETag of `+sessionPattern+` is (that|not that) of "(\w+)"$`, func(name, same, label string) {
		s.check(sessionStep{Do: "compare", Session: name, Snapshot: label, Same: new(same == "that")})
	})
	const redline = `^the redline of ` + sourcePattern + ` over ` + targetPattern
	sc.Step(redline+` is:$`, func(source, target string, lines *messages.PickleDocString) {
		s.check(sessionStep{Do: "redline", Source: source, Session: target, Redline: strings.Split(lines.Content, "\n")})
	})
	sc.Step(redline+` (?:is empty|fails with (\w+))$`, func(source, target, code string) {
		s.check(sessionStep{Do: "redline", Source: source, Session: target, Error: errcode.Code(code)})
	})
}

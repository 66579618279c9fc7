package scenario

import (
	"strings"
	"testing"

	"github.com/xtxp/xtxp/harness"
)

const (
	removes   = "Ana removes [0]"
	imported  = "the file `<a/>`"
	updated   = "the update with the bytes 0000"
	written   = "a manuscript `<a>x</a>`"
	hosted    = "Olga hosts `<a/>`"
	granted   = "Olga grants Pat read on main"
	connected = "Olga opens main as olga1, client 1"
	gap       = "that is a known gap of the plain profile: why"
	accepted  = "the request is accepted"
	repeated  = "an earlier step has"
)

// failure compiles and runs a scenario, and returns what a user is told.
func failure(t *testing.T, tags string, steps ...string) string {
	t.Helper()
	text := strings.Replace(string(feature(steps...)), "\n", "\n"+tags+"\n", 1)
	scenarios, err := Compile("f.feature", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	s := scenarios[0]
	if s.Err != nil {
		return s.Err.Error()
	}
	if _, err := s.Vector.Run(harness.Options{Orders: 1}); err != nil {
		return s.Explain(err).Error()
	}
	return "it passes"
}

func TestNoStepIsDroppedOrIgnored(t *testing.T) {
	for _, c := range [][]string{ // what is wanted, the tags, and the steps
		{repeated, "", document, "in the end everyone sees `<x/>`", "in the end everyone sees `<a><b/></a>`"},
		{repeated, "", document, "Ana removes [9]", "that fails with cycle", "that fails with out_of_range"},
		{repeated, "", document, removes, `that update is called "a"`, `that update is called "b"`},
		{repeated, "", document, "Ana undoes", "that update is:\n| 1:0 | in 0:0 | text |", "that makes no update"},
		{repeated, "", document, "Ana is client 5", "Ana is client 6"},
		{repeated, "", document, gap, gap},
		{repeated, "", imported, `the import has the state vector {"0": 9}`, `the import has the state vector {"0": 1}`},
		{repeated, "", imported, "importing it fails with cycle", "importing it fails with no_root on line 1"},
		{repeated, "", updated, "every replica has something pending", "every replica has nothing pending"},
		{repeated, "", updated, "every order refuses an update with cycle", "every order refuses an update with no_root"},
		{repeated, "", written, "Rae undoes", "that writes the bytes 00", "that writes no bytes"},
		{repeated, "", hosted, granted, "the request is rejected with not_owner", accepted},
		{repeated, "", hosted, granted, "the request admits x", "the request admits no other session"},
		{repeated, "", hosted, "there may be 1 fork", "there may be 2 forks"},
		{"has begun already", "", written, written},
		{"is hosted already", "", hosted, hosted},
		{"has signer twice", "", hosted, "this grant is shown to main:\n| signer | Pat |\n| signer | Olga |"},
		{"cannot hold 0", "", hosted, "there may be 0 forks"},
		{"cannot hold 0", "", hosted, "Olga merges version 0 of x into main"},
		{"cannot hold 0", "", document, "everyone keeps at most 0 bytes pending"},
		{"cannot hold 0", "", document, removes, "that update has at most 0 bytes"},
		{"cannot hold 0", "", imported, "importing it fails with no_root on line 0"},
		{"every export", "", imported, "the import exports XML with ``"},
		{"never runs", "@plain", document, "in the linked profile Ana sees `<x/>`"},
		{"never runs", "@linked", document, gap},
		{"never runs", "@plain", written},
		{"carry their own profile", "@plain", updated},
		{"plain profile: peer", "@plain @linked", document, "in the plain profile everyone sees `<x/>`"},
		{"linked profile: peer", "@linked @plain", document, "in the linked profile everyone sees `<x/>`"},
		{`needs "the linked profile gives"`, "@plain", document, gap},
		{"after an edit of Ana", "", document, removes, "that fails with cycle", "in the same edit Ana sets x to `1` on []"},
		{"after an action", "", document, "Ana sees `<x/>`", "that fails with cycle"},
		{"that fails has no", "", document, "Ana removes [9]", "that makes no update", "that fails with out_of_range"},
		{"that fails has no", "", document, `Ana takes the snapshot "s"`, `Ana forks at "s"`, "that fails with cycle", "the fork sees `<x/>`"},
		{"takes no marks", "", written, "Rae deletes from 0 to 1 with `{}`"},
		{"after an edit or a save", "", written, "the writers sync", "that writes no bytes"},
		{"after a request", "", hosted, "Olga has write access to main", "the request is rejected with not_owner"},
		{"kept, not sent", "", hosted, connected, `olga1 sets x to 1 on [], and keeps it as "e"`, accepted},
		{"not both", "", hosted, `Olga forks main as f at "s" at the bytes 0000`},
		{"want held", "", hosted, connected, "olga1 removes [9]", "the request is held with out_of_range"},
		{"want rejected", "", hosted, "anyone opens main as a1, client 1, with a read token", "the request is rejected with not_owner"},
		{"no_session", "", hosted, "session x stands accepted with no_session"},
	} {
		if got := failure(t, c[1], c[2:]...); !strings.Contains(got, c[0]) {
			t.Errorf("%q\ngot %s, want %q", c[1:], got, c[0])
		}
	}
}

func TestAFailureNamesItsSteps(t *testing.T) {
	for want, steps := range map[string][]string{
		"f.feature:5: Ana removes [0]\nf.feature:6: that fails with cycle\nplain profile: it succeeded": {document, removes, "that fails with cycle", "everyone syncs"},

		"f.feature:5: Ana sees `<x/>`\nplain profile: the canonical":  {document, "Ana sees `<x/>`", "Ana removes #b"},
		"f.feature:6: in the end everyone sees `<x/>`\nplain profile": {document, removes, "in the end everyone sees `<x/>`"},
		"f.feature:4: the document `<a>`\nplain profile: seed":        {"the document `<a>`", "in the end everyone sees `<a/>`"},
		"f.feature:5: the import shows `<x/>`\n":                      {imported, "the import shows `<x/>`"},
		"f.feature:6: Rae has the canonical form `<x/>`\nthe":         {written, "Rae undoes", "Rae has the canonical form `<x/>`"},
		"f.feature:6: Pat has write access to main\nplain":            {hosted, granted, "Pat has write access to main"},
		"f.feature:5: Ana dances\nthere is no such step":              {document, "Ana dances"},
	} {
		if got := failure(t, "", steps...); !strings.HasPrefix(got, want) {
			t.Errorf("got %s\nwant %s", got, want)
		}
	}
}

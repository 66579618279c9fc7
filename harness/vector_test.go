package harness_test

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/xtxp/xtxp/harness"
)

func run(vector string) (harness.Report, error) {
	v, err := harness.Read(strings.NewReader(vector))
	if err != nil {
		return harness.Report{}, err
	}
	return v.Run(harness.Options{})
}

func importing(fields string) string {
	return `{"name": "v", "operation": "import", "xml": "<a id='x'><b id='x'/></a>", ` + fields + `}`
}

func script(steps, rest string) string {
	return `{"name": "v", "operation": "script", "seed": "<a><b/></a>", "peers": {"p": 1, "q": 2}, "steps": [` + steps + `]` + rest + `}`
}

func rounds(expect string) string {
	return `{"name": "v", "seed": "<a><b/></a>", "peers": {"p": 1}, "rounds": [{"p": [[{"op": "remove", "path": [0]}]]}, {}], "expect": ` + expect + `}`
}

const (
	remove  = `{"do": "edit", "peer": "p", "ops": [{"op": "remove", "path": [0]}]`
	settled = `, "expect": {"pending": false}`
	svg     = `"01010a00070105786d657368030373766700"`
)

// Each check of the runner must be able to fail, and say why.
func TestBadVectorsFail(t *testing.T) {
	for _, c := range []struct{ vector, want string }{
		{"{\n\"name\": \"v\",\n}", "is not valid JSON"},
		{"\n\n// note", "line 3 is not valid JSON"},
		{`[]`, "JSON array"},
		{`{"operation": "import"}`, `no "name"`},
		{`{"name": "v"}`, `no "operation"`},
		{`{"name": "v", "operation": "dance"}`, `unknown operation "dance"`},
		{importing(`"expct": {}`), `"expct"`},
		{importing(`"expect": {"Canonical": ""}`), `"Canonical"`},
		{importing(`"xml": ""`), "duplicate"},
		{importing(`"expect": {}`), "expects nothing"},
		{importing(`"xml_hex": "", "error": "x"`), "needs one of"},
		{importing(`"profile": "fancy", "error": "x"`), "unknown profile"},
		{importing(`"error": "malformed_xml"`), "it succeeded"},
		{importing(`"genesis": "0g"`), "invalid byte"},
		{importing(`"genesis": "0000"`), "genesis differs"},
		{importing(`"expect": {"canonical": "<a/>"}`), "canonical form differs at byte 2"},
		{importing(`"expect": {"hash": "0"}`), "document hash differs"},
		{importing(`"expect": {"state_vector": {}}`), "state vector is"},
		{importing(`"expect": {"snapshot": "0000"}`), "snapshot differs"},
		{importing(`"expect": {"snapshot_hash": "0"}`), "snapshot hash differs"},
		{importing(`"expect": {"pending": true}`), "pending data"},
		{importing(`"expect": {"nodes": {"0:0": null}}`), "node 0:0 is at []"},
		{importing(`"expect": {"nodes": {"root": []}}`), "not a node ID"},
		{importing(`"expect": {"duplicate_ids": {}}`), "duplicate ids differs"},
		{importing(`"expect": {"export_contains": ["<c"]}`), "export lacks"},
		{importing(`"expect": {"export_reads_as": "<a/>"}`), "imported again"},
		{importing(`"expect": {"error": "unknown_profile"}`), "it succeeded"},
		{`{"name": "v", "operation": "import", "xml": "<", "error": "cycle"}`, "want error cycle"},
		{`{"name": "v", "operation": "import", "xml": "<", "error": "malformed_xml", "line": 2}`, "at line 2"},
		{script(remove+`}`, ""), "expects nothing"},
		{script(`{"do": "dance"}`, settled), `unknown step "dance"`},
		{script(`{"do": "undo"}`, settled), "has the fields"},
		{script(`{"do": "undo", "peer": "p", "from": "q"}`, settled), "has the fields"},
		{script(`{"do": "undo", "peer": "r"}`, settled), `no peer "r"`},
		{script(`{"do": "deliver", "peer": "p", "update": "u"}`, settled), `no update is labelled "u"`},
		{script(remove+`, "bytes": ""}`, ""), "update differs"},
		{script(remove+`, "max_bytes": 1}`, ""), "want at most 1"},
		{script(remove+`, "error": "cycle"}`, ""), "step 1 (p edit): it succeeded"},
		{script(remove+`}, {"do": "expect", "expect": {"canonical": "<a/>"}}`, ""), "peer q"},
		{script(remove+`, "profile": "plain"}`, `, "expect": {"canonical": "<a/>"}`), "linked profile"},
		{rounds(`{}`), "expects nothing"},
		{rounds(`{"canonical": "<a/>", "known_gap": {"reason": "r", "ideal_canonical": "<a/>"}}`), "did not show"},
		{rounds(`{"canonical": "<a/>", "known_gap": {"reason": "r", "ideal_canonical": "<b/>"}}`), "linked profile"},
		{rounds(`{"snapshot": {"changes_after_round": 2}}`), "snapshot hash is"},
		{rounds(`{"snapshot": {"changes_after_round": 3}}`), "no round 3"},
		{rounds(`{"fork": {"at_round": 0, "canonical": "<a/>"}}`), "canonical form differs"},
		{`{"name": "v", "updates": [` + svg + `]}`, "expects nothing"},
		{`{"name": "v", "updates": [` + svg + `], "error": "client_clash"}`, "no update was refused"},
		{`{"name": "v", "updates": ["01"], "error": "client_clash"}`, "want error client_clash"},
		{`{"name": "v", "updates": ["01"], "error": "malformed_update", "expect": {"pending": true}}`, "pending data"},
		{script(`{"do": "end_group", "peer": "p"}`, settled), "no undo step has begun"},
		{`{"name": "v", "updates": ["01"]` + settled + `}`, "order: listed 0"},
		{`{"name": "v", "updates": [` + svg + `], "orders": [[1]]` + settled + `}`, "order 0 must list"},
		{`{"name": "v", "updates": [` + svg + `], "streams": [[0], [0]]` + settled + `}`, `"streams" must list`},
		{`{"name": "v", "updates": [` + svg + `], "outcomes": [{"order": [0]}]}`, "0 updates were refused"},
	} {
		if _, err := run(c.vector); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s\ngot %v, want an error with %q", c.vector, err, c.want)
		}
	}
}

func TestReadTakesWindowsFiles(t *testing.T) {
	text := strings.ReplaceAll(rounds(`{"canonical": "<a/>"}`), ", ", ",\r\n")
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range []string{text, "\uFEFF" + text, utf16} {
		if _, err := run(file); err != nil {
			t.Error(err)
		}
	}
}

type spaces struct{}

func (spaces) Read(p []byte) (int, error) { return copy(p, bytes.Repeat([]byte{' '}, len(p))), nil }

func TestReadStopsAtItsLimit(t *testing.T) {
	if _, err := harness.Read(io.MultiReader(strings.NewReader("{"), spaces{})); err == nil || !strings.Contains(err.Error(), "at most") {
		t.Errorf("got %v, want the limit", err)
	}
}

func TestFindRefusesAFolderWithNoVector(t *testing.T) {
	if files, err := harness.Find(t.TempDir()); err == nil {
		t.Errorf("found %q", files)
	}
}

func TestOtherProfileIsSkipped(t *testing.T) {
	v, err := harness.Read(strings.NewReader(importing(`"profile": "plain", "error": "cycle"`)))
	if err != nil {
		t.Fatal(err)
	}
	if r, err := v.Run(harness.Options{Profile: "linked"}); err != nil || !r.Skipped {
		t.Errorf("got %+v, %v; want it skipped", r, err)
	}
}

// FuzzRead checks that a vector which reads also writes and reads back the
// same, and that running it breaks neither the runner nor the engine.
func FuzzRead(f *testing.F) {
	f.Add([]byte(rounds(`{"canonical": "<a/>", "snapshot": {"changes_after_round": 1}, "fork": {"at_round": 1, "canonical": "<a/>"}}`)))
	f.Add([]byte(`{"name": "v", "updates": [` + svg + `], "outcomes": [{"order": [0]}]}`))
	files, _ := filepath.Glob("../vectors/*/*.json")
	for i := 0; i < len(files); i += 4 {
		if data, err := os.ReadFile(files[i]); err == nil && len(data) < 2000 {
			f.Add(data)
		}
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		v, err := harness.Read(bytes.NewReader(data))
		if err != nil {
			return
		}
		written, err := v.Bytes()
		if err != nil {
			t.Fatal(err)
		}
		back, err := harness.Read(bytes.NewReader(written))
		if err != nil {
			t.Fatalf("%v in %s", err, written)
		}
		if again, err := back.Bytes(); err != nil || !bytes.Equal(again, written) {
			t.Fatalf("wrote %s, then %s, %v", written, again, err)
		}
		_, err = v.Run(harness.Options{Orders: 3})
		// Updates that no replica could have made need not converge, but they must leave a tree.
		if broken, ok := errors.AsType[*harness.Violation](err); ok && (broken.Invariant == harness.NoPanic || broken.Invariant == harness.IsTree) {
			t.Fatal(err)
		}
	})
}

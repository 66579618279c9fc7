// Package expattest lets tests ask an independent XML reader, the expat-based
// xmlcheck.py of the public test data, what a document contains.
package expattest

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/xtxp/xtxp/internal/test/sharedtest"
)

// A Result is expat's reading of one input.
type Result struct {
	Err       string // why it was refused, or ""
	Canonical string // what "xmlcheck.py canon" prints
	// Events is what "xmlcheck.py same" compares: the kind, namespace, local
	// name and value of each node, with sorted attributes after each "start".
	Events [][4]string
}

const script = `
import base64, json, sys
sys.path.insert(0, sys.argv[1])
import xmlcheck
def read(data):
    try:
        events = xmlcheck.parse(base64.b64decode(data or ""))
    except (LookupError, ValueError, xmlcheck.expat.ExpatError) as error:
        return {"Err": repr(error)}
    return {"Canonical": xmlcheck.canon(events), "Events": [(e.kind, *e.name, e.value) for e in events]}
print(json.dumps([read(data) for data in json.load(sys.stdin)]))
`

// Read gives all inputs to one Python process. Without python3 or the public
// data the test is skipped, or fails when CI is "true".
func Read(t testing.TB, inputs ...[]byte) []Result {
	t.Helper()
	tools := sharedtest.Path(t, "tools")
	if _, err := exec.LookPath("python3"); err != nil && os.Getenv("CI") != "true" {
		t.Skipf("expat is reached through Python: %v", err)
	}
	request, err := json.Marshal(inputs)
	if err != nil {
		t.Fatal(err)
	}
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), "python3", "-B", "-c", script, tools)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(request), &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("python3: %v\n%s", err, &stderr)
	}
	var results []Result
	if err := json.Unmarshal(out, &results); err != nil {
		t.Fatal(err)
	}
	return results
}

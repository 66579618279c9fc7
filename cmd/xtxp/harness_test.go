package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func wantAll(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("the output lacks %q:\n%s", part, got)
		}
	}
}

func TestReplayReportsEachVector(t *testing.T) {
	const gap = "../../vectors/moves/two-groups-are-moved-into-each-other.json"
	const wrong = `{"name": "v", "operation": "import", "xml": "<a/>", "expect": {"canonical": "<b/>"}}`
	out, _, status := cli(t, wrong, "replay", gap, "-")
	wantAll(t, out, "gap   "+gap, "FAIL  standard input", " got: <a/>", "want: <b/>", "1 passed (1 with a known gap), 1 failed")
	if status != exitFailed {
		t.Errorf("exit status %d, want %d", status, exitFailed)
	}
	out, _, _ = cli(t, "", "replay", "--profile", "linked", gap, "../../vectors/genesis")
	wantAll(t, out, "ok    "+gap, "skip  ", "(0 with a known gap), 0 failed")
}

func TestFuzzWritesVectorsThatReplay(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "found")
	out, _, _ := cli(t, "", "fuzz", "--seed", "3", "--count", "2", "--orders", "10", "--out", dir)
	wantAll(t, out, "no failure in 2 histories from seed 3: 20 orders")
	out, _, _ = cli(t, "", "replay", "--orders", "2", dir)
	wantAll(t, out, "linked-3.json", "plain-4.json", "2 passed")
}

func TestFuzzDoesNotClaimSuccessWhenItCannotWrite(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(file, nil, 0o666); err != nil {
		t.Fatal(err)
	}
	if out, _, status := cli(t, "", "fuzz", "--count", "1", "--out", file); status != exitFailed || out != "" {
		t.Errorf("exit status %d with output %q", status, out)
	}
}

func TestDemoConverges(t *testing.T) {
	merged := filepath.Join(t.TempDir(), "merged.svg")
	out, _, _ := cli(t, "", "demo", "--orders", "30", "--out", merged)
	wantAll(t, out, "Converged: all 30 replicas", `<circle id="sun"> is in <g id="sea">, with fill="gold"`)
	file, err := os.ReadFile(merged)
	if err != nil {
		t.Fatal(err)
	}
	wantAll(t, string(file), "Harbour by Ana and Ben", "<!--Ana was here--><!--Ben was here-->")

	out, _, _ = cli(t, "<empty/>", "demo", "--orders", "30", "-")
	wantAll(t, out, "too few groups", "Converged")
}

func TestHarnessCommandsRefuseWrongUsage(t *testing.T) {
	for _, args := range [][]string{
		{"replay"},
		{"replay", "--profile", "fancy", "x"},
		{"replay", "--orders", "0", "x"},
		{"fuzz", "--count", "0"},
		{"demo", "--orders", "-1"},
	} {
		if _, _, status := cli(t, "", args...); status != exitUsage {
			t.Errorf("%q: exit status %d, want %d", args, status, exitUsage)
		}
	}
}

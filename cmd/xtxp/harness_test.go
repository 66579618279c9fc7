package main

import (
	"bufio"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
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

func TestReplayRunsFeatureFiles(t *testing.T) {
	file := tempFile(t, "mine.feature", "Feature: Mine\n"+
		"Scenario: Right\nGiven the file `<a></a>`\nThen the import shows `<a/>`\n"+
		"Scenario: Wrong\nGiven the file `<a></a>`\nThen the import shows `<b/>`\n"+
		"Scenario: Unknown\nGiven a dance\n")
	out, _, status := cli(t, "", "replay", filepath.Dir(file), tempFile(t, "prose.feature", "Dear reader"))
	wantAll(t, out, "ok    "+file+": Right", "FAIL  "+file+": Wrong", file+":7: the import shows `<b/>`", file+":9: a dance", "no such step", "not Gherkin", "1 passed (0 with a known gap), 3 failed")
	if status != exitFailed {
		t.Errorf("exit status %d, want %d", status, exitFailed)
	}
}

// godog runs the go command when it is loaded.
func TestTheCommandDoesNotLoadGodog(t *testing.T) {
	out, err := exec.Command("go", "list", "-deps", ".").Output()
	if err != nil || strings.Contains(string(out), "godog") {
		t.Errorf("got %v, or godog among the packages", err)
	}
}

// TestAsAdaptor is not a test of its own: [implFlag] runs it as a process.
func TestAsAdaptor(t *testing.T) {
	if flag.Arg(0) != "adaptor" {
		t.Skip("it is an adaptor for other tests")
	}
	in := bufio.NewReader(os.Stdin)
	if _, err := in.ReadString('\n'); err != nil {
		t.Fatal(err)
	}
	fmt.Println(flag.Arg(1))
	if flag.Arg(2) != "crash" {
		run(t.Context(), []string{"adaptor"}, in, os.Stdout, os.Stderr)
	}
}

// implFlag names this engine's adaptor, with more fields in its hello.
func implFlag(hello, then string) string {
	return fmt.Sprintf(`--impl='%s' -test.run=^TestAsAdaptor$ adaptor '{"protocol":1,"name":"Mine"%s}' %s`, os.Args[0], hello, then)
}

func TestReplayOnAnAdaptorPrintsATable(t *testing.T) {
	var files []string
	for name, rest := range map[string]string{
		"right":   `["A-2", "A-10"], "expect": {"canonical": "<a/>"}`,
		"export":  `["A-10", "B-1"], "expect": {"export_contains": ["<a"]}`,
		"known":   `["C-1"], "expect": {"canonical": "<b/>"}`,
		"unknown": `["D-1"], "expect": {"canonical": "<b/>"}`,
	} {
		files = append(files, tempFile(t, name+".json", `{"name": "`+name+`", "operation": "import", "xml": "<a/>", "covers": `+rest+`}`))
	}
	impl := implFlag(`,"leaves_out":["export"],"known_differences":{"known":"it is odd"}`, "")
	out, _, status := cli(t, "", append([]string{"replay", impl}, files...)...)
	wantAll(t, out, "Mine, which leaves out export", "(left out: export)", "(known difference: it is odd)",
		"1 passed (0 with a known gap), 1 failed, 0 skipped, 1 known to differ, 1 left out", `
requirement  passed  failed  differ  left out  result
A-2          1       0       0       0         holds
A-10         1       0       0       1         in part
B-1          0       0       0       1         left out
C-1          0       0       1       0         differs
D-1          0       1       0       0         FAILS
`)
	if status != exitFailed {
		t.Errorf("exit status %d, want %d", status, exitFailed)
	}
}

func TestReplayOfTheWholeSuiteWarnsOfAStrayKnownDifference(t *testing.T) {
	dir := filepath.Dir(tempFile(t, "v.json", `{"name": "known", "operation": "import", "xml": "<a/>", "expect": {"canonical": "<b/>"}}`))
	impl := implFlag(`,"known_differences":{"known":"it is odd","stray":"it is gone"}`, "")
	if _, errs, _ := cli(t, "", "replay", impl, dir); errs != "" {
		t.Errorf("a part of the suite gives %q", errs)
	}
	if err := os.WriteFile(filepath.Join(dir, "COVERAGE.md"), nil, 0o666); err != nil {
		t.Fatal(err)
	}
	const want = "warning: known_differences has \"stray\", but no vector has that name\n"
	if _, errs, status := cli(t, "", "replay", impl, dir); errs != want || status != 0 {
		t.Errorf("exit status %d with %q", status, errs)
	}
}

func TestAnAdaptorThatChecksNothingFails(t *testing.T) {
	for want, impl := range map[string]string{
		"giving up after 3 vectors": implFlag("", "crash"),
		"ran none of the vectors":   implFlag(`,"leaves_out":["import"]`, ""),
		"does not start":            "--impl=./absent",
	} {
		_, errs, status := cli(t, "", "replay", impl, "../../vectors/genesis")
		wantAll(t, errs, want)
		if status != exitFailed {
			t.Errorf("%s: exit status %d, want %d", want, status, exitFailed)
		}
	}
}

func TestFuzzHasThreeSearches(t *testing.T) {
	wantAll(t, mustCLI(t, "", "fuzz", "--hostile", "--count", "3"), "no failure in 3 histories")
	wantAll(t, mustCLI(t, "", "fuzz", "--exhaustive", "--nodes", "2", "--edits", "1"), "no failure in all 14 histories")
	wantAll(t, mustCLI(t, "", "fuzz", implFlag("", ""), "--count", "2", "--orders", "2"), "Mine, which leaves out types, saving", "no failure in 2 histories")
}

// FuzzSplitWords checks that words which are quoted come back as they were.
func FuzzSplitWords(f *testing.F) {
	f.Add(`node "C:\my files\main.js"  --say='a "b"' ''`)
	f.Add(`a 'b`)
	f.Fuzz(func(t *testing.T, line string) {
		words, _ := splitWords(line)
		var quoted strings.Builder
		for _, word := range words {
			quoted.WriteString(" '" + strings.ReplaceAll(word, "'", `'"'"'`) + "'")
		}
		if again, closed := splitWords(quoted.String()); !closed || !slices.Equal(again, words) {
			t.Errorf("%q became %q", words, again)
		}
	})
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
		{"replay", "--impl", "", "x"},
		{"replay", "--impl", "'a", "x"},
		{"replay", "--impl", "a", "--timeout", "0s", "x"},
		{"replay", "--timeout", "1s", "x"},
		{"fuzz", "--nodes", "3"},
		{"fuzz", "--exhaustive", "--nodes", "0"},
		{"fuzz", "--exhaustive", "--edits", "6"},
		{"fuzz", "--exhaustive", "--hostile"},
		{"fuzz", "--exhaustive", "x"},
		{"demo", "--orders", "-1"},
	} {
		if _, _, status := cli(t, "", args...); status != exitUsage {
			t.Errorf("%q: exit status %d, want %d", args, status, exitUsage)
		}
	}
}

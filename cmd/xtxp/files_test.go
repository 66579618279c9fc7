package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const drawing = `<?xml version="1.0" encoding="UTF-8"?>
<svg
   xmlns:ink="http://www.inkscape.org/namespaces/inkscape"
   xmlns="http://www.w3.org/2000/svg">
  <rect
     width="5"
     fill="black"
     id="a" />
  <g
     ink:label="Layer"
     id="g">
  </g>
</svg>
`

const drawingRect = "\n  <rect\n     width=\"5\"\n     fill=\"black\"\n     id=\"a\" />"

var movedDrawing = strings.Replace(strings.Replace(drawing, drawingRect, "", 1), `id="g">`, `id="g">`+drawingRect, 1)

func recolour(xml, colour string) string { return strings.Replace(xml, "black", colour, 1) }

func TestPatchOfDiff(t *testing.T) {
	old, want := tempFile(t, "old.svg", drawing), recolour(movedDrawing, "red")
	if got := mustCLI(t, mustCLI(t, want, "diff", old, "-"), "patch", old, "-"); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestFileCommandsWriteNothingOnFailure(t *testing.T) {
	file, broken := tempFile(t, "a.svg", drawing), tempFile(t, "broken.svg", "<svg>")
	for message, args := range map[string][]string{
		"broken.svg: line 1":     {"merge", "-o", file, file, file, broken},
		"standard input: line 1": {"diff", file, "-"},
		"unlocated_node":         {"patch", "-o", file, file, tempFile(t, "p.xml", `<diff><remove sel="*/*[1]"/><remove sel="x"/></diff>`)},
	} {
		stdout, stderr, status := cli(t, "", args...)
		if data, _ := os.ReadFile(file); status != exitFailed || stdout != "" || !strings.Contains(stderr, message) || string(data) != drawing {
			t.Errorf("%s: status %d, output %q, message %q", args[0], status, stdout, stderr)
		}
	}
}

func TestGitMergeDriver(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil && os.Getenv("CI") != "true" {
		t.Skip(err)
	}
	bin, repo := t.TempDir(), t.TempDir()
	if out, err := exec.CommandContext(t.Context(), "go", "build", "-buildvcs=false", "-o", bin, ".").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	try := func(args ...string) (string, error) {
		cmd := exec.CommandContext(t.Context(), "git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...)
		cmd.Dir = repo
		cmd.Env = []string{"PATH=" + bin + string(os.PathListSeparator) + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "HOME=" + bin}
		out, err := cmd.CombinedOutput()
		return string(out), err
	}
	git := func(args ...string) string {
		t.Helper()
		out, err := try(args...)
		if err != nil {
			t.Fatalf("git %s: %v\n%s", args, err, out)
		}
		return out
	}
	commit := func(name, content string) {
		t.Helper()
		if err := os.WriteFile(filepath.Join(repo, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		git("add", name)
		git("commit", "-m", "Edit")
	}
	expect := func(want string) {
		t.Helper()
		if got, _ := os.ReadFile(filepath.Join(repo, "a b.svg")); string(got) != want {
			t.Fatalf("got\n%s\nwant\n%s", got, want)
		}
	}
	git("init", "-b", "main")
	git("config", "merge.xtxp.driver", "xtxp merge --output %A %O %A %B")
	commit(".gitattributes", "*.svg merge=xtxp\n")
	commit("a b.svg", drawing)
	for _, colour := range []string{"red", "blue"} {
		git("switch", "-c", colour, "main")
		commit("a b.svg", recolour(drawing, colour))
	}
	git("switch", "main")
	commit("a b.svg", movedDrawing)

	git("merge", "--no-edit", "red")
	expect(recolour(movedDrawing, "red"))
	if stat := git("diff", "--numstat", "HEAD~"); !strings.HasPrefix(stat, "1\t1\t") {
		t.Errorf("the merge changed more than one line: %s", stat)
	}

	out, err := try("merge", "--no-edit", "blue")
	if err == nil || !strings.Contains(out, `@fill: attribute: ours has "red", theirs has "blue"`) || !strings.HasPrefix(git("status", "--porcelain"), "UU") {
		t.Errorf("git saw no conflict: %v\n%s", err, out)
	}
	expect(recolour(movedDrawing, "red"))
	git("merge", "--abort")

	// Both branches create the file, with CRLF.
	withCRLF := func(colour string) string { return strings.ReplaceAll(recolour(drawing, colour), "\n", "\r\n") }
	for _, colour := range []string{"green", "white"} {
		git("switch", "--orphan", colour)
		commit(".gitattributes", "*.svg merge=xtxp\n")
		commit("a b.svg", withCRLF(colour))
	}
	out, err = try("merge", "--allow-unrelated-histories", "green")
	if err == nil || !strings.Contains(out, `ours has "white", theirs has "green"`) {
		t.Errorf("git saw no conflict: %v\n%s", err, out)
	}
	expect(withCRLF("white"))
}

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

// A repository is a git repository in which "xtxp" is this program.
type repository struct {
	*testing.T
	dir, bin string
}

func (r repository) try(program string, args ...string) (string, error) {
	cmd := exec.CommandContext(r.Context(), program, args...)
	cmd.Dir = r.dir
	cmd.Env = []string{
		"PATH=" + r.bin + string(os.PathListSeparator) + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "HOME=" + r.bin,
		"GIT_CEILING_DIRECTORIES=" + filepath.Dir(r.dir),
		"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com", "GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com",
	}
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func (r repository) setUp(patterns ...string) (string, error) {
	return r.try(filepath.Join(r.bin, "xtxp"), append([]string{"git-setup"}, patterns...)...)
}

func (r repository) git(args ...string) string {
	r.Helper()
	out, err := r.try("git", args...)
	if err != nil {
		r.Fatalf("git %s: %v\n%s", args, err, out)
	}
	return out
}

// commit commits pairs of a name and a content.
func (r repository) commit(files ...string) {
	r.Helper()
	for ; len(files) > 0; files = files[2:] {
		if err := os.WriteFile(filepath.Join(r.dir, files[0]), []byte(files[1]), 0o600); err != nil {
			r.Fatal(err)
		}
	}
	r.git("add", "-A")
	r.git("commit", "--allow-empty", "-m", "Edit")
}

func (r repository) read(name string) string {
	data, _ := os.ReadFile(filepath.Join(r.dir, name))
	return string(data)
}

// branches commits the base, theirs on the branch "other", and ours.
func (r repository) branches(base, ours, theirs []string) {
	r.Helper()
	r.commit(base...)
	r.git("switch", "-c", "other")
	r.commit(theirs...)
	r.git("switch", "main")
	r.commit(ours...)
}

// stops merges a branch, which must conflict with each of some messages.
func (r repository) stops(branch string, messages ...string) {
	r.Helper()
	out, err := r.try("git", "merge", "--no-edit", "--allow-unrelated-histories", branch)
	if err == nil {
		r.Fatalf("git saw no conflict:\n%s", out)
	}
	for _, message := range messages {
		if !strings.Contains(out, message) {
			r.Errorf("no %q in\n%s", message, out)
		}
	}
}

func (r repository) findsMarkers() {
	r.Helper()
	if out, err := r.try("git", "diff", "--check"); err == nil || !strings.Contains(out, "leftover conflict marker") {
		r.Errorf("git diff --check found nothing: %s", out)
	}
}

func TestGit(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil && os.Getenv("CI") != "true" {
		t.Skip(err)
	}
	bin := t.TempDir()
	if out, err := exec.CommandContext(t.Context(), "go", "build", "-buildvcs=false", "-o", bin, ".").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	for name, test := range map[string]func(repository){
		"a move and a colour": gitMergesCleanly, "conflicts": gitNamesConflicts, "no base": gitWithNoBase,
		"criss-cross": gitCrissCross, "UTF-16": gitInUTF16, "marker size": gitMarkerSize,
	} {
		for _, setUp := range []string{"by hand", "by command"} {
			if name == "marker size" && setUp == "by hand" {
				continue
			}
			t.Run(name+"/"+setUp, func(t *testing.T) {
				r := repository{t, t.TempDir(), bin}
				r.git("init", "-b", "main")
				if setUp == "by hand" {
					r.git("config", "merge.xtxp.driver", "xtxp merge --output %A %O %A %B")
					r.commit(".gitattributes", "*.svg merge=xtxp\n")
				} else if out, err := r.setUp(); err != nil {
					t.Fatalf("%v\n%s", err, out)
				}
				test(r)
			})
		}
	}
	t.Run("set-up", func(t *testing.T) { gitSetUp(repository{t, t.TempDir(), bin}) })
}

func gitMergesCleanly(r repository) {
	const name = "a b.svg"
	r.branches([]string{name, drawing}, []string{name, movedDrawing}, []string{name, recolour(drawing, "red")})
	r.git("merge", "--no-edit", "other")
	if got := r.read(name); got != recolour(movedDrawing, "red") {
		r.Errorf("got\n%s", got)
	}
}

func gitNamesConflicts(r repository) {
	files := func(colour string) []string {
		return []string{"it's a.svg", recolour(drawing, colour), "b.svg", recolour(movedDrawing, colour), "broken.svg", "<svg " + colour + ">\n"}
	}
	r.branches(files("black"), files("red"), files("blue"))
	r.stops("other", `it's a.svg: //rect[@id="a"]/@fill: attribute: ours has "red", theirs has "blue"`, `b.svg: //rect`, "broken.svg: line 1: lines", "(ours is not XML: ")
	r.findsMarkers()
	got := r.read("b.svg")
	mustCLI(r.T, got, "diff", "-", tempFile(r.T, "a.svg", drawing)) // it is well-formed
	if !strings.Contains(got, `fill="blue"`) || !strings.Contains(got, `fill="red"`) {
		r.Errorf("got\n%s", got)
	}
}

func gitWithNoBase(r repository) {
	withCRLF := func(colour string) string { return strings.ReplaceAll(recolour(drawing, colour), "\n", "\r\n") }
	r.branches(nil, []string{"a.svg", withCRLF("white")}, []string{"a.svg", withCRLF("green")})
	r.stops("other", "creation", `ours has "white", theirs has "green"`)
	r.findsMarkers()
	if got := r.read("a.svg"); strings.Count(got, "\n") != strings.Count(got, "\r\n") {
		r.Errorf("got %q", got)
	}
}

// Each branch has merged the other and kept its own colour. Then both agree on one, and edit other things.
func gitCrissCross(r repository) {
	file := func(colour string) []string { return []string{"a.svg", recolour(drawing, colour)} }
	r.branches(file("black"), file("red"), file("blue"))
	r.git("branch", "red")
	r.stops("other")
	r.commit(file("red")...)
	r.git("switch", "other")
	r.stops("red")
	r.commit(file("blue")...)
	r.git("switch", "main")
	r.stops("other", "unresolved")
	r.findsMarkers()
	r.git("merge", "--abort")

	wider := strings.Replace(recolour(drawing, "blue"), `"5"`, `"6"`, 1)
	r.commit("a.svg", wider)
	r.git("switch", "other")
	r.commit("a.svg", strings.Replace(recolour(drawing, "blue"), "Layer", "Top", 1))
	r.git("merge", "--no-edit", "main")
	if got := r.read("a.svg"); got != strings.Replace(wider, "Layer", "Top", 1) {
		r.Errorf("got\n%s", got)
	}
}

func gitInUTF16(r repository) {
	file := func(xml string) []string {
		stored, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.Replace(xml, "UTF-8", "UTF-16", 1))
		return []string{"a.svg", stored}
	}
	r.commit(".gitattributes", "*.svg merge=xtxp working-tree-encoding=UTF-16LE-BOM\n")
	r.branches(file(drawing), file(movedDrawing), file(recolour(drawing, "réd")))
	r.git("merge", "--no-edit", "other")
	if got := r.read("a.svg"); got != file(recolour(movedDrawing, "réd"))[1] {
		r.Errorf("got %q", got)
	}
}

func gitMarkerSize(r repository) {
	file := func(colour string) []string { return []string{"a.svg", recolour(drawing, colour)} }
	r.commit(".gitattributes", "*.svg merge=xtxp conflict-marker-size=12\n")
	r.branches(file("black"), file("red"), file("blue"))
	r.stops("other")
	r.findsMarkers()
}

func gitSetUp(r repository) {
	if out, err := r.setUp(); err == nil || !strings.Contains(out, "in the working tree of a git repository") || r.read(".gitattributes") != "" {
		r.Errorf("outside a repository: %v\n%s", err, out)
	}
	r.git("init", "-b", "main")
	r.commit(".gitattributes", "*.png binary")
	for _, patterns := range [][]string{{"*.ui", "my file.ts"}, {"my file.ts"}, nil} {
		out, err := r.setUp(patterns...)
		if got := r.read(".gitattributes"); err != nil || got != "*.png binary\n*.ui merge=xtxp\n\"my file.ts\" merge=xtxp\n" {
			r.Errorf("%q: %v\n%s\n%s", patterns, err, out, got)
		}
	}
	if got := r.git("check-attr", "merge", "my file.ts"); !strings.HasSuffix(got, ": xtxp\n") {
		r.Errorf("got %s", got)
	}
	if out, err := r.setUp("!x"); err == nil {
		r.Errorf("a negative pattern was accepted: %s", out)
	}
}

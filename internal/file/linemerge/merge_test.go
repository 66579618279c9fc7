package linemerge

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

var gitCases = flag.Int("git.cases", 400, "how many merges to compare with git's")

// Few distinct lines make many diffs equally short, which is where two programs part.
func TestMergeIsGits(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil && os.Getenv("CI") != "true" {
		t.Skip(err)
	}
	dir, clean := t.TempDir(), 0
	for seed := range *gitCases {
		r := rand.New(rand.NewPCG(uint64(seed), 0))
		kinds := 2 + r.IntN(20)
		lines := func(n, rare int) (out []string) {
			for range n {
				if r.IntN(10) < rare {
					out = append(out, fmt.Sprintln(r.Int()))
				} else {
					out = append(out, fmt.Sprintln(r.IntN(1+r.IntN(kinds))))
				}
			}
			return out
		}
		base := lines(r.IntN(120), r.IntN(4))
		var files [3]string
		for i, name := range []string{"base", "ours", "theirs"} {
			version := slices.Clone(base)
			for range min(i, 1) * (1 + r.IntN(3)) {
				at := r.IntN(len(version) + 1)
				version = slices.Replace(version, at, min(at+r.IntN(4), len(version)), lines(r.IntN(1+r.IntN(20)), r.IntN(10))...)
			}
			files[i] = strings.Join(version, "")
			if r.IntN(10) == 0 {
				files[i] = strings.TrimSuffix(files[i], "\n")
			}
			if err := os.WriteFile(filepath.Join(dir, name), []byte(files[i]), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		git := exec.CommandContext(t.Context(), "git", "merge-file", "-p", "ours", "base", "theirs")
		git.Dir = dir
		want, err := git.Output()
		if err != nil && !errors.As(err, new(*exec.ExitError)) {
			t.Fatal(err)
		}
		got, conflicts := Merge(files[0], files[1], files[2], MarkerSize)
		if (err == nil) != (conflicts == nil) || err == nil && got != string(want) {
			t.Fatalf("seed %d: %q\n got %q\nwant %q", seed, files, got, want)
		}
		if err == nil {
			clean++
		}
	}
	if clean < *gitCases/4 || clean > *gitCases*9/10 {
		t.Errorf("%d of %d merges were clean, so one outcome is hardly tested", clean, *gitCases)
	}
}

func TestConflictsStandBetweenMarkers(t *testing.T) {
	got, conflicts := Merge("a\r\nb\r\nc", "a\r\nx\r\n1", "a\r\nx\r\n2", 3)
	if want := "a\r\nx\r\n<<< ours\r\n1\r\n===\r\n2\r\n>>> theirs\r\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if !slices.Equal(conflicts, []Conflict{{3, [2]string{"1", "2"}}}) || !slices.Equal(Unresolved(got, 3), []int{3}) {
		t.Errorf("got %v and %v", conflicts, Unresolved(got, 3))
	}
}

func FuzzMerge(f *testing.F) {
	f.Add("a\nb\nc\n", "b\na\nc", "a\nb\n\nc\n")
	r := rand.New(rand.NewPCG(1, 1))
	var shuffled [3]string // far enough apart that the search gives up
	for i := range shuffled {
		for _, n := range r.Perm(900 + 700*i) {
			shuffled[i] += fmt.Sprintln(n % 800)
		}
	}
	f.Add(shuffled[0], shuffled[1], shuffled[2])
	f.Fuzz(func(t *testing.T, base, a, b string) {
		for _, sides := range [][2]string{{a, base}, {base, a}, {a, a}} {
			if got, conflicts := Merge(base, sides[0], sides[1], MarkerSize); got != a || conflicts != nil {
				t.Fatalf("one change gave %q and %v", got, conflicts)
			}
		}
		if got, conflicts := Merge(base, a, b, MarkerSize); conflicts != nil && Unresolved(got, MarkerSize) == nil {
			t.Fatalf("%q has no markers", got)
		}
	})
}

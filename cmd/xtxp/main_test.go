package main

import (
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"
	"testing"
)

// cli runs one command line in this process.
func cli(t *testing.T, stdin string, args ...string) (stdout, stderr string, status int) {
	t.Helper()
	var out, errs strings.Builder
	status = run(t.Context(), args, strings.NewReader(stdin), &out, &errs)
	return out.String(), errs.String(), status
}

// mustCLI runs a command line that has to succeed, and returns its output.
func mustCLI(t *testing.T, stdin string, args ...string) string {
	t.Helper()
	stdout, stderr, status := cli(t, stdin, args...)
	if status != exitDone {
		t.Fatalf("xtxp %s: exit status %d\n%s", strings.Join(args, " "), status, stderr)
	}
	return stdout
}

// tempFile writes a file in a new temporary folder and returns its path.
func tempFile(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestEveryCommandHasHelp(t *testing.T) {
	list := mustCLI(t, "", "--help")
	for _, cmd := range commands() {
		if cmd.Short == "" || !strings.Contains(list, cmd.Short) {
			t.Errorf("xtxp --help does not describe %s", cmd.Name())
		}
		if help := mustCLI(t, "", cmd.Name(), "--help"); !strings.Contains(help, "xtxp "+cmd.Name()) {
			t.Errorf("xtxp %s --help shows no usage:\n%s", cmd.Name(), help)
		}
	}
}

func TestVersion(t *testing.T) {
	if got, want := mustCLI(t, "", "--version"), "xtxp version "+version(debug.ReadBuildInfo())+"\n"; got != want {
		t.Errorf("xtxp --version prints %q, want %q", got, want)
	}
	revision := []debug.BuildSetting{{Key: "vcs", Value: "git"}, {Key: "vcs.revision", Value: "0123abc"}}
	for want, build := range map[string]*debug.BuildInfo{
		"v1.2.3":  {Main: debug.Module{Version: "v1.2.3"}, Settings: revision},
		"0123abc": {Main: debug.Module{Version: "(devel)"}, Settings: revision},
		"(devel)": {Main: debug.Module{Version: "(devel)"}},
		"unknown": nil,
	} {
		if got := version(build, build != nil); got != want {
			t.Errorf("got version %q, want %q", got, want)
		}
	}
}

package main

import (
	"os"
	"strings"
	"testing"
)

// withSecrets returns the files of a drawing, and of an edit that overwrites one secret and removes another.
func withSecrets(t *testing.T) (base, edit string) {
	base = tempFile(t, "base.update", mustCLI(t, `<svg a="secret"><text>secret</text><rect/></svg>`, "import", "-"))
	ops := `[{"op":"set_attr","path":[],"name":"a","value":"1"},{"op":"remove","path":[0]}]`
	return base, tempFile(t, "edit.update", mustCLI(t, ops, "edit", "--ops", "-", base))
}

func TestCommandsReadTheSavedForm(t *testing.T) {
	base, edit := withSecrets(t)
	saved := tempFile(t, "d.saved", mustCLI(t, "", "compact", "--to", "saved", base, edit))
	for _, command := range [][]string{{"export"}, {"hash"}, {"compact"}, {"compact", "--to", "v2"}} {
		want := mustCLI(t, "", append(command, base, edit)...)
		for _, files := range [][]string{{saved}, {edit, saved}, {saved, base}} {
			if got := mustCLI(t, "", append(command, files...)...); got != want {
				t.Errorf("%s of %s gives %q, want %q", command, files, got, want)
			}
		}
	}
}

func TestADamagedSavedFormIsNamed(t *testing.T) {
	base, _ := withSecrets(t)
	saved := mustCLI(t, "", "compact", "--to", "saved", base)
	out, message, status := cli(t, saved[:len(saved)-1], "export", "-")
	if status == exitDone || out != "" || !strings.Contains(message, "damaged or cut short") {
		t.Errorf("status %d, output %q, message %s", status, out, message)
	}
}

func TestCompactCollectsAndAnOfflineEditStillMerges(t *testing.T) {
	base, edit := withSecrets(t)
	if all := mustCLI(t, "", "compact", base, edit); strings.Count(all, "secret") != 2 {
		t.Errorf("without --collect, the state is %q", all)
	}
	collected := mustCLI(t, "", "compact", "--collect", base, edit)
	if strings.Contains(collected, "secret") {
		t.Errorf("the collected state is %q", collected)
	}
	offline := tempFile(t, "offline.update", mustCLI(t, `[{"op":"set_attr","path":[1],"name":"x","value":"5"}]`, "edit", "--ops", "-", base))
	wantAll(t, mustCLI(t, collected, "export", "-", offline), `<svg a="1"><rect x="5"/></svg>`)
}

func TestCompactCollectsNothingWhileAFileIsMissing(t *testing.T) {
	_, edit := withSecrets(t)
	out, message, status := cli(t, "", "compact", "--collect", edit)
	if status == exitDone || out != "" || !strings.Contains(message, "updates_missing") {
		t.Errorf("status %d, output %q, message %s", status, out, message)
	}
}

func TestAMistypedURLMakesNoFolder(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, command := range []string{"serve --listen 127.0.0.1:0 --data postgres://u:hunter2@127.0.0.1/d", "copy postgress://u:hunter2@127.0.0.1/d x"} {
		_, message, status := cli(t, "", strings.Fields(command)...)
		made, _ := os.ReadDir(".")
		if status == exitDone || len(made) > 0 || strings.Contains(message, "hunter2") {
			t.Errorf("%s: status %d, made %v, message %s", command, status, made, message)
		}
	}
}

package main

import (
	"os"
	"os/exec"
	"strings"

	"github.com/xtxp/xtxp/bench/suite"
)

// run runs the xtxp command with its output in the workload's file of that extension.
// A file keeps this process small, whose size a child's peak memory starts from.
func (t *trial) run(ext string, args ...string) *os.ProcessState {
	out := must(os.Create(t.path(ext)))
	defer out.Close()
	cmd := exec.Command(t.program, args...)
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = out, os.Stderr, childAttr
	try(cmd.Run())
	return cmd.ProcessState
}

// timeCommand times the xtxp command from process start to exit, and returns the file that holds its output.
func (t *trial) timeCommand(args ...string) string {
	t.timed(func() { t.peak = peakBytes(t.run("out", args...)) })
	return t.path("out")
}

func (t *trial) hashOfUpdates(files ...string) check {
	return func() string {
		return strings.Fields(must(suite.Output(exec.Command(t.program, append([]string{"hash"}, files...)...))))[0]
	}
}

func hashOfXML(file string) check {
	return func() string { return must(fromXML(must(os.ReadFile(file))).Hash()) }
}

func cmdImport(t *trial) check { return t.hashOfUpdates(t.timeCommand("import", t.path("base.xml"))) }

func cmdExport(t *trial) check { return hashOfXML(t.timeCommand("export", t.path("genesis"))) }

func cmdJSON(t *trial) check {
	try(os.WriteFile(t.path("update"), t.records("states")[0], 0o666))
	t.timeCommand("export", "--json", "--root", t.root(), t.path("update"))
	return func() string { return jsonHash(t.file("out")) }
}

func cmdHash(t *trial) check {
	t.timeCommand("hash", t.path("genesis"))
	return func() string { return strings.Fields(string(t.file("out")))[0] }
}

func cmdEdit(t *trial) check {
	return t.hashOfUpdates(t.path("genesis"), t.timeCommand("edit", "--ops", t.path("ops.json"), t.path("genesis")))
}

func cmdCompact(t *trial) check { return t.hashOfUpdates(t.timeCommand("compact", t.path("updates"))) }

func cmdDiff(t *trial) check {
	patch := t.timeCommand("diff", t.path("base.xml"), t.path("ours.xml"))
	return func() string {
		t.run("patched", "patch", t.path("base.xml"), patch)
		return hashOfXML(t.path("patched"))()
	}
}

func cmdPatch(t *trial) check {
	t.run("patch", "diff", t.path("base.xml"), t.path("ours.xml"))
	return hashOfXML(t.timeCommand("patch", t.path("base.xml"), t.path("patch")))
}

func cmdMerge(t *trial) check {
	return hashOfXML(t.timeCommand("merge", t.path("base.xml"), t.path("ours.xml"), t.path("theirs.xml")))
}

package main

import (
	"strings"
	"testing"

	"github.com/xtxp/xtxp/internal/test/hosttest"
)

func TestVersionsAndCollectionOnAHost(t *testing.T) {
	s := startServe(t, t.TempDir(), tempFile(t, "d.svg", servedDrawing))
	t.Setenv("XTXP_KEY", s.owner)
	set := func(value string) { mustCLI(t, setAttrOp("x", value), "peer", "--ops", "-", s.url) }
	history := func() string { return mustCLI(t, "", "peer", "--print", "update", s.url) }
	wantParts(t, mustCLI(t, "", "versions", "list", "--json", s.url), "[]")
	set("named")
	mustCLI(t, "", "versions", "make", s.url, "v1")
	set("forked")
	mustCLI(t, "", "fork", s.url, "draft")
	set("secret")
	set("last")
	wantParts(t, mustCLI(t, "", "versions", "list", s.url), "NAME", "\nv1 ")
	wantParts(t, mustCLI(t, "", "versions", "list", "--json", s.url), `"name":"v1"`, `"snapshot":`)

	mustCLI(t, "", "compact", "--collect", "--older-than", "1h", s.url)
	wantParts(t, history(), "secret")
	out, notes, status := cli(t, "", "compact", "--collect", s.url)
	if status != exitDone || !strings.HasPrefix(out, "collected ") {
		t.Fatalf("status %d: %s%s", status, out, notes)
	}
	wantParts(t, notes, `drop": v1`, `discard": draft`)
	wantParts(t, history(), "named", "forked", "no secret")
	wantParts(t, mustCLI(t, "", "versions", "read", s.url, "v1"), `<rect id="a" x="named"/>`)
	mustCLI(t, "", "versions", "restore", s.url, "v1")
	wantParts(t, mustCLI(t, "", "peer", s.url), `x="named"`)

	set("end")
	mustCLI(t, "", "versions", "drop", s.url, "v1")
	mustCLI(t, "", "sessions", "discard", s.url, "draft")
	mustCLI(t, "", "compact", "--collect", s.url)
	wantParts(t, history(), "end", "no named", "no forked")

	wantFailure(t, exitFailed, "no_version", "", "versions", "show", s.url, "v1")
	wantFailure(t, exitUsage, "is not xml", "", "versions", "read", "--print", "pdf", s.url, "v1")
	wantFailure(t, exitUsage, "goes with --collect", "", "compact", s.url)
	wantFailure(t, exitUsage, "goes with --collect", "", "compact", "--collect", "--to", "saved", s.url)
	wantFailure(t, exitUsage, "negative", "", "compact", "--collect", "--older-than", "-1h", s.url)
	wantFailure(t, exitUsage, "needs a URL", "", "compact", "--collect", "--older-than", "1h", "d.update")
}

func TestServeCollectsAfterAnAge(t *testing.T) {
	s := startServe(t, t.TempDir(), "--collect-after", "1ms", tempFile(t, "d.svg", servedDrawing))
	mustCLI(t, setAttrOp("x", "secret"), "peer", "--ops", "-", s.sync)
	mustCLI(t, setAttrOp("x", "last"), "peer", "--ops", "-", s.sync)
	hosttest.Eventually(t, "the host collects", func() bool {
		return !strings.Contains(mustCLI(t, "", "peer", "--print", "update", s.sync), "secret")
	})
}

package xtxp_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// TestReadmeExample runs the README's program in a module of its own, and compares what it prints.
func TestReadmeExample(t *testing.T) {
	read := func(name string) string {
		data, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		return strings.ReplaceAll(string(data), "\r\n", "\n")
	}
	blocks := regexp.MustCompile("(?s)```go\n(package main.*?)```.*?```text\n(.*?)```").FindStringSubmatch(read("README.md"))
	checkout, err := filepath.Abs(".")
	if blocks == nil || err != nil {
		t.Fatalf("no program with its output in the README: %v", err)
	}
	const module = "github.com/xtxp/xtxp"
	dir := t.TempDir()
	for name, content := range map[string]string{
		"main.go": blocks[1],
		"go.sum":  read("go.sum"),
		"go.mod": strings.Replace(read("go.mod"), module, "example.com/user", 1) +
			"require " + module + " v0.0.0\nreplace " + module + " => \"" + filepath.ToSlash(checkout) + "\"\n",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	goTool := func(args ...string) string {
		cmd := exec.CommandContext(t.Context(), "go", args...)
		cmd.Dir, cmd.Stderr, cmd.Env = dir, t.Output(), append(os.Environ(), "GOWORK=off")
		out, err := cmd.Output()
		if err != nil {
			t.Fatalf("go %v: %v", args, err)
		}
		return string(out)
	}
	if got := goTool("run", "."); got != blocks[2] {
		t.Errorf("it prints\n%s\nbut the README says\n%s", got, blocks[2])
	}
	heavy := regexp.MustCompile(`(?m)^(net|net/http|testing|runtime/cgo|.*(bbolt|nats|websocket|godog|rapid).*)$`)
	if found := heavy.FindAllString(goTool("list", "-deps", "."), -1); found != nil {
		t.Errorf("a program that imports doc compiles %v", found)
	}
}

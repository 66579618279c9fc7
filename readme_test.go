package xtxp_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

const module = "github.com/xtxp/xtxp"

func readText(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(data), "\r\n", "\n")
}

// userModule writes files into a module of its own that requires this checkout,
// and returns a function that runs the go command there.
func userModule(t *testing.T, files map[string]string) (goTool func(args ...string) string) {
	t.Helper()
	checkout, err := filepath.Abs(".")
	if err != nil {
		t.Fatal(err)
	}
	files["go.sum"] = readText(t, "go.sum")
	files["go.mod"] = strings.Replace(readText(t, "go.mod"), module, "example.com/user", 1) +
		"require " + module + " v0.0.0\nreplace " + module + " => \"" + filepath.ToSlash(checkout) + "\"\n"
	dir := t.TempDir()
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	return func(args ...string) string {
		t.Helper()
		cmd := exec.CommandContext(t.Context(), "go", args...)
		cmd.Dir = dir
		cmd.Stderr = t.Output()
		cmd.Env = append(os.Environ(), "GOWORK=off")
		out, err := cmd.Output()
		if err != nil {
			t.Fatalf("go %v: %v\n%s", args, err, out)
		}
		return string(out)
	}
}

// TestReadmeExample runs the README's program in a module of its own, and compares what it prints.
func TestReadmeExample(t *testing.T) {
	blocks := regexp.MustCompile("(?s)```go\n(package main.*?)```.*?```text\n(.*?)```").FindStringSubmatch(readText(t, "README.md"))
	if blocks == nil {
		t.Fatal("no program with its output in the README")
	}
	goTool := userModule(t, map[string]string{"main.go": blocks[1]})
	if got := goTool("run", "."); got != blocks[2] {
		t.Errorf("it prints\n%s\nbut the README says\n%s", got, blocks[2])
	}
	heavy := regexp.MustCompile(`(?m)^(net|net/http|testing|runtime/cgo|.*(bbolt|nats|websocket|godog|rapid).*)$`)
	if found := heavy.FindAllString(goTool("list", "-deps", "."), -1); found != nil {
		t.Errorf("a program that imports doc compiles %v", found)
	}
}

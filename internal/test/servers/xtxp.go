package servers

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
)

// inCheckout returns the location of a file of this repository.
func inCheckout(path string) string {
	_, here, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(here), "..", "..", "..", path)
}

// Build compiles the xtxp command into dir, and returns its path.
func Build(ctx context.Context, dir string) (string, error) {
	program := filepath.Join(dir, "xtxp.exe") // Windows needs the ending, and no other system minds it
	cmd := exec.CommandContext(ctx, "go", "build", "-o", program, "./cmd/xtxp")
	cmd.Dir = inCheckout(".")
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("go build: %w\n%s", err, out)
	}
	return program, nil
}

var syncURL = regexp.MustCompile(`sync: (ws://127\.0\.0\.1:\d+)(/[^?\s]+)(\?token=\S+)\n`)

// XTXP starts "xtxp serve" with its default settings, on a free port and on the
// data folder dir. Its document is name, which starts as genesis unless dir has it.
func XTXP(ctx context.Context, program, dir, name string, genesis []byte) (*Server, error) {
	file := filepath.Join(dir, name+".update")
	if err := os.WriteFile(file, genesis, 0o600); err != nil {
		return nil, err
	}
	return Serve(command(ctx, nil, program, "serve", "--listen", "127.0.0.1:0", "--data", dir, file))
}

// Serve starts cmd, an "xtxp serve" on loopback, and waits until it prints its URLs.
func Serve(cmd *exec.Cmd) (*Server, error) {
	s, match, err := Start(cmd, syncURL)
	if err != nil {
		return nil, err
	}
	s.Origin, s.Path, s.Query = match[1], match[2], match[3]+"&tree=linked/1"
	return s, nil
}

package suite

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// An Env locates the sources and the cache, which holds workloads, builds and saved results.
type Env struct {
	Source string // the bench folder
	Cache  string
	done   map[string]bool
}

// NewEnv must be called from inside the bench module.
// The cache is $XTXP_BENCH_CACHE, or xtxp-bench in the user's cache folder.
func NewEnv() (*Env, error) {
	source, err := Output(exec.Command("go", "list", "-m", "-f", "{{.Dir}}"))
	if err != nil {
		return nil, err
	}
	cache := os.Getenv("XTXP_BENCH_CACHE")
	if cache == "" {
		cache, err = os.UserCacheDir()
		if err != nil {
			return nil, err
		}
		cache = filepath.Join(cache, "xtxp-bench")
	}
	cache, err = filepath.Abs(cache)
	return &Env{Source: source, Cache: cache, done: map[string]bool{}}, err
}

// Output runs cmd and returns its trimmed output, or an error that holds its messages.
func Output(cmd *exec.Cmd) (string, error) {
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("%s: %w\n%s", cmd, err, exit.Stderr)
	}
	return strings.TrimSpace(string(out)), err
}

// Once runs a command in dir, relative to the bench folder, unless it has already succeeded.
func (e *Env) Once(dir, program string, args ...string) error {
	cmd := exec.Command(program, args...)
	cmd.Dir = filepath.Join(e.Source, dir)
	if e.done[cmd.String()] {
		return nil
	}
	log.Print(cmd)
	_, err := Output(cmd)
	e.done[cmd.String()] = err == nil
	return err
}

// Program returns the path of the xtxp command, which it builds if need be.
func (e *Env) Program() (string, error) {
	program := filepath.Join(e.Cache, "bin", "xtxp")
	return program, e.Once("..", "go", "build", "-o", program, "./cmd/xtxp")
}

// Node returns the command line of a script in js/, whose packages it installs if need be.
func (e *Env) Node(script string) ([]string, error) {
	argv := []string{"node", "--expose-gc", "--max-old-space-size=16384", filepath.Join(e.Source, "js", script)}
	if _, err := os.Stat(filepath.Join(e.Source, "js", "node_modules")); err == nil {
		return argv, nil
	}
	return argv, e.Once("js", "npm", "ci", "--no-audit", "--no-fund")
}

// Shared is the folder of public data beside the checkout.
func (e *Env) Shared() string { return filepath.Join(e.Source, "..", "..", "shared") }

// ErrNoData reports a workload that needs public data which is absent. Under CI=true that is an ordinary error.
var ErrNoData = errors.New("needs the public data in ../shared")

// A Workload is a set of files, which js/workloads.mjs describes.
type Workload struct {
	Path string            // of each file, less its extension
	Want map[string]string // the expected check values
}

// Workload returns a workload from the cache, where it first makes it if need be.
func (e *Env) Workload(name string, seed int, scale float64) (Workload, error) {
	version, err := e.generatorVersion()
	if err != nil {
		return Workload{}, err
	}
	dir := filepath.Join(e.Cache, "workloads", fmt.Sprintf("%s-seed%d-scale%g", version, seed, scale))
	w := Workload{Path: filepath.Join(dir, name)}
	if _, err := os.Stat(w.Path + ".want.json"); err != nil {
		if err := e.generate(dir, name, seed, scale); err != nil {
			return w, err
		}
	}
	want, err := os.ReadFile(w.Path + ".want.json")
	if err != nil {
		return w, err
	}
	return w, json.Unmarshal(want, &w.Want)
}

func (e *Env) generate(dir, name string, seed int, scale float64) error {
	if slices.Contains([]string{"corpus", "typing", "life-typing", "keystrokes"}, name) {
		if _, err := os.Stat(e.Shared()); err != nil && os.Getenv("CI") != "true" {
			return ErrNoData
		}
	}
	argv, err := e.Node("workloads.mjs")
	if err != nil {
		return err
	}
	argv = append(argv, dir, name, fmt.Sprint("--seed=", seed), fmt.Sprint("--scale=", scale), "--shared", e.Shared())
	if name == "corpus" {
		program, err := e.Program()
		if err != nil {
			return err
		}
		argv = append(argv, "--xtxp", program)
	}
	log.Printf("making workload %s in %s", name, dir)
	_, err = Output(exec.Command(argv[0], argv[1:]...))
	return err
}

// generatorVersion changes with the generator's source, so that no stale workload is used.
func (e *Env) generatorVersion() (string, error) {
	js, sum := os.DirFS(filepath.Join(e.Source, "js")), sha256.New()
	for _, name := range []string{"canonical", "collaborate", "drawing", "lives", "models", "replica", "shared", "workloads", "writers"} {
		source, err := fs.ReadFile(js, name+".mjs")
		if err != nil {
			return "", err
		}
		sum.Write(source)
	}
	return fmt.Sprintf("%x", sum.Sum(nil)[:4]), nil
}

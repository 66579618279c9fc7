package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"time"

	"github.com/xtxp/xtxp/bench/suite"
)

// runner builds an engine's runner and returns the start of its command line.
func (b *bench) runner(engine, task string) ([]string, error) {
	switch engine {
	case suite.XTXP:
		argv := []string{filepath.Join(b.Cache, "bin", "runner")}
		if strings.HasPrefix(task, "cmd-") {
			program, err := b.Program()
			if err != nil {
				return nil, err
			}
			argv = append(argv, "-xtxp", program)
		}
		return argv, b.Once(".", "go", "build", "-o", argv[0], "./runner")
	case suite.Yjs:
		return b.Node("runner.mjs")
	}
	profile, folder := "release", "release"
	if b.debug {
		profile, folder = "dev", "debug"
	}
	target := cmp.Or(os.Getenv("CARGO_TARGET_DIR"), filepath.Join(b.Cache, "target"))
	return []string{filepath.Join(target, folder, "xtxp-bench-peers"), strings.ToLower(engine)},
		b.Once("rust", "cargo", "build", "--quiet", "--locked", "--profile", profile, "--target-dir", target)
}

// result measures a job once for each invocation, and records the faults that it shows.
// A peer's result is also saved beside its workload, for -reuse.
func (b *bench) result(engine string, job suite.Job, scale float64) (r result, err error) {
	w, err := b.Workload(job.Workload, b.seed, scale)
	if err != nil {
		return r, err
	}
	saved := fmt.Sprintf("%s.%s.%s.json", w.Path, job.Task, engine)
	if r, ok := b.measured[saved]; ok {
		return r, nil
	}
	keep := engine != suite.XTXP && !b.debug
	if data, err := os.ReadFile(saved); keep && b.reuse && err == nil {
		return r, json.Unmarshal(data, &r)
	}
	argv, err := b.runner(engine, job.Task)
	if err != nil {
		return r, err
	}
	limit := b.cap
	if engine == suite.Yjs {
		limit /= 3
	}
	name := fmt.Sprintf("%s: %s on %s at scale %g", engine, job.Task, job.Workload, scale)
	r, check, err := b.measure(append(argv, job.Task, w.Path), limit)
	switch {
	case err != nil:
		r = result{Fault: "failed"}
		b.faults = append(b.faults, fmt.Errorf("%s: %w", name, err))
	case !r.Over && job.Want != "" && (check == "" || check != w.Want[job.Want]):
		r.Fault = "wrong result"
		// Yrs loses data when updates come out of order. The table says so, but it is no fault of this project.
		if engine == suite.XTXP || b.strict && job.Workload != "shuffled" {
			b.faults = append(b.faults, fmt.Errorf("%s: wrong result", name))
		}
	}
	log.Printf("%s: %s (%d runs)", name, r.cell(suite.Time), r.Runs)
	b.measured[saved] = r
	if !keep || r.Runs == 0 {
		return r, nil
	}
	data, err := json.Marshal(r)
	if err != nil {
		return r, err
	}
	return r, os.WriteFile(saved, data, 0o666)
}

// setting describes the hardware, the versions and the flags behind a table.
func (b *bench) setting() (string, error) {
	cpu := cmp.Or(find("/proc/cpuinfo", `model name\s*: (.*)`), "CPU of unknown model")
	parts := []string{runtime.Version()}
	add := func(format, file, pattern string) {
		parts = append(parts, fmt.Sprintf(format, find(filepath.Join(b.Source, file), pattern)))
	}
	var tools []string
	for _, crate := range []string{suite.Yrs, suite.Loro} {
		if b.uses(crate) {
			add(crate+" %s", "rust/Cargo.lock", `name = "`+strings.ToLower(crate)+`"\s+version = "(.*)"`)
			tools = []string{"rustc"}
		}
	}
	if b.uses(suite.Yjs) {
		add("Yjs %s", "js/package.json", `"yjs": "(.*)"`)
		tools = append(tools, "node")
	}
	for _, tool := range tools {
		version, err := suite.Output(exec.Command(tool, "--version"))
		if err != nil {
			return "", err
		}
		parts = append(parts, tool+" "+regexp.MustCompile(`\d[\d.]+`).FindString(version))
	}
	text := fmt.Sprintf("Medians on %s, %d cores, %s/%s, %s. Seed %d. Versions: %s.",
		cpu, runtime.NumCPU(), runtime.GOOS, runtime.GOARCH, time.Now().Format(time.DateOnly), b.seed, strings.Join(parts, ", "))
	if b.scale != 1 {
		text += fmt.Sprintf(" Sizes are %g times those in the titles.", b.scale)
	}
	if b.reuse {
		text += " The peers' figures may come from an earlier run."
	}
	if b.debug {
		text += " The Rust peers are unoptimised: their times mean nothing."
	}
	return text, nil
}

// find returns the first group of pattern in a file, or "".
func find(file, pattern string) string {
	data, _ := os.ReadFile(file) // a missing file has no match
	if match := regexp.MustCompile(pattern).FindSubmatch(data); match != nil {
		return string(match[1])
	}
	return ""
}

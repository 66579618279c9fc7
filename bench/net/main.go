//go:build linux

// Net measures xtxp's host beside stock Yjs hosts, all on loopback and under the same
// loads. docs/network-checks.md has the method. It needs Linux. In bench/:
//
//	../interop/net/install.sh && go run ./net
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"slices"
	"syscall"
	"time"
)

var (
	hosts       = flag.String("hosts", "", "measure only the hosts whose names match `REGEXP`")
	connections = flag.Int("connections", 0, "measure only the load of `N` writers in each document; -1 measures no load")
	documents   = flag.Int("documents", 1, "how many documents that load has")
	duration    = flag.Duration("duration", 3*time.Second, "how long a rate has to pass")
	limit       = flag.Duration("p99", 100*time.Millisecond, "the delay that 99% of deliveries must be under")
	onlyRate    = flag.Int("rate", 0, "try only `N` edits a second, and do not search")
	crowd       = flag.Int("crowd", 1000, "how many documents the memory is measured with, and how many clients rejoin; 0 leaves both out")
	data        = flag.String("data", "/var/tmp", "keep the stores in this `FOLDER`, which must be on a disk")
	prebuilt    = flag.String("app", "", "measure the build of ./net/app in `FILE`, and not this checkout")
	profile     = flag.String("profile", "", "serve xtxp's profiles at this `ADDRESS`, for go tool pprof")
)

func main() {
	log.SetFlags(log.Ltime)
	flag.Parse()
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	wanted, err := regexp.Compile(*hosts)
	if err != nil {
		return err
	}
	if *connections == 1 || *documents < 1 || *duration <= 0 || *limit < time.Millisecond || *onlyRate < 0 || *crowd < 0 || *crowd%2 != 0 {
		return errors.New("-connections must be at least 2, -documents and -duration positive, -p99 at least 1ms, -rate not negative, and -crowd even")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	var f fixture
	defer f.cleanUp()
	app, err := install(ctx, f.TempDir())
	if err != nil {
		return err
	}
	// The usual folder for temporary files can be in memory, where a flush costs nothing.
	if err := errors.Join(os.Setenv("TMPDIR", *data), adoptOrphans()); err != nil {
		return err
	}
	chosen := slices.DeleteFunc(allHosts(app), func(h host) bool { return !wanted.MatchString(h.name) })
	if len(chosen) == 0 {
		return fmt.Errorf("no host matches %q", *hosts)
	}
	return errors.Join(reportLoads(ctx, chosen), reportCrowds(ctx, chosen))
}

// install gets the packages of js/ if need be, and returns the program of xtxp's host.
func install(ctx context.Context, dir string) (app string, err error) {
	var commands []*exec.Cmd
	_, err = os.Stat("js/node_modules/@hocuspocus/server")
	if err != nil {
		commands = append(commands, exec.CommandContext(ctx, "npm", "ci", "--prefix", "js", "--no-audit", "--no-fund"))
	}
	app = *prebuilt
	if app == "" {
		app = filepath.Join(dir, "app")
		commands = append(commands, exec.CommandContext(ctx, "go", "build", "-o", app, "./net/app"))
	}
	for _, cmd := range commands {
		out, err := cmd.CombinedOutput()
		if err != nil {
			return "", fmt.Errorf("%v, which must run in bench/: %w\n%s", cmd, err, out)
		}
	}
	return app, nil
}

// reportLoads leaves out the row of a host that fails, and returns why.
func reportLoads(ctx context.Context, chosen []host) (failures error) {
	shapes := []shape{{1, 5}, {1, 50}, {1000, 3}}
	if *connections < 0 {
		return nil
	} else if *connections > 0 {
		shapes = []shape{{*documents, *connections}}
	}
	var rows []loadRow
	for _, s := range shapes {
		w, err := newWorkload(s)
		if err != nil {
			return err
		}
		for _, h := range chosen {
			if h.perConnection*s.clients() > mostRate || ctx.Err() != nil { // its limit makes no difference
				continue
			}
			best, err := measureLoad(ctx, h, w)
			if err != nil {
				failures = errors.Join(failures, fmt.Errorf("%v, %s: %w", s, h.name, err))
				continue
			}
			rows = append(rows, loadRow{h, s, best})
		}
	}
	printLoads(os.Stdout, rows)
	return failures
}

// reportCrowds does likewise.
func reportCrowds(ctx context.Context, chosen []host) (failures error) {
	var rows []crowdRow
	for _, h := range chosen {
		if *crowd == 0 || h.perConnection > 0 || ctx.Err() != nil {
			continue
		}
		row, err := measureCrowd(ctx, h, *crowd, len(rows) == 0 && !h.stock)
		if err != nil {
			failures = errors.Join(failures, fmt.Errorf("a crowd, %s: %w", h.name, err))
			continue
		}
		log.Printf("a crowd, %s: %d bytes a document, and %v to rejoin", h.name, row.perDocument, row.rejoin)
		rows = append(rows, row)
	}
	if len(rows) > 0 {
		fmt.Println()
		printCrowds(os.Stdout, rows)
	}
	return failures
}

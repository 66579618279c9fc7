// Net measures xtxp's host beside stock Yjs hosts, all on loopback and under one
// load. docs/network-checks.md has the method. In bench/:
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
	"os/signal"
	"regexp"
	"syscall"
	"time"

	"github.com/xtxp/xtxp/internal/test/servers"
)

var (
	hosts       = flag.String("hosts", "", "measure only the hosts whose names match `REGEXP`")
	connections = flag.Int("connections", 50, "how many connections edit the document")
	duration    = flag.Duration("duration", 3*time.Second, "how long each rate is measured")
	limit       = flag.Duration("p99", 100*time.Millisecond, "the delay that 99% of deliveries must be under")
	onlyRate    = flag.Int("rate", 0, "try only `N` edits a second, and do not search")
	crowd       = flag.Int("crowd", 1000, "how many connections the memory is measured with; 0 leaves that out")
	binary      = flag.String("xtxp", "", "measure the xtxp command in `FILE`, and not a build of this checkout")
)

// A host is one of the programs that are compared.
type host struct {
	name string
	// perConnection, if not 0, is how many messages a second the host reads from one
	// connection. It allows a burst, on which a short trial could pass above that.
	perConnection int
	start         func(ctx context.Context, genesis []byte) (*servers.Server, error)
}

func main() {
	log.SetFlags(0)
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
	if *connections < 2 || *duration < time.Second || *limit < time.Millisecond || *onlyRate < 0 || *crowd < 0 {
		return errors.New("-connections must be at least 2, -duration at least 1s, -p99 at least 1ms, and -rate and -crowd not negative")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	// The folder for temporary files can be in memory, where a flush costs nothing.
	cache, err := os.UserCacheDir()
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp(cache, "xtxp-load")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	ours, err := ourHost(ctx, dir)
	if err != nil {
		return err
	}
	w, err := newWorkload(*connections)
	if err != nil {
		return err
	}
	var rows []result
	for _, h := range []host{ours, stockHost(servers.YSweet), stockHost(servers.YWebsocket)} {
		if !wanted.MatchString(h.name) {
			continue
		}
		best, err := measure(ctx, h, w)
		if err != nil {
			return fmt.Errorf("%s: %w", h.name, err)
		}
		rows = append(rows, best)
	}
	printTable(rows, ours.name)
	if *crowd > 0 && wanted.MatchString(ours.name) {
		return printMemory(ctx, ours, *crowd)
	}
	return nil
}

func stockHost(s servers.Stock) host { return host{name: s.Name, start: s.Start} }

// ourHost gives each run a new data folder in dir.
func ourHost(ctx context.Context, dir string) (h host, err error) {
	program := *binary
	if program == "" {
		program, err = servers.Build(ctx, dir)
	}
	return host{name: "xtxp", perConnection: 5000, start: func(ctx context.Context, genesis []byte) (*servers.Server, error) {
		data, err := os.MkdirTemp(dir, "data")
		if err != nil {
			return nil, err
		}
		return servers.XTXP(ctx, program, data, "drawing.svg", genesis)
	}}, err
}

// measure returns the best trial of a host, and logs each on the way.
func measure(ctx context.Context, h host, w *workload) (result, error) {
	try := func(rate int) (result, error) {
		if h.perConnection > 0 && rate > h.perConnection**connections {
			return result{rate: rate, failure: "past the host's limit for a connection"}, nil
		}
		r, err := trial(ctx, h, w, rate, *duration, *limit)
		if err == nil {
			log.Printf("%-26s %v", h.name, r)
		}
		return r, err
	}
	if *onlyRate == 0 {
		return search(try)
	}
	r, err := try(*onlyRate)
	if err == nil && r.failure != "" {
		err = errors.New(r.failure)
	}
	return r, err
}

func printTable(rows []result, ours string) {
	fmt.Println("| Host | Edits/s | Delivered/s | p50 ms | p99 ms | Edits a message | Host's cores | Generator's cores |")
	fmt.Println("| --- | ---: | ---: | ---: | ---: | ---: | ---: | ---: |")
	var our, stock int
	for _, r := range rows {
		fmt.Printf("| %s | %d | %d | %.1f | %.1f | %.1f | %.2f | %.2f |\n",
			r.host, r.rate, r.rate*(*connections-1), milliseconds(r.p50), milliseconds(r.p99), r.perMessage, r.hostCores, r.ownCores)
		if r.host == ours {
			our = r.rate
		} else {
			stock = max(stock, r.rate)
		}
	}
	if our > 0 && stock > 0 && *onlyRate == 0 {
		fmt.Printf("\n%s delivers %.1f times as much as the best stock host.\n", ours, float64(our)/float64(stock))
	}
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }

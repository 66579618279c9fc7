// Command runner times xtxp, through its public API, for the benchmark driver:
//
//	runner [-xtxp PROGRAM] TASK WORKLOAD
//
// The driver's measure.go describes the lines that it reads and prints.
// The same tasks run under "go test -bench", for profiling.
package main

import (
	"bufio"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"
	"runtime"
	"strings"
	"time"

	"github.com/xtxp/xtxp/internal/crdt/framing"
)

// A task sets itself up, passes its measured part to t.timed, and returns a check.
// It panics on any error, which the driver reports as a failure.
type task func(t *trial) check

// A check keeps alive what its task built, and computes the value that the driver compares.
type check func() string

var tasks = map[string]task{
	"apply": apply, "load": load, "load-hash": loadHash, "encode": encode, "canonical": writeCanonical,
	"diff": diff, "snapshot": snapshot, "events": events,
	"set-attr": setAttr, "type": typeText, "insert": insert,
	"move": move, "move-import": moveImport, "move-events": moveEvents, "move-concurrent": moveConcurrent,
	"import": importXML, "parse": parseXML, "export": export, "undo": undo, "at": at, "restore": restore,
	"load-v2": loadV2, "to-v2": toV2, "rich-type": richType, "rich-cursor": richCursor, "rich-runs": richRuns,
	"shared-edit": sharedEdit, "shared-apply": sharedApply, "shared-load": sharedLoad, "shared-json": sharedJSON,
	"observe": observe, "decode": decode, "assign": assign, "full-hash": fullHash, "cmd-json": cmdJSON,
	"open": openSaved, "open-collected": openCollected, "host-open": hostOpen,
	"fork": fork, "merge": merge, "preview": preview, "redline": redline,
	"cmd-import": cmdImport, "cmd-export": cmdExport, "cmd-hash": cmdHash, "cmd-edit": cmdEdit,
	"cmd-compact": cmdCompact, "cmd-diff": cmdDiff, "cmd-patch": cmdPatch, "cmd-merge": cmdMerge,
	"cmd-serve": cmdServe, "cmd-restart": cmdRestart, "cmd-copy": cmdCopy, "cmd-peer": cmdPeer, "cmd-peer-edit": cmdPeerEdit,
	"cmd-fork": cmdFork, "cmd-grant": cmdGrant, "cmd-list": cmdList, "cmd-preview": cmdPreview, "cmd-redline": cmdRedline, "cmd-admit": cmdAdmit,
}

// A trial is one run of a task.
type trial struct {
	workload string // the path of its files, less their extension
	program  string // the xtxp command
	timed    func(work func())
	peak     int64 // the resident bytes of a timed command
	stored   int64 // the size of what the task opened
}

func main() {
	var t trial
	flag.StringVar(&t.program, "xtxp", "xtxp", "the command that the cmd- tasks run")
	flag.Parse()
	run, ok := tasks[flag.Arg(0)]
	if !ok || flag.NArg() != 2 {
		log.Fatal("usage: runner [-xtxp PROGRAM] TASK WORKLOAD")
	}
	var allocated int64
	t.workload = flag.Arg(1)
	t.timed = func(work func()) {
		before := collect()
		fmt.Println("start")
		start := time.Now()
		work()
		fmt.Println("time", time.Since(start).Nanoseconds())
		allocated = int64(collect().TotalAlloc - before.TotalAlloc)
	}
	for lines, first := bufio.NewScanner(os.Stdin), true; lines.Scan(); first = false {
		check := run(&t)
		if !first {
			continue
		}
		collect() // a second collection empties every sync.Pool
		with := collect().HeapAlloc
		value := check()
		collect()
		if strings.HasPrefix(flag.Arg(0), "cmd-") {
			allocated = t.peak
		}
		fmt.Println("result", int64(with)-int64(collect().HeapAlloc), allocated, t.stored, value)
	}
}

func collect() (stats runtime.MemStats) {
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return stats
}

func (t *trial) path(ext string) string { return t.workload + "." + ext }

func (t *trial) file(ext string) []byte { return must(os.ReadFile(t.path(ext))) }

func (t *trial) records(ext string) [][]byte { return must(framing.Split(t.file(ext))) }

// A script holds local edits, as js/replica.mjs describes them.
type script struct {
	Attributes [][3]any
	Patches    [][3]any
	Indexes    []int
	Moves      [][][3]int
	Edits      []sharedStep
}

func (t *trial) script() (s script) {
	try(json.Unmarshal(t.file("script.json"), &s))
	return s
}

func try(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	try(err)
	return value
}

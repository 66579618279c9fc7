// Package suite lists what the benchmark measures, and makes the workloads.
package suite

// A Job is one task, as the runners name it, on one workload.
type Job struct {
	Task, Workload string
	// Want names the workload's check value that the result must equal.
	// It is empty for a task that builds no document.
	Want string
}

// A Target is the least speed, as a multiple of a rival's, that a row should reach.
// A zero Factor reports the ratio and asks for nothing.
type Target struct {
	Rival  string
	Factor float64
	// Job, if set, makes the rival another job than the row's: one of Peer, or else of xtxp.
	Job  *Job
	Peer string
}

// IsOwn reports whether the rival is a job of the Go runner.
func (t Target) IsOwn() bool { return t.Job != nil && t.Peer == "" }

// A Cost is what a row compares.
type Cost int

// The costs.
const (
	Time   Cost = iota
	Memory      // the live heap of what the task built
	Stored      // the size of what the task opened
)

// A Row is one line of the results.
type Row struct {
	ID, Title string // titles give the sizes at scale 1
	Job
	Cost    Cost
	Engines []string // who runs the job
	Targets []Target
	// Forms gives a peer tasks to run in place of the job's. The one that costs least counts.
	Forms map[string][]string
}

// The engines.
const (
	XTXP = "xtxp"
	Yrs  = "Yrs"
	Loro = "Loro"
	Yjs  = "Yjs"
)

var (
	onYrs  = []string{XTXP, Yrs, Yjs}
	onLoro = []string{XTXP, Loro}
	onAll  = []string{XTXP, Yrs, Loro, Yjs}
	alone  = []string{XTXP}
)

func yrs(factor float64) Target  { return Target{Rival: Yrs, Factor: factor} }
func loro(factor float64) Target { return Target{Rival: Loro, Factor: factor} }

func etree(workload string) Target {
	return Target{Rival: "etree's parse", Factor: 2, Job: &Job{"parse", workload, ""}}
}

func row(id, title string, job Job, engines []string, targets ...Target) Row {
	return Row{ID: id, Title: title, Job: job, Engines: engines, Targets: targets}
}

// shared is a row on a map, an array or a text, as the workloads are named.
func shared(workload, task, title string) Row {
	return row(workload+"-"+task, title, Job{"shared-" + task, workload, "json"}, onAll, yrs(2), loro(2))
}

func memory(r Row) Row {
	r.Cost = Memory
	return r
}

func stored(r Row) Row {
	r.Cost = Stored
	return r
}

// Compared are the rows that are measured against peers.
var Compared = []Row{
	row("apply-drag", "Apply 200,000 updates: drag", Job{"apply", "drag", "hash"}, onYrs, yrs(2)),
	row("apply-mixed", "Apply 100,000 updates: mixed", Job{"apply", "mixed", "hash"}, onYrs, yrs(2)),
	row("apply-wide", "Apply 100,000 updates: wide", Job{"apply", "wide", "hash"}, onYrs, yrs(2)),
	row("apply-typing", "Apply 259,778 updates: typing", Job{"apply", "typing", "hash"}, onYrs, yrs(2)),
	row("load-drawing", "Load a drawing of 100,000 elements", Job{"load", "drawing", "hash"}, onYrs, yrs(3)),
	row("load-mixed", "Load the state after mixed", Job{"load", "mixed", "hash"}, onYrs, yrs(3)),
	row("load-corpus", "Load the corpus files", Job{"load", "corpus", "hash"}, onYrs, yrs(3)),
	row("load-v2", "Load the drawing from update format v2", Job{"load-v2", "drawing", "hash"}, onYrs, yrs(2)),
	row("hash-drawing", "Load and hash the drawing", Job{"load-hash", "drawing", "hash"}, onYrs, yrs(2)),
	row("hash-corpus", "Load and hash the corpus files", Job{"load-hash", "corpus", "hash"}, onYrs, yrs(2)),
	row("encode-drawing", "Encode the drawing", Job{"encode", "drawing", "hash"}, onYrs, yrs(2)),
	row("encode-mixed", "Encode the state after mixed", Job{"encode", "mixed", "hash"}, onYrs, yrs(2)),
	row("canonical", "Write the drawing as canonical XML", Job{"canonical", "drawing", "hash"}, onYrs, yrs(2)),
	memory(row("memory", "Live memory of the loaded drawing", Job{"load", "drawing", "hash"}, onYrs, yrs(4))),
	memory(row("memory-mixed", "Live memory of the state after mixed", Job{"load", "mixed", "hash"}, onYrs, yrs(4))),
	memory(row("memory-corpus", "Live memory of the corpus files", Job{"load", "corpus", "hash"}, onYrs, yrs(4))),
	row("local-attribute", "100,000 local attribute writes", Job{"set-attr", "attributes", "hash"}, onYrs, yrs(2)),
	row("local-typing", "259,778 local keystrokes", Job{"type", "keystrokes", "hash"}, onYrs, yrs(2)),
	row("local-insert", "100,000 local inserts at random indexes", Job{"insert", "inserts", "shape"}, onAll, yrs(50), loro(2)),
	row("shuffled", "Apply 20,000 updates, fully shuffled", Job{"apply", "shuffled", "hash"}, onYrs,
		yrs(100), Target{Rival: "xtxp in order", Factor: 1 / 3., Job: &Job{"apply", "ordered", "hash"}}),
	row("same-spot", "Apply inserts at one spot by 8,000 clients", Job{"apply", "same-spot", "hash"}, onYrs, yrs(20)),
	row("move-local", "100,000 local moves", Job{"move", "moves", "shape"}, onLoro, loro(2)),
	row("move-import", "Apply 100,000 moves", Job{"move-import", "moves", "shape"}, onLoro, loro(2)),
	memory(row("move-memory", "Live memory after those moves", Job{"move-import", "moves", "shape"}, onLoro, loro(0))),
	row("move-concurrent", "Apply 2 × 5,000 concurrent moves, reading after each", Job{"move-concurrent", "concurrent", "shape"}, onLoro, loro(10)),
	row("diff", "200 diffs for a peer that lacks one edit", Job{"diff", "mixed", "hash"}, onYrs, yrs(1)),
	row("snapshot", "200 snapshot hashes", Job{"snapshot", "mixed", "snapshot"}, onYrs, yrs(1)),
	row("import-drawing", "Import the drawing's XML", Job{"import", "files", "hash"}, alone, etree("files")),
	row("import-corpus", "Import the corpus files", Job{"import", "corpus", "hash"}, alone, etree("corpus")),
	shared("map", "edit", "Map of 100,000 records: 100,000 local field edits"),
	shared("map", "apply", "Map: apply those edits from 8 clients"),
	shared("map", "load", "Map: load the state"),
	shared("map", "json", "Map: read as JSON"),
	shared("array", "edit", "Array: 100,000 local inserts at random indexes"),
	shared("array", "apply", "Array: apply those inserts"),
	shared("array", "load", "Array: load the state"),
	shared("array", "json", "Array: read as JSON"),
	shared("text", "edit", "Text: 100,000 local keystrokes at 8 cursors"),
	shared("text", "apply", "Text: apply them from 8 clients typing at once"),
	shared("text", "load", "Text: load the state"),
	shared("text", "json", "Text: read as JSON"),
}

// Own are the rows that only scale mode and the Go benchmarks run.
// A new one needs a line here and a task in the runner.
var Own = []Row{
	row("undo", "Undo an edit of each element", Job{"undo", "files", "hash"}, alone),
	row("events", "Apply mixed with a subscriber", Job{"events", "mixed", "hash"}, alone),
	row("events-moves", "Apply moves with a subscriber", Job{"move-events", "moves", "shape"}, alone),
	row("at", "Open an earlier snapshot", Job{"at", "files", "hash"}, alone),
	row("restore", "Restore an earlier snapshot", Job{"restore", "files", "hash"}, alone),
	row("export", "Export XML", Job{"export", "files", "hash"}, alone),
	row("to-v2", "Convert the drawing to update format v2", Job{"to-v2", "drawing", "hash"}, alone),
	row("rich-typing", "Type with marks, formatting as it goes", Job{"rich-type", "keystrokes", "hash"}, alone),
	row("rich-cursor", "Type at byte offsets, following a relative position", Job{"rich-cursor", "keystrokes", "hash"}, alone),
	row("rich-runs", "Read the typed text as runs 100 times", Job{"rich-runs", "keystrokes", "hash"}, alone),
	row("observe", "Apply the map's edits with an observer", Job{"observe", "map", "json"}, alone),
	row("decode", "Decode the map into structs", Job{"decode", "map", "json"}, alone),
	row("assign", "Assign the edited records to the map", Job{"assign", "map", "json"}, alone),
	row("full-hash", "Hash all that the map holds", Job{"full-hash", "map", "json"}, alone),
	row("fork", "Fork a session after mixed, and read the fork", Job{"fork", "mixed", "hash"}, alone),
	row("merge", "Merge a fork that holds mixed", Job{"merge", "mixed", "hash"}, alone),
	row("preview", "Preview that fork", Job{"preview", "mixed", "hash"}, alone),
	row("redline", "Redline that fork", Job{"redline", "mixed", "hash"}, alone),
	row("cmd-import", "xtxp import", Job{"cmd-import", "files", "hash"}, alone),
	row("cmd-export", "xtxp export", Job{"cmd-export", "files", "hash"}, alone),
	row("cmd-json", "xtxp export --json", Job{"cmd-json", "map", "json"}, alone),
	row("cmd-hash", "xtxp hash", Job{"cmd-hash", "files", "hash"}, alone),
	row("cmd-edit", "xtxp edit", Job{"cmd-edit", "files", "edited"}, alone),
	row("cmd-compact", "xtxp compact", Job{"cmd-compact", "mixed", "hash"}, alone),
	row("cmd-diff", "xtxp diff", Job{"cmd-diff", "files", "ours"}, alone),
	row("cmd-patch", "xtxp patch", Job{"cmd-patch", "files", "ours"}, alone),
	row("cmd-merge", "xtxp merge", Job{"cmd-merge", "files", "merged"}, alone),
	row("cmd-serve", "xtxp serve on a new XML file, until it is ready", Job{"cmd-serve", "files", "hash"}, alone),
	row("cmd-restart", "xtxp serve on its data folder, until it is ready", Job{"cmd-restart", "files", "hash"}, alone),
	row("cmd-copy", "xtxp copy", Job{"cmd-copy", "files", "hash"}, alone),
	row("cmd-peer", "xtxp peer", Job{"cmd-peer", "files", "hash"}, alone),
	row("cmd-peer-edit", "xtxp peer --data --ops", Job{"cmd-peer-edit", "files", "edited"}, alone),
	row("cmd-fork", "xtxp fork", Job{"cmd-fork", "files", "hash"}, alone),
	row("cmd-grant", "xtxp grant", Job{"cmd-grant", "files", "hash"}, alone),
	row("cmd-list", "xtxp sessions list", Job{"cmd-list", "files", "edited"}, alone),
	row("cmd-preview", "xtxp sessions preview", Job{"cmd-preview", "files", "edited"}, alone),
	row("cmd-redline", "xtxp sessions redline", Job{"cmd-redline", "files", "edited"}, alone),
	row("cmd-admit", "xtxp sessions merge", Job{"cmd-admit", "files", "edited"}, alone),
}

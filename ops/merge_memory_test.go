package ops_test

import (
	"runtime"
	"strings"
	"testing"

	"github.com/xtxp/xtxp/ops"
)

// A kilobyte of gzip holds a megabyte of parts. None is unique, so all must be aligned.
func TestASmallFileOfManyPartsTakesLittleMemory(t *testing.T) {
	for name, c := range map[string]struct {
		part  string
		count int
		mib   uint64 // the most that one call may allocate
	}{
		"words":    {"# ", 500_000, 110},
		"lines":    {"#\n", 500_000, 110},
		"elements": {`<a k="#"/>`, 40_000, 270},
	} {
		file := func(value string) string {
			return compressed(inRoot(strings.Repeat(strings.ReplaceAll(c.part, "#", value), c.count)))
		}
		base, ours, theirs := file("a"), file("b"), file("c")
		for way, run := range map[string]func(){
			"merge":     func() { merge(base, ours, theirs) },
			"diff":      func() { diff(base, ours) },
			"ApplyFile": func() { must(ops.ApplyFile(load(base), strings.NewReader(ours))) },
		} {
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			run()
			runtime.ReadMemStats(&after)
			if size := after.TotalAlloc - before.TotalAlloc; size > c.mib<<20 {
				t.Errorf("%s of %s allocated %d MiB", way, name, size>>20)
			}
		}
	}
}

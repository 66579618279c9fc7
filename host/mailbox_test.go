package host

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

func TestAnUnhurriedItemLeavesWithTheNextOrAfterItsPatience(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newMailbox[string](1<<10, func() {})
		want := func(after time.Duration, items ...string) {
			t.Helper()
			start := time.Now()
			got, _, _ := b.take(nil)
			if took := time.Since(start); took != after || !slices.Equal(got, items) {
				t.Errorf("got %q after %v, want %q after %v", got, took, items, after)
			}
		}
		for range 2 {
			b.add("own", 1, true)
			want(250*time.Millisecond, "own")

			b.add("own", 1, true)
			time.AfterFunc(time.Millisecond, func() { b.put("other", 1) })
			want(time.Millisecond, "own", "other")
		}
	})
}

//go:build linux

package main

import (
	"context"
	"log"
	"os"
	"slices"
	"testing"

	"github.com/xtxp/xtxp/internal/test/natstest"
	"github.com/xtxp/xtxp/internal/test/pgtest"
)

// Each of these returns where a new, empty store is. All flush a write to disk before they answer.

func embedded(f *fixture) string { return f.TempDir() }

func postgres(f *fixture) string { return pgtest.Start(f).Fresh(f) }

func jetStream(f *fixture) string {
	return natstest.Start(f, 1, natstest.Options{JetStream: "sync_interval: always"}).URL(0)
}

// A fixture stands in for a test, to the packages that start servers for tests.
type fixture struct {
	testing.TB // nil: they call only what follows
	cleanups   []func()
}

func (*fixture) Helper()                  {}
func (*fixture) Context() context.Context { return context.Background() }
func (f *fixture) Skip(args ...any)       { f.Fatal(args...) }
func (f *fixture) Cleanup(fn func())      { f.cleanups = append(f.cleanups, fn) }

func (f *fixture) Fatal(args ...any) {
	f.cleanUp()
	log.Fatal(args...)
}

func (f *fixture) TempDir() string {
	dir, err := os.MkdirTemp("", "xtxp-load")
	if err != nil {
		f.Fatal(err)
	}
	f.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

func (f *fixture) cleanUp() {
	cleanups := f.cleanups
	f.cleanups = nil
	for _, fn := range slices.Backward(cleanups) {
		fn()
	}
}

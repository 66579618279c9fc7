package host_test

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/xtxp/xtxp/host"
	"github.com/xtxp/xtxp/internal/net/wire"
	"github.com/xtxp/xtxp/internal/test/hosttest"
	"github.com/xtxp/xtxp/session"
	"github.com/xtxp/xtxp/store"
)

// With a delay that never runs out, only the shutdown makes a call.
func TestEditsAreToldTogetherAtShutdown(t *testing.T) {
	a := newApp(nil)
	o := a.options()
	o.ChangeDelay = time.Hour
	h := hosttest.Start(t, o)
	main, ana := h.Session(hosttest.Path), joinRaw(t, h.URL+"?token=ana:write")
	must(t, main.As("ben").Edit(t.Context(), setting("a", "1")))
	ana.set(wire.Update, 0, "b", "1")
	ana.send(wire.Message{Type: wire.Echo})
	ana.next(wire.Echo)
	must(t, main.As("ana").Edit(t.Context(), setting("c", "1")))
	if len(a.changes) > 0 {
		t.Fatal("a call came before the delay")
	}
	h.Restart()
	c := a.heard(t, "c")
	if c.Path != hosttest.Path || c.Session != session.Main || c.Version != 3 || !slices.Equal(c.Users, []string{"ben", "ana"}) {
		t.Errorf("the call has %+v", c)
	}
	read(t, h.Session(hosttest.Path))
	h.Restart()
	if len(a.changes) > 0 {
		t.Errorf("%+v was told again", <-a.changes)
	}
}

func TestADocumentThatIsNeverLeftAloneIsTold(t *testing.T) {
	a := newApp(nil)
	o := a.options()
	o.ChangeDelay = 50 * time.Millisecond
	h, ctx := hosttest.Start(t, o), hosttest.Context(t)
	for i := 0; len(a.changes) == 0; i++ {
		must(t, h.Session(hosttest.Path).Edit(ctx, setting("k", fmt.Sprint(i))))
	}
}

func TestForksAndMergesAreTold(t *testing.T) {
	a, h := startApp(t)
	main := h.Session(hosttest.Path)
	must(t, main.Fork(t.Context(), "draft"))
	must(t, h.Session(hosttest.Path+"@draft").As("cem").Edit(t.Context(), setting("k", "1")))
	if c := a.heard(t, "k"); c.Session != "draft" {
		t.Errorf("the call has %+v", c)
	}
	_, err := main.As("ana").Merge(t.Context(), "draft", 0)
	must(t, err)
	if c := a.heard(t, "k"); c.Session != session.Main || !slices.Equal(c.Users, []string{"cem"}) {
		t.Errorf("the call has %+v", c)
	}
}

func TestTheHookMayBlockFailAndEdit(t *testing.T) {
	a, entered, leave := newApp(nil), make(chan struct{}), make(chan struct{})
	var h *hosttest.Host
	var calls atomic.Int32
	o := a.options()
	o.OnChange = func(ctx context.Context, c host.Change) error {
		switch calls.Add(1) {
		case 1:
			close(entered)
			<-leave
			return errDatabase
		case 2:
			panic("index")
		case 3:
			if !slices.Equal(c.Users, []string{"ana", "ben"}) {
				t.Errorf("after two failures the call has %+v", c)
			}
			return h.Session(c.Path).Edit(ctx, setting("stamp", "1"))
		}
		return a.onChange(ctx, c)
	}
	h = hosttest.Start(t, o)
	must(t, h.Session(hosttest.Path).As("ana").Edit(t.Context(), setting("a", "1")))
	<-entered
	must(t, h.Session(hosttest.Path).As("ben").Edit(t.Context(), setting("b", "1")))
	close(leave)
	if c := a.heard(t, "stamp"); !slices.Equal(c.Users, []string{host.Application}) || metric(t, h, "xtxp_change_failures_total") != 2 {
		t.Errorf("the call has %+v", c)
	}
}

func TestAnUntoldChangeOutlivesItsHost(t *testing.T) {
	a := newApp(nil)
	var works atomic.Bool
	o := a.options()
	o.OnChange = func(ctx context.Context, c host.Change) error {
		if !works.Load() {
			return errDatabase
		}
		return a.onChange(ctx, c)
	}
	h := hosttest.Start(t, o)
	must(t, h.Session(hosttest.Path).As("ana").Edit(t.Context(), setting("a", "1")))
	h.Restart()
	works.Store(true)
	if c := a.heard(t, "a"); !slices.Equal(c.Users, []string{"ana"}) {
		t.Errorf("the call has %+v", c)
	}
	names, err := store.Names(t.Context(), h.Store)
	must(t, err)
	if !slices.Equal(names, []string{hosttest.Path}) {
		t.Errorf("a backup would take %q", names)
	}
}

func TestDamagedNoticesAreReplaced(t *testing.T) {
	first := hosttest.Start(t, host.Options{})
	must(t, first.Store.Create(t.Context(), store.Notices, store.Batch{Records: []store.Record{{Data: []byte("no JSON")}}}))
	a := newApp(nil)
	o := a.options()
	o.Name, o.Logger = first.Name, quiet
	h, err := host.New(first.Store, o)
	must(t, err)
	defer func() { must(t, h.Shutdown(t.Context())) }()
	must(t, h.Session(hosttest.Path).Edit(t.Context(), setting("a", "1")))
	a.heard(t, "a")
}

package host_test

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"testing"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/host"
	"github.com/xtxp/xtxp/internal/net/wire"
	"github.com/xtxp/xtxp/internal/test/hosttest"
	"github.com/xtxp/xtxp/session"
)

func TestEditsInProcessTakeTurnsUnderOneClientID(t *testing.T) {
	h := hosttest.Start(t, host.Options{})
	twin := h.Twin()
	c, main := joinRaw(t, twin.TokenURL(owner, session.Write)), h.Session(hosttest.Path)
	c.set(wire.Update, 0, "n", "100")
	c.send(wire.Message{Type: wire.Echo})
	c.next(wire.Echo)
	var all sync.WaitGroup
	for range 50 {
		all.Go(func() {
			must(t, main.Edit(t.Context(), func(tx *doc.Tx) error {
				text, _ := tx.Attr(tx.Root(), "n")
				n, err := strconv.Atoi(text)
				return errors.Join(err, tx.SetAttr(tx.Root(), "n", strconv.Itoa(n+1)))
			}))
		})
	}
	all.Wait()
	must(t, main.Edit(t.Context(), setting("done", "1")))
	c.await("done")
	if d := read(t, twin.Session(hosttest.Path)); attr(d, "n") != "150" || len(d.StateVector()) != 3 || d.Snapshot() != c.doc.Snapshot() {
		t.Errorf("n is %s, by the clients %v", attr(d, "n"), d.StateVector())
	}
}

func TestAFailedEditInProcessChangesNothing(t *testing.T) {
	h := hosttest.Start(t, host.Options{})
	main := h.Session(hosttest.Path)
	must(t, main.Edit(t.Context(), setting("first", "1")))
	err := main.Edit(t.Context(), func(tx *doc.Tx) error { return errors.Join(setting("bad", "1")(tx), errDatabase) })
	if !errors.Is(err, errDatabase) {
		t.Errorf("got %v", err)
	}
	func() {
		defer func() { _ = recover() }()
		_ = main.Edit(t.Context(), func(tx *doc.Tx) error { panic(setting("bad", "2")(tx)) })
	}()
	h.BeforeAppend(func() error { return errDatabase })
	wantCode(t, main.Edit(t.Context(), setting("bad", "3")), errcode.StoreFailed)
	h.BeforeAppend(nil)
	must(t, main.Edit(t.Context(), setting("good", "1")))
	if d := read(t, main); attr(d, "bad") != "" || attr(d, "good") != "1" {
		t.Errorf("bad is %q, and good %q", attr(d, "bad"), attr(d, "good"))
	}
	wantCode(t, h.Session("missing").Edit(t.Context(), setting("k", "1")), errcode.NoDocument)
	wantCode(t, h.Session(hosttest.Path+"@missing").Edit(t.Context(), setting("k", "1")), errcode.NoSession)
	wantCode(t, main.As("").Edit(t.Context(), setting("k", "1")), errcode.InvalidRequest)
}

func TestApplyTakesAllOrNothing(t *testing.T) {
	h := hosttest.Start(t, host.Options{})
	main := h.Session(hosttest.Path)
	d := read(t, main)
	first, second := setAttr(t, d, "a", "1"), setAttr(t, d, "a", "2")
	wantCode(t, main.Apply(t.Context(), second), errcode.MissingDependency)
	wantCode(t, main.Apply(t.Context(), []byte("no update")), errcode.MalformedUpdate)
	must(t, main.As("ana").Apply(t.Context(), first))
	if got := attr(read(t, main), "a"); got != "1" {
		t.Fatalf("the update that failed has come in: a is %q", got)
	}
	must(t, main.As("ben").Apply(t.Context(), second))
	if got := authorsOf(t, main); attr(read(t, main), "a") != "2" || !slices.Equal(got, []string{"ana", "ben"}) {
		t.Errorf("the authors are %q", got)
	}
}

func TestReviewAndVersionsInProcess(t *testing.T) {
	h, ctx := hosttest.Start(t, host.Options{}), t.Context()
	main, draft := h.Session(hosttest.Path).As("ana"), h.Session(hosttest.Path+"@draft").As("ben")
	h.Grant(ben, session.Read)
	must(t, h.Client(h.URL, ben).Fork(ctx, "draft", nil)) // which only that key may open
	must(t, main.MakeVersion(ctx, "v1"))
	must(t, draft.Edit(ctx, setting("k", "1")))
	revisions, err := main.Redline(ctx, "draft")
	must(t, err)
	preview, err := main.Preview(ctx, "draft")
	must(t, err)
	if len(revisions) != 1 || revisions[0].User != "ben" || attr(preview, "k") != "1" || attr(read(t, main), "k") != "" {
		t.Fatalf("the redline is %v", revisions)
	}
	_, err = main.Merge(ctx, "draft", 0)
	must(t, err)
	must(t, main.Discard(ctx, "draft"))
	wantCode(t, draft.Edit(ctx, setting("k", "2")), errcode.NoSession)
	old, err := main.ReadVersion(ctx, "v1")
	must(t, err)
	versions, err := main.Versions(ctx)
	must(t, err)
	if attr(read(t, main), "k") != "1" || attr(old, "k") != "" || len(versions) != 1 || versions[0].User != "ana" {
		t.Fatalf("the versions are %+v", versions)
	}
	must(t, main.RestoreVersion(ctx, "v1"))
	must(t, main.DropVersion(ctx, "v1"))
	wantCode(t, main.RestoreVersion(ctx, "v1"), errcode.NoVersion)
	if got := authorsOf(t, main); attr(read(t, main), "k") != "" || !slices.Equal(got, []string{"ben", "ana"}) {
		t.Errorf("the authors are %q", got)
	}
}

func TestGrantsInProcessFromTwoHosts(t *testing.T) {
	h := hosttest.Start(t, host.Options{})
	hosts := []*hosttest.Host{h, h.Twin()}
	var all sync.WaitGroup
	for i := range 40 {
		all.Go(func() {
			key := session.KeyOf(hosttest.Key(fmt.Sprint(i)))
			must(t, hosts[i%2].Session(hosttest.Path).Grant(t.Context(), key, session.Write))
			must(t, hosts[1-i%2].Authorize(t.Context(), hosttest.Path, key, session.Write))
		})
	}
	all.Wait()
}

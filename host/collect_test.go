package host_test

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/host"
	"github.com/xtxp/xtxp/internal/net/wire"
	"github.com/xtxp/xtxp/internal/test/hosttest"
	"github.com/xtxp/xtxp/internal/test/natstest"
	"github.com/xtxp/xtxp/peer"
	"github.com/xtxp/xtxp/session"
	"github.com/xtxp/xtxp/store"
	"github.com/xtxp/xtxp/store/bolt"
	"github.com/xtxp/xtxp/store/nats"
)

func canonicalOf(t *testing.T, d *doc.Doc) string {
	var xml strings.Builder
	must(t, d.WriteCanonical(&xml))
	return xml.String()
}

func wantSame(t *testing.T, got, want *doc.Doc) {
	t.Helper()
	if a, b := canonicalOf(t, got), canonicalOf(t, want); a != b {
		t.Errorf("got %s\nwant %s", a, b)
	}
}

// removeFirst removes the root's first child, which it first gives the secret.
func removeFirst(t *testing.T, d *doc.Doc) {
	_, err := d.Update(func(tx *doc.Tx) error {
		first, _ := slices.Collect(tx.Children(tx.Root()))[0].Element()
		return errors.Join(tx.SetAttr(first, "note", secret), tx.Remove(first))
	})
	must(t, err)
}

// filesIn returns the bytes of all files in a folder.
func filesIn(t *testing.T, dir string) (all []byte) {
	names, err := filepath.Glob(filepath.Join(dir, "*"))
	must(t, err)
	for _, name := range names {
		data, _ := os.ReadFile(name) // a draft may have gone since
		all = append(all, data...)
	}
	return all
}

func ownersState(h *hosttest.Host) []byte {
	return h.Peer(h.URL, peer.Options{Key: owner}).Doc().State()
}

func TestACollectionLeavesNothingInTheFilesAndReplicasStillMerge(t *testing.T) {
	h, ctx := hosttest.Start(t, host.Options{}), hosttest.Context(t)
	author, away := h.Peer(h.URL, peer.Options{Key: owner}), h.Peer(h.URL, peer.Options{Key: owner})
	stock := joinRaw(t, h.TokenURL(owner, session.Write))
	paste(t, author, func() { syncPeer(t, away) })
	away.SetOffline(true)
	setAttr(t, away.Doc(), "offline", "work")
	var bulk strings.Builder
	for bulk.Len() < 1<<20 {
		bulk.WriteString(rand.Text())
	}
	setAttr(t, author.Doc(), "bulk", bulk.String())
	setAttr(t, author.Doc(), "bulk", "")
	removeFirst(t, author.Doc())
	syncPeer(t, author)
	wantSecret(t, "the folder at first", filesIn(t, h.Dir), true)

	_, err := h.Client(h.URL, owner).Collect(ctx, 0)
	must(t, err)
	files := filesIn(t, h.Dir)
	wantSecret(t, "the folder", files, false)
	wantSecret(t, "a writer's first sync", ownersState(h), false)
	if len(files) > 256<<10 {
		t.Errorf("the folder still has %d bytes", len(files))
	}

	// Those who still have the content do not bring it back.
	away.SetOffline(false)
	syncPeer(t, away)
	stock.send(wire.Message{Type: wire.Step2, Data: author.Doc().State()})
	stock.sync()
	syncPeer(t, author)
	newcomer := h.Peer(h.URL, peer.Options{Key: owner}).Doc()
	for _, d := range []*doc.Doc{author.Doc(), away.Doc(), stock.doc} {
		wantSame(t, d, newcomer)
	}
	if attr(newcomer, "offline") != "work" {
		t.Error("the offline edit is lost")
	}
	wantSecret(t, "the folder at last", filesIn(t, h.Dir), false)
}

func TestWhoMayCollectAndWhatStays(t *testing.T) {
	h, ctx := hosttest.Start(t, host.Options{}), hosttest.Context(t)
	h.Grant(ben, session.Write)
	admin, writer := h.Client(h.URL, owner), h.Client(h.URL, ben)
	must(t, admin.Fork(ctx, "draft", nil))
	paste(t, h.Peer(h.URL, peer.Options{Key: owner}), func() {
		must(t, errors.Join(writer.Fork(ctx, "bens", nil), admin.MakeVersion(ctx, "v1")))
	})
	collect := func(c *peer.Client, age time.Duration) error {
		_, err := c.Collect(ctx, age)
		return err
	}
	wantCode(t, collect(writer, 0), errcode.NotOwner)
	wantCode(t, collect(h.Client(h.URL+"@draft", owner), 0), errcode.InvalidRequest)
	wantCode(t, collect(admin, -time.Second), errcode.InvalidRequest)
	wantCode(t, h.Collect(ctx, hosttest.Path, -time.Second), errcode.InvalidRequest)
	wantCode(t, h.Collect(ctx, "typo.svg", 0), errcode.NoDocument)

	forks, err := admin.Collect(ctx, 0)
	if err != nil || !slices.Equal(forks, []string{"draft", "bens"}) {
		t.Fatalf("the forks are %v: %v", forks, err)
	}
	must(t, errors.Join(admin.DropVersion(ctx, "v1"), collect(admin, 0)))
	wantSecret(t, "a document with a fork", ownersState(h), true)
	must(t, errors.Join(admin.Discard(ctx, "bens"), collect(admin, 0)))
	wantSecret(t, "a document without", ownersState(h), false)

	paste(t, h.Peer(h.URL, peer.Options{Key: owner}), func() {})
	must(t, collect(admin, time.Hour))
	wantSecret(t, "a document whose past is young", ownersState(h), true)
}

// A stoppedStore fails as a host's crash would make it: before a checkpoint, or before a purge.
type stoppedStore struct {
	store.Eraser
	checkpoints bool
}

type stoppedLog struct{ store.Log }

var errStopped = errcode.StoreFailed.Errorf("the test has stopped the store")

func (s stoppedStore) Purge(context.Context, string) error { return errStopped }

func (s stoppedStore) Open(ctx context.Context, name string) (store.Log, error) {
	log, err := s.Eraser.Open(ctx, name)
	if err != nil || s.checkpoints {
		return log, err
	}
	return stoppedLog{log}, nil
}

func (stoppedLog) Checkpoint(context.Context, uint64, []byte) error { return errStopped }

func TestACollectionIsFinishedAfterACrash(t *testing.T) {
	for _, checkpoints := range []bool{false, true} {
		h, ctx := hosttest.Start(t, host.Options{}), hosttest.Context(t)
		paste(t, h.Peer(h.URL, peer.Options{Key: owner}), func() {})
		must(t, h.Shutdown(ctx))
		dying, err := host.New(stoppedStore{h.Store.(store.Eraser), checkpoints}, host.Options{Name: h.Name, Logger: quiet})
		must(t, err)
		wantCode(t, dying.Collect(ctx, hosttest.Path, 0), errcode.StoreFailed)
		crashed := t.TempDir()
		must(t, os.CopyFS(crashed, os.DirFS(h.Dir)))
		must(t, dying.Shutdown(ctx))
		wantSecret(t, "the folder of the crash", filesIn(t, crashed), true)

		s, err := bolt.Open(crashed)
		must(t, err)
		next, err := host.New(s, host.Options{Name: h.Name, Logger: quiet})
		must(t, err)
		must(t, next.Authorize(ctx, hosttest.Path, session.KeyOf(owner), session.Read))
		eventually(t, "the next host erases it", func() bool { return !strings.Contains(string(filesIn(t, crashed)), secret) })
		must(t, errors.Join(next.Shutdown(ctx), s.Close()))
	}
}

// A countingStore counts how often a document is loaded.
type countingStore struct {
	store.Eraser
	loads *atomic.Int32
}

type countingLog struct {
	store.Log
	loads *atomic.Int32
}

func (s countingStore) Open(ctx context.Context, name string) (store.Log, error) {
	log, err := s.Eraser.Open(ctx, name)
	if err != nil {
		return nil, err
	}
	return countingLog{log, s.loads}, nil
}

func (l countingLog) Next(ctx context.Context) (store.Batch, error) {
	batch, err := l.Log.Next(ctx)
	if len(batch.Checkpoint) > 0 {
		l.loads.Add(1)
	}
	return batch, err
}

// storeWithPast returns a store in which the secret was overwritten just now.
func storeWithPast(t *testing.T, dir string) *bolt.Store {
	d, err := doc.Import(strings.NewReader(hosttest.Drawing))
	must(t, err)
	m, err := session.New(session.Address{Host: "example.com", Path: hosttest.Path, Name: session.Main}, session.Config{Owner: session.KeyOf(owner), Genesis: d.State()})
	must(t, err)
	log := store.Batch{Checkpoint: m.Checkpoint()}
	for _, value := range []string{secret, "nothing"} {
		edit := session.Edit{Session: "c", Parent: session.Main, By: session.KeyOf(owner), Update: setAttr(t, d, "note", value), Claim: true}
		record, err := m.Prepare(session.At(time.Now(), edit))
		must(t, errors.Join(err, m.Apply(record).Err))
		log.Records = append(log.Records, store.Record{Data: record})
	}
	s, err := bolt.Open(dir)
	must(t, err)
	must(t, s.Create(t.Context(), hosttest.Path, log))
	return s
}

func TestAHostCollectsPastAnAgeWhatNobodyOpens(t *testing.T) {
	const day = 24 * time.Hour
	for _, age := range []time.Duration{0, 10 * day} {
		dir := t.TempDir()
		synctest.Test(t, func(t *testing.T) {
			s := countingStore{storeWithPast(t, dir), new(atomic.Int32)}
			h, err := host.New(s, host.Options{Name: "example.com", CollectAfter: age, Logger: quiet})
			must(t, err)
			after := func(d time.Duration) []byte {
				time.Sleep(d)
				synctest.Wait()
				return filesIn(t, dir)
			}
			wantSecret(t, "the folder before the age", after(9*day+time.Hour), true)
			wantSecret(t, "the folder after the age", after(2*day), age == 0)
			after(15 * day)
			loads := s.loads.Load()
			after(30 * day)
			if more := s.loads.Load() - loads; more > 0 {
				t.Errorf("a document at rest was loaded %d more times", more)
			}
			must(t, errors.Join(h.Shutdown(t.Context()), s.Close()))
		})
	}
	_, err := host.New(nil, host.Options{Name: "example.com", CollectAfter: -time.Hour})
	wantCode(t, err, errcode.InvalidRequest)
}

func TestHostsOnOneNATSLogAgreeOnACollection(t *testing.T) {
	ctx, url := hosttest.Context(t), natstest.Start(t, 1, natstest.Options{}).URL(0)
	var hosts []*hosttest.Host
	for range 2 {
		s, err := nats.Open(ctx, url, nats.Options{})
		must(t, err)
		t.Cleanup(func() { must(t, s.Close()) })
		hosts = append(hosts, hosttest.StartOn(t, s, host.Options{Name: "example.com"}))
	}
	a, b := hosts[0], hosts[1]
	a.Add(hosttest.Path, hosttest.Drawing, doc.Linked)
	onA, onB := a.Peer(a.URL, peer.Options{Key: owner}), b.Peer(b.URL, peer.Options{Key: owner})
	paste(t, onB, func() {})
	removeFirst(t, onB.Doc())
	syncPeer(t, onB)
	must(t, a.Collect(ctx, hosttest.Path, 0))
	setAttr(t, onB.Doc(), "later", "1")
	syncPeer(t, onB)
	syncPeer(t, onA)
	for _, h := range hosts {
		newcomer := h.Peer(h.URL, peer.Options{Key: owner}).Doc()
		wantSecret(t, "a writer's first sync", newcomer.State(), false)
		if newcomer.Snapshot() != onA.Doc().Snapshot() || newcomer.Snapshot() != onB.Doc().Snapshot() {
			t.Error("the replicas have different versions")
		}
	}
}

package cluster

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/test/natstest"
	"github.com/xtxp/xtxp/internal/test/pgtest"
	"github.com/xtxp/xtxp/peer"
	"github.com/xtxp/xtxp/session"
	"github.com/xtxp/xtxp/store"
	"github.com/xtxp/xtxp/store/nats"
	"github.com/xtxp/xtxp/store/postgres"
	"github.com/xtxp/xtxp/tree"
)

const size = 3

// A cluster is three hosts, and their three NATS servers unless they are on PostgreSQL.
type cluster struct {
	*fleet
	servers *natstest.Cluster
	store   store.Store
}

func startCluster(tb testing.TB, o natstest.Options, flags ...string) *cluster {
	servers := natstest.Start(tb, size, o)
	s, err := nats.Open(tb.Context(), servers.URL(0), nats.Options{})
	ok(tb, err)
	tb.Cleanup(func() { ok(tb, s.Close()) })
	flags = append(flags, "--nats", servers.URL(0)+","+servers.URL(1)+","+servers.URL(2))
	return &cluster{startFleet(tb, size, flags...), servers, s}
}

func startOnPostgres(tb testing.TB, server *pgtest.Server, hosts int, flags ...string) *cluster {
	url := server.Fresh(tb)
	s, err := postgres.Open(tb.Context(), url, postgres.Options{})
	ok(tb, err)
	tb.Cleanup(func() { ok(tb, s.Close()) })
	return &cluster{fleet: startFleet(tb, hosts, append(flags, "--postgres", url)...), store: s}
}

func bounded(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	t.Cleanup(cancel)
	return ctx
}

func TestClusterSurvivesAHostAndThenTheLeader(t *testing.T) {
	t.Parallel()
	c := startCluster(t, natstest.Options{})
	survive(t, c, func() { c.servers.Kill(c.servers.Leader("XTXP")) })
}

func TestClusterSurvivesAHostAndThenACrashOfPostgreSQL(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t)
	survive(t, startOnPostgres(t, server, size), func() {
		server.Stop("immediate")
		server.Resume()
	})
}

// survive plays the vectors and writes a ledger, while a host is killed and then the store is harmed.
func survive(t *testing.T, c *cluster, harm func()) {
	ctx, vectors := bounded(t), readVectors(t)
	for _, v := range vectors {
		create(t, c.store, v.name, *v.Seed)
	}
	create(t, c.store, "ledger", "<ledger/>")

	var work sync.WaitGroup
	defer work.Wait()
	var next, played atomic.Int64
	var ledger ledger
	killing, killed := context.WithCancel(ctx)
	defer killed()
	for i := range size {
		work.Go(func() {
			for n := next.Add(1); n <= int64(len(vectors)); n = next.Add(1) {
				if n > int64(len(vectors))*3/4 { // however fast the machine, these come after the kills
					<-killing.Done()
				}
				if err := vectors[n-1].play(ctx, c.fleet, int(n)); err != nil {
					t.Errorf("%s: %v", vectors[n-1].name, err)
				}
				played.Add(1)
			}
		})
		work.Go(func() {
			for n := 0; played.Load() < int64(len(vectors)) && n < 2000 && ctx.Err() == nil; n++ {
				if err := ledger.write(ctx, c.fleet, i, fmt.Sprintf("e%d-%d", i, n)); err != nil {
					t.Errorf("ledger: %v", err)
				}
			}
		})
	}
	var beforeKills []int
	for i, kill := range []func(){func() { c.kill(0) }, harm} {
		until(ctx, t, "more vectors are played", func() bool {
			return played.Load() >= int64((i+1)*len(vectors)/4) && len(ledger.acknowledged()) > 0
		})
		kill()
		beforeKills = append(beforeKills, len(ledger.acknowledged()))
	}
	killed()
	work.Wait()
	entries := ledger.acknowledged()
	t.Logf("%d vectors; %d acknowledged entries, %v of them before the kills", len(vectors), len(entries), beforeKills)
	if len(entries) == beforeKills[1] {
		t.Error("the kills did not fall in the midst of the work")
	}

	c.start(0) // cold: it knows only what the store has
	var hashes []string
	for i := range size {
		for _, v := range vectors {
			if err := v.want.Check(c.open(ctx, t, v.name, owner, i).Doc()); err != nil {
				t.Errorf("%s on host %d: %v", v.name, i, err)
			}
		}
		p := c.open(ctx, t, "ledger", owner, i)
		for _, name := range entries {
			if !hasAttr(p, name) {
				t.Errorf("host %d has lost the acknowledged entry %s", i, name)
			}
		}
		hash, err := p.Doc().Hash()
		ok(t, err)
		hashes = append(hashes, hash)
		if hash != hashes[0] {
			t.Errorf("the hosts' hashes differ: %v", hashes)
		}
	}
	t.Run("revocation", func(t *testing.T) { checkRevocation(ctx, t, c) })
}

// A ledger remembers acknowledged edits. Each comes from a peer that then
// leaves for good, so that nobody can make up for a loss by sending it again.
type ledger struct {
	mu    sync.Mutex
	names []string
}

func (l *ledger) write(ctx context.Context, f *fleet, host int, name string) error {
	p, err := peer.Open(ctx, urlOf("ledger"), f.as(owner, host))
	if err != nil {
		return err
	}
	if err := errors.Join(setAttr(p, name, "x"), p.Sync(ctx), p.Close()); err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.names = append(l.names, name)
	return nil
}

func (l *ledger) acknowledged() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.names
}

func hasAttr(p *peer.Peer, name string) (has bool) {
	_ = p.Doc().View(func(v *tree.View) error { // fn returns no error
		_, has = v.Attr(v.Root(), name)
		return nil
	})
	return has
}

func checkRevocation(ctx context.Context, t *testing.T, c *cluster) {
	create(t, c.store, "guarded", "<a/>")
	guest := newKey()
	admin, err := peer.Dial(ctx, urlOf("guarded"), c.as(owner, 1))
	ok(t, err)
	defer admin.Close()
	ok(t, admin.Grant(ctx, session.KeyOf(guest), session.Write))
	var guests []*peer.Peer
	for i := range size {
		p := c.open(ctx, t, "guarded", guest, i)
		ok(t, errors.Join(setAttr(p, fmt.Sprint("early", i), "x"), p.Sync(ctx)))
		guests = append(guests, p)
	}

	ok(t, admin.Grant(ctx, session.KeyOf(guest), session.None))
	for i, p := range guests {
		ok(t, setAttr(p, fmt.Sprint("late", i), "x"))
		if _, err := peer.Dial(ctx, urlOf("guarded"), c.as(guest, i)); !errors.Is(err, errcode.Revoked) {
			t.Errorf("host %d answered a revoked key with %v", i, err)
		}
	}
	for i, p := range guests {
		until(ctx, t, "the open connection is closed", func() bool { return p.Status().Stopped })
		var got strings.Builder
		ok(t, c.open(ctx, t, "guarded", owner, i).Doc().WriteCanonical(&got))
		if want := `<a early0="x" early1="x" early2="x"/>`; got.String() != want {
			t.Errorf("host %d has %s, want %s", i, &got, want)
		}
	}
}

func TestClusterActsAsOneHost(t *testing.T) {
	t.Parallel()
	ctx, c := bounded(t), startCluster(t, natstest.Options{})

	t.Run("presence crosses hosts", func(t *testing.T) {
		create(t, c.store, "presence", "<a/>")
		ana := c.open(ctx, t, "presence", owner, 0)
		ok(t, ana.SetPresence("Ana"))
		ben := c.open(ctx, t, "presence", owner, 1)
		until(ctx, t, "Ben sees Ana", func() bool { return string(ben.Presence()[ana.Doc().Client()]) == `"Ana"` })
		ok(t, ana.Close())
		until(ctx, t, "Ben sees her leave", func() bool { return len(ben.Presence()) == 0 })
	})

	t.Run("a deletion holds on every host", func(t *testing.T) {
		create(t, c.store, "deleted", "<a/>")
		var writers sync.WaitGroup
		for i := range size {
			p := c.open(ctx, t, "deleted", owner, i)
			writers.Go(func() {
				var err error
				for err == nil {
					err = errors.Join(setAttr(p, fmt.Sprint("by", i), "x"), p.Sync(ctx))
				}
				if !errors.Is(err, errcode.DocumentDeleted) {
					t.Errorf("the peer of host %d ends with %v", i, err)
				}
			})
		}
		admin, err := peer.Dial(ctx, urlOf("deleted"), c.as(owner, 0))
		ok(t, err)
		defer admin.Close()
		err = admin.Delete(ctx)
		writers.Wait()
		ok(t, err)
		for i := range size {
			if _, err := peer.Open(ctx, urlOf("deleted"), c.as(owner, i)); !errors.Is(err, errcode.DocumentDeleted) {
				t.Errorf("host %d answers %v", i, err)
			}
		}
	})

	t.Run("a client ID has one owner", func(t *testing.T) {
		create(t, c.store, "clients", "<a/>")
		admin, err := peer.Dial(ctx, urlOf("clients"), c.as(owner, 0))
		ok(t, err)
		defer admin.Close()
		ok(t, admin.Grant(ctx, session.Anyone, session.Write))
		var admitted atomic.Int64
		var rivals sync.WaitGroup
		for i := range size {
			rivals.Go(func() {
				o := c.as(newKey(), i)
				o.Client = 7
				if p, err := peer.Open(ctx, urlOf("clients"), o); err == nil {
					if errors.Join(setAttr(p, fmt.Sprint("by", i), "x"), p.Sync(ctx), p.Close()) == nil {
						admitted.Add(1)
					}
				}
			})
		}
		rivals.Wait()
		if n := admitted.Load(); n != 1 {
			t.Errorf("%d keys wrote as client 7", n)
		}
	})

	t.Run("large updates and checkpoints", func(t *testing.T) {
		create(t, c.store, "large", "<a/>")
		writer, reader := c.open(ctx, t, "large", owner, 0), c.open(ctx, t, "large", owner, 1)
		for i := range 3 { // each is past NATS's limit of 1 MiB, and together they call for a checkpoint
			var big strings.Builder // that stays large in a checkpoint
			for big.Len() < 3<<19 {
				big.WriteString(rand.Text())
			}
			ok(t, errors.Join(setAttr(writer, fmt.Sprint("big", i), big.String()), writer.Sync(ctx)))
		}
		until(ctx, t, "a host writes a checkpoint", func() bool {
			log, err := c.store.Open(ctx, "large")
			ok(t, err)
			defer log.Close()
			first, err := log.Next(ctx)
			ok(t, err)
			return len(first.Checkpoint) > 1<<20
		})
		ok(t, errors.Join(setAttr(writer, "tail", "x"), writer.Sync(ctx), reader.Sync(ctx)))
		for _, p := range []*peer.Peer{reader, c.open(ctx, t, "large", owner, 2)} {
			if p.Doc().Snapshot() != writer.Doc().Snapshot() || !hasAttr(p, "big2") || !hasAttr(p, "tail") {
				t.Error("a peer on another host has another document")
			}
		}
	})

	t.Run("without NATS nothing is acknowledged", func(t *testing.T) {
		create(t, c.store, "outage", "<a/>")
		p := c.open(ctx, t, "outage", owner, 0)
		for i := range size {
			if status := c.health(i); status != http.StatusOK {
				t.Errorf("host %d has status %d", i, status)
			}
		}
		for i := range size {
			c.servers.Kill(i)
		}
		ok(t, setAttr(p, "waits", "x"))
		for i := range size {
			until(ctx, t, "the host says that it is unhealthy", func() bool { return c.health(i) == http.StatusServiceUnavailable })
		}
		brief, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		if err := p.Sync(brief); err == nil || p.Status().Work == peer.Durable {
			t.Errorf("an edit was acknowledged: %v, %+v", err, p.Status())
		}

		for i := range size {
			c.servers.Restart(i)
		}
		ok(t, p.Sync(ctx))
		if !hasAttr(c.open(ctx, t, "outage", owner, 2), "waits") {
			t.Error("the edit did not arrive once NATS was back")
		}
		until(ctx, t, "the host is healthy again", func() bool { return c.health(0) == http.StatusOK })
	})
}

package cluster

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/xtxp/xtxp/internal/test/natstest"
	"github.com/xtxp/xtxp/peer"
	"github.com/xtxp/xtxp/session"
	"github.com/xtxp/xtxp/store/nats"
)

// startPartable returns a cluster in which host i is a client of server i, and so on its side of a partition.
func startPartable(t *testing.T) *cluster {
	servers := natstest.Start(t, size, natstest.Options{Partitions: true})
	s, err := nats.Open(t.Context(), servers.URL(0), nats.Options{})
	ok(t, err)
	t.Cleanup(func() { ok(t, s.Close()) })
	f := startFleet(t, size, "--nats", servers.URL(0))
	for i := 1; i < size; i++ {
		f.kill(i)
		f.flags = []string{"--nats", servers.URL(i)}
		f.start(i)
	}
	create(t, s, "ledger", "<ledger/>")
	return &cluster{f, servers, s}
}

func TestClusterLosesNothingInAPartition(t *testing.T) {
	t.Parallel()
	for name, fromLeader := range map[string]int{"the leader is cut off": 0, "a follower is cut off": 1} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ctx, c := bounded(t), startPartable(t)
			checkIsolation(ctx, t, c, (c.servers.Leader("XTXP")+fromLeader)%size)
		})
	}
}

// checkIsolation parts one server and its host from the others, who go on and revoke a key.
func checkIsolation(ctx context.Context, t *testing.T, c *cluster, alone int) {
	majority, guest := []int{(alone + 1) % size, (alone + 2) % size}, newKey()
	var ledger ledger
	c.grant(ctx, t, alone, session.KeyOf(guest), session.Write)
	ok(t, ledger.write(ctx, c.fleet, alone, "before"))
	stranded, revoked := c.open(ctx, t, "ledger", owner, alone), c.open(ctx, t, "ledger", guest, alone)
	ok(t, errors.Join(setAttr(stranded, "bound", "x"), stranded.Sync(ctx), setAttr(revoked, "allowed", "x"), revoked.Sync(ctx)))

	for _, i := range majority {
		c.servers.Part(alone, i)
	}
	ok(t, setAttr(stranded, "stranded", "x"))
	for _, i := range majority {
		ok(t, ledger.write(ctx, c.fleet, i, fmt.Sprint("during", i)))
	}
	c.grant(ctx, t, majority[0], session.KeyOf(guest), session.None)
	ok(t, setAttr(revoked, "revoked", "x"))
	brief, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	if err := stranded.Sync(brief); err == nil || stranded.Status().Work == peer.Durable {
		t.Errorf("the minority acknowledged an edit: %v, %+v", err, stranded.Status())
	}

	c.servers.Heal()
	ok(t, stranded.Sync(ctx))
	until(ctx, t, "the revoked key is turned away", func() bool { return revoked.Status().Stopped })
	ok(t, stranded.Sync(ctx))
	for i := range size {
		p := c.open(ctx, t, "ledger", owner, i)
		for _, name := range append([]string{"stranded", "allowed"}, ledger.acknowledged()...) {
			if !hasAttr(p, name) {
				t.Errorf("host %d has lost the acknowledged entry %s", i, name)
			}
		}
		if hasAttr(p, "revoked") {
			t.Errorf("host %d has an edit that was made after the revocation", i)
		}
		if p.Doc().Snapshot() != stranded.Doc().Snapshot() {
			t.Errorf("host %d has another document than the peer that was cut off", i)
		}
	}
}

// grant sets a key's level on the ledger through one host, and tries until that has a leader.
func (c *cluster) grant(ctx context.Context, t *testing.T, host int, to session.Key, level session.Level) {
	until(ctx, t, "the grant is acknowledged", func() bool {
		admin, err := peer.Dial(ctx, urlOf("ledger"), c.as(owner, host))
		if err != nil {
			return false
		}
		defer admin.Close()
		return admin.Grant(ctx, to, level) == nil
	})
}

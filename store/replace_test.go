package store_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/xtxp/xtxp/internal/test/hosttest"
	"github.com/xtxp/xtxp/internal/test/natstest"
	"github.com/xtxp/xtxp/store"
	"github.com/xtxp/xtxp/store/bolt"
	"github.com/xtxp/xtxp/store/nats"
)

func TestReplace(t *testing.T) {
	folder, err := bolt.Open(t.TempDir())
	hosttest.Must(t, err)
	cluster, err := nats.Open(t.Context(), natstest.Start(t, 1, natstest.Options{}).URL(0), nats.Options{})
	hosttest.Must(t, err)
	for name, s := range map[string]store.Replacer{"bolt": folder, "nats": cluster} {
		t.Run(name, func(t *testing.T) {
			defer s.Close()
			ctx := t.Context()
			open := func(want string) (store.Log, uint64) {
				t.Helper()
				log, err := s.Open(ctx, "d")
				hosttest.Must(t, err)
				all, err := store.Load(ctx, log)
				hosttest.Must(t, err)
				got := string(all.Checkpoint)
				for _, r := range all.Records {
					got += fmt.Sprintf(" %s", r.Data)
				}
				if got != want {
					t.Fatalf("the log is %q, want %q", got, want)
				}
				return log, all.Pos
			}
			hosttest.Must(t, s.Replace(ctx, "d", store.Batch{Checkpoint: []byte("old")}))
			log, _ := open("old")
			hosttest.Must(t, log.Append(ctx, store.Record{Data: []byte("edit")}))
			restored := store.Batch{Checkpoint: []byte("new"), Records: []store.Record{{Data: []byte("one")}}}
			if err := s.Replace(ctx, "d", restored); !errors.Is(err, store.ErrInUse) {
				t.Fatalf("replacing an open document: %v", err)
			}
			hosttest.Must(t, log.Close())
			hosttest.Must(t, s.Replace(ctx, "d", restored))

			want := "new one"
			for _, state := range []string{"first", "second", "third"} {
				log, _ = open(want)
				hosttest.Must(t, log.Append(ctx, store.Record{Data: []byte("more")}))
				hosttest.Must(t, log.Close())
				log, pos := open(want + " more")
				hosttest.Must(t, log.Checkpoint(ctx, pos, []byte(state)))
				hosttest.Must(t, log.Close())
				want = state
			}
		})
	}
}

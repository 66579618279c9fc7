package nats

import (
	"testing"

	"github.com/xtxp/xtxp/internal/test/hosttest"
	"github.com/xtxp/xtxp/internal/test/natstest"
	"github.com/xtxp/xtxp/store"
)

func TestALogOpenedDuringAReplacementStartsAgain(t *testing.T) {
	ctx := t.Context()
	s, err := Open(ctx, natstest.Start(t, 1, natstest.Options{}).URL(0), Options{})
	hosttest.Must(t, err)
	defer s.Close()
	hosttest.Must(t, s.Create(ctx, "d", store.Batch{Checkpoint: []byte("old")}))
	l, err := s.Open(ctx, "d")
	hosttest.Must(t, err)
	_, err = store.Load(ctx, l)
	hosttest.Must(t, err)
	hosttest.Must(t, l.(*log).replace(ctx, store.Batch{Checkpoint: []byte("new")}))
	next, err := l.Next(ctx)
	if err != nil || string(next.Checkpoint) != "new" {
		t.Errorf("the log goes on with %+v, %v", next, err)
	}
}

package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/prometheus/procfs"

	"github.com/xtxp/xtxp/internal/net/wire"
)

const crowdRate = 200 // edits a second

// printMemory reports how much the host's process grows, at its peak, when n
// connections sync one document, announce their presence and make an edit each.
func printMemory(ctx context.Context, h host, n int) (err error) {
	w, err := newWorkload(n)
	if err == nil {
		err = w.prepare(n)
	}
	if err != nil {
		return err
	}
	s, err := h.start(ctx, w.genesis)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.Kill()) }()
	before, err := statusOf(s.PID())
	if err != nil {
		return err
	}
	a, err := join(ctx, s.URL(), n)
	if err != nil {
		return err
	}
	defer a.close()
	for i := range n {
		state := fmt.Appendf(nil, `{"user":{"name":"Guest %d","color":"#30bced"},"cursor":[%d,120]}`, i, i)
		a.send(i, wire.AwarenessMessage(wire.Presence{Client: firstClient + uint64(i), Clock: 1, State: state}).Bytes())
	}
	if err := a.play(newPhase(0, n, crowdRate, n, 2*time.Second), w.frames); err != nil {
		return err
	}
	after, err := statusOf(s.PID())
	if err != nil {
		return err
	}
	fmt.Printf("\nWith %d connections on one document, %s grows from %.1f MB to a peak of %.1f MB: %.0f KB each.\n",
		n, h.name, float64(before.VmRSS)/1e6, float64(after.VmHWM)/1e6, float64(after.VmHWM-before.VmRSS)/1e3/float64(n))
	return nil
}

func statusOf(pid int) (procfs.ProcStatus, error) {
	p, err := procfs.NewProc(pid)
	if err != nil {
		return procfs.ProcStatus{}, err
	}
	return p.NewStatus()
}

// cpuSeconds returns the processor time that each process has used.
func cpuSeconds(pids ...int) (seconds []float64, err error) {
	for _, pid := range pids {
		p, err := procfs.NewProc(pid)
		if err != nil {
			return nil, err
		}
		stat, err := p.Stat()
		if err != nil {
			return nil, err
		}
		seconds = append(seconds, stat.CPUTime())
	}
	return seconds, nil
}

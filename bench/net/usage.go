//go:build linux

package main

import (
	"os"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

// usage is the processor time of this process, and of all that it has started and that still run.
type usage struct{ own, servers time.Duration }

// adoptOrphans keeps PostgreSQL's server among this process's descendants when pg_ctl ends.
func adoptOrphans() error { return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }

func readUsage() (u usage, err error) {
	all, err := procfs.AllProcs()
	if err != nil {
		return u, err
	}
	stats := map[int]procfs.ProcStat{}
	for _, p := range all {
		stat, err := p.Stat()
		if err == nil { // or it has ended
			stats[p.PID] = stat
		}
	}
	self := os.Getpid()
	for pid, stat := range stats {
		used := time.Duration(stat.CPUTime() * float64(time.Second))
		ancestor := stat.PPID
		for ancestor != self && ancestor != 0 {
			ancestor = stats[ancestor].PPID
		}
		if pid == self {
			u.own = used
		} else if ancestor == self {
			u.servers += used
		}
	}
	return u, nil
}

// resident returns the bytes of a process's memory that no file stands behind.
func resident(pid int) (int, error) {
	p, err := procfs.NewProc(pid)
	if err != nil {
		return 0, err
	}
	status, err := p.NewStatus()
	return int(status.RssAnon), err
}

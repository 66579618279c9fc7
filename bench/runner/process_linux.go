package main

import (
	"os"
	"syscall"
)

// peakBytes returns the largest resident set of a process that has ended.
func peakBytes(p *os.ProcessState) int64 {
	return 1024 * int64(p.SysUsage().(*syscall.Rusage).Maxrss) //nolint:unconvert // 32 bits on some systems
}

// childAttr makes a command end with this process, which the driver stops at the time cap.
var childAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}

//go:build !linux

package main

import (
	"os"
	"syscall"
)

// peakBytes is measured only on Linux.
func peakBytes(*os.ProcessState) int64 { return 0 }

var childAttr *syscall.SysProcAttr

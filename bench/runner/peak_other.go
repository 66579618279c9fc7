//go:build !linux

package main

import "os"

// peakBytes is measured only on Linux.
func peakBytes(*os.ProcessState) int64 { return 0 }

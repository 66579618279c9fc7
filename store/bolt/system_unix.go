//go:build linux || darwin || freebsd

package bolt

import (
	"math"
	"os"
	"syscall"
)

const canShrink = true

// diskRoom returns how many bytes are left on file's disk. Tests replace it.
var diskRoom = func(file *os.File) int64 {
	var disk syscall.Statfs_t
	if syscall.Fstatfs(int(file.Fd()), &disk) != nil || disk.Blocks == 0 { // it does not say
		return math.MaxInt64
	}
	return int64(min(float64(disk.Bavail)*float64(disk.Bsize), 1<<62))
}

// keepOwner gives file the owner of another, which matters if root has opened a user's store.
func keepOwner(file *os.File, other os.FileInfo) {
	if stat, ok := other.Sys().(*syscall.Stat_t); ok {
		_ = file.Chown(int(stat.Uid), int(stat.Gid)) // others may not, and need not
	}
}

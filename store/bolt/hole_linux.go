package bolt

import (
	"os"
	"syscall"
)

// punchHole gives a stretch of a file back to the file system.
func punchHole(file *os.File, from, size int64) error {
	const keepSize, punch = 0x1, 0x2 // of fallocate(2)
	return syscall.Fallocate(int(file.Fd()), keepSize|punch, from, size)
}

//go:build !linux && !darwin && !freebsd

package bolt

import "os"

// canShrink is false since Windows cannot replace a file that is open.
const canShrink = false

func diskRoom(*os.File) int64 { return 0 }

func keepOwner(*os.File, os.FileInfo) {}

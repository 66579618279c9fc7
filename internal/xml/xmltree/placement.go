package xmltree

import (
	"bytes"
	"strconv"

	"github.com/xtxp/xtxp/internal/crdt/yrs"
)

const (
	placementPrefix = "xtxp:at"
	// MaxRank is the highest rank of a placement.
	MaxRank = 1<<53 - 1
)

// ParsePlacement reads the tag of a placement; ok is false if it is not exactly one.
func ParsePlacement(tag []byte) (target yrs.ID, rank uint64, ok bool) {
	rest, ok := bytes.CutPrefix(tag, []byte(placementPrefix))
	var fields [3]uint64
	for i := 0; ok && i < len(fields); i++ {
		fields[i], rest, ok = cutNumber(rest)
	}
	client, clock, rank := fields[0], fields[1], fields[2]
	ok = ok && len(rest) == 0 && client <= yrs.MaxClient && clock <= yrs.MaxClock && rank >= 1 && rank <= MaxRank
	return yrs.ID{Client: client, Clock: uint32(clock)}, rank, ok
}

// cutNumber reads a space and a decimal of up to 16 digits with no leading zero.
func cutNumber(b []byte) (n uint64, rest []byte, ok bool) {
	if len(b) < 2 || b[0] != ' ' {
		return 0, nil, false
	}
	i := 1
	for ; i < len(b) && i <= 16 && b[i]-'0' <= 9; i++ {
		n = n*10 + uint64(b[i]-'0')
	}
	return n, b[i:], i == 2 || i > 2 && b[1] != '0'
}

func appendPlacementTag(dst []byte, target yrs.ID, rank uint64) []byte {
	dst = append(dst, placementPrefix...)
	for _, n := range [...]uint64{target.Client, uint64(target.Clock), rank} {
		dst = strconv.AppendUint(append(dst, ' '), n, 10)
	}
	return dst
}

package prose

import (
	"strings"

	"github.com/xtxp/xtxp/internal/file/treediff"
)

// Deal cuts the new version of a running text into one part for each of its old pieces.
func Deal(pieces []string, updated string) []string {
	if len(pieces) == 1 {
		return []string{updated}
	}
	follow := follower{old: strings.Join(pieces, "")}
	follow.hunks = treediff.Words(follow.old, updated)
	parts, oldEnd, start := make([]string, len(pieces)), 0, 0
	for i, piece := range pieces {
		oldEnd += len(piece)
		end := max(start, follow.to(oldEnd))
		parts[i], start = updated[start:end], end
	}
	return parts
}

//go:build linux

package main

import (
	"fmt"

	"github.com/xtxp/xtxp/internal/crdt/yrs"
)

// remembered is how many bytes of updates a decoder knows by heart.
const remembered = 4 << 20

// A span is the clocks [from, to) of one writer.
type span struct{ writer, from, to int }

// A decoder finds the edits in updates. A host sends everyone the same bytes, and
// decoding them once leaves more of the machine to it.
type decoder struct {
	known map[string][]span
	size  int
	last  yrs.Update
}

func (d *decoder) decode(update []byte, writers int) ([]span, error) {
	spans, ok := d.known[string(update)]
	if ok {
		return spans, nil
	}
	if err := d.last.Decode(update); err != nil {
		return nil, err
	}
	var b yrs.Block
	for _, section := range d.last.Sections {
		if section.Client == 0 { // the genesis
			continue
		}
		writer := int(section.Client) - firstClient
		if writer < 0 || writer >= writers {
			return nil, fmt.Errorf("an update by client %d, who is no writer", section.Client)
		}
		for i := section.From; i < section.To; i++ {
			d.last.Block(&b, section.Client, i)
			last := len(spans) - 1
			if i > section.From && spans[last].to == int(b.Clock) {
				spans[last].to = int(b.End())
			} else {
				spans = append(spans, span{writer, int(b.Clock), int(b.End())})
			}
		}
	}
	if d.known == nil || d.size > remembered {
		d.known, d.size = map[string][]span{}, 0
	}
	d.known[string(update)] = spans
	d.size += len(update)
	return spans, nil
}

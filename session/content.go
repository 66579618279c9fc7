package session

import (
	"slices"
	"sync/atomic"

	"github.com/xtxp/xtxp/internal/crdt/yrs"
)

// content is what a shared session has beyond what it inherits. How it is cut into
// parts decides nothing: each checkpoint joins them, while the machine goes on.
type content struct {
	// parts are updates, each complete after those before it. Main's first may be a saved form.
	parts  [][]byte
	joined *joining // the latest
}

// A joining makes one part of the first so many.
type joining struct {
	parts  int
	result atomic.Pointer[[]byte]
}

func (c *content) add(update []byte) {
	c.adopt()
	if n := len(c.parts); n == cap(c.parts) {
		c.parts = slices.Grow(c.parts, n) // append grows a long list too slowly
	}
	c.parts = append(c.parts, update)
}

// adopt takes over what a checkpoint has joined.
func (c *content) adopt() {
	if c.joined == nil {
		return
	}
	if part := c.joined.result.Load(); part != nil {
		*c = content{parts: slices.Concat([][]byte{*part}, c.parts[c.joined.parts:])}
	}
}

// join returns a function, for any goroutine, that gives the present parts as one: with save, as a saved form.
func (c *content) join(save bool) func() [][]byte {
	c.adopt()
	parts := c.parts
	if len(parts) == 0 || save && len(parts) == 1 && yrs.IsSaved(parts[0]) {
		return func() [][]byte { return parts }
	}
	j := &joining{parts: len(parts)}
	c.joined = j
	return func() [][]byte {
		part, err := joinParts(parts, save)
		if err != nil {
			return parts // nothing is lost, and building the session reports it
		}
		j.result.Store(&part)
		return [][]byte{part}
	}
}

func joinParts(parts [][]byte, save bool) ([]byte, error) {
	if !save {
		return yrs.Merge(parts, yrs.Verbatim)
	}
	store, err := yrs.Load(parts...)
	if err != nil {
		return nil, err
	}
	return store.Save(), nil
}

package transfer

import (
	"math/rand/v2"
	"sync"

	"github.com/xtxp/xtxp/internal/net/wire"
)

// A Parcel is a message that is cut into parts. It never changes, so any number
// of links can send it at once.
type Parcel struct {
	labels []wire.Label
	parts  [][]byte
	offer  []byte
	size   int64
}

// Pack cuts m, whose memory the parcel shares.
func Pack(m wire.Message) *Parcel {
	p := &Parcel{size: int64(len(m.Data))}
	for rest := m.Data; len(rest) > 0; {
		n := cut(rest)
		p.parts = append(p.parts, rest[:n])
		p.labels = append(p.labels, wire.LabelOf(rest[:n]))
		rest = rest[n:]
	}
	p.offer = wire.OfferBody{Type: m.Type, ID: m.ID, Parts: p.labels}.Bytes()
	return p
}

// gear is the table of a rolling hash. Its seed is fixed, so that all cut alike.
var gear = func() (table [256]uint64) {
	random := rand.NewPCG(0, 0)
	for i := range table {
		table[i] = random.Uint64()
	}
	return table
}()

// cut returns the length of data's first part. A part ends where the hash of the
// 64 bytes before has 14 leading zeros. So the cuts follow the content, and an
// insertion changes only the parts around it.
func cut(data []byte) int {
	data = data[:min(len(data), wire.MaxPart)]
	var hash uint64
	for i := wire.MinPart - 64; i < len(data); i++ {
		hash = hash<<1 + gear[data[i]]
		if hash>>(64-14) == 0 && i >= wire.MinPart {
			return i
		}
	}
	return len(data)
}

// A Packer packs a frame once for all the links that send it at one time. The
// zero value is ready, and safe for concurrent use.
type Packer struct {
	mu     sync.Mutex
	frames map[*byte]*packing
}

type packing struct {
	users  int
	parcel func() (*Parcel, error)
}

// With calls use with the parcel of frame, which holds one message and never changes.
func (p *Packer) With(frame []byte, use func(*Parcel) error) error {
	shared := p.acquire(frame)
	defer p.release(frame, shared)
	parcel, err := shared.parcel()
	if err != nil {
		return err
	}
	return use(parcel)
}

func (p *Packer) acquire(frame []byte) *packing {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.frames == nil {
		p.frames = map[*byte]*packing{}
	}
	shared := p.frames[&frame[0]]
	if shared == nil {
		shared = &packing{parcel: sync.OnceValues(func() (*Parcel, error) {
			m, err := wire.Parse(frame)
			return Pack(m), err
		})}
		p.frames[&frame[0]] = shared
	}
	shared.users++
	return shared
}

func (p *Packer) release(frame []byte, shared *packing) {
	p.mu.Lock()
	defer p.mu.Unlock()
	shared.users--
	if shared.users == 0 {
		delete(p.frames, &frame[0])
	}
}

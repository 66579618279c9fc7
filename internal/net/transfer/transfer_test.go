package transfer

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/net/wire"
)

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}

func pack(data []byte) *Parcel { return Pack(wire.Message{Type: wire.Update, Data: data}) }

func receiver(kept Pile) *Link {
	return NewLink(Config{
		Write:  func([]byte) error { return nil },
		Accept: func(wire.OfferBody) (Pile, bool, error) { return kept, true, nil },
	})
}

func count(parts [][]byte) int {
	return len(slices.DeleteFunc(parts, func(part []byte) bool { return part == nil }))
}

func TestInsertionChangesFewParts(t *testing.T) {
	data := noise(4 << 20)
	before, after := pack(data), pack(slices.Concat([]byte("head"), data[:2<<20], []byte("middle"), data[2<<20:]))
	kept := NewShelf(t.Context(), 8<<20).Pile("")
	kept.finish(before.labels, before.parts)
	if changed := len(after.parts) - count(kept.find(after.labels)); changed < 2 || changed > 6 {
		t.Errorf("%d of %d parts changed", changed, len(after.parts))
	}
}

func TestKeptPartFillsOnePlaceOfOneSender(t *testing.T) {
	p, shelf := pack(make([]byte, 100*wire.MaxPart)), NewShelf(t.Context(), 8<<20)
	shelf.Pile("ana").add(p.labels[0], p.parts[0])
	if ana, ben := count(shelf.Pile("ana").find(p.labels)), count(shelf.Pile("ben").find(p.labels)); ana != 1 || ben != 0 {
		t.Errorf("found %d parts for their sender, and %d for another", ana, ben)
	}
}

func TestShelfIsBoundedInSizeAndTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const limit = 1 << 20
		p, shelf := pack(noise(limit)), NewShelf(t.Context(), limit)
		for sender := range 100 {
			for i := range p.parts {
				shelf.Pile(fmt.Sprint(sender)).add(p.labels[i], p.parts[i])
			}
		}
		last := shelf.Pile("99")
		if shelf.size > limit*5/4 || count(last.find(p.labels)) != len(p.parts) {
			t.Errorf("%d bytes are kept, with %d parts of the last sender", shelf.size, count(last.find(p.labels)))
		}
		time.Sleep(keepUnfinished)
		synctest.Wait()
		if shelf.size != 0 {
			t.Errorf("%d bytes of loose parts are kept past their time", shelf.size)
		}
		last.finish(p.labels, p.parts)
		time.Sleep(keepWhole)
		synctest.Wait()
		if shelf.size != 0 {
			t.Errorf("%d bytes of a whole message are kept past their time", shelf.size)
		}
	})
}

func TestPartMustBeTheOneOffered(t *testing.T) {
	p := pack(noise(2 * window))
	last := len(p.parts) - 1
	for name, data := range map[string][]byte{
		"other bytes":   wire.PartData(0, p.parts[1]),
		"not asked for": wire.PartData(uint64(last), p.parts[last]),
	} {
		l := receiver(Pile{})
		_, err := l.Receive(wire.Message{Type: wire.Offer, ID: 1, Data: p.offer})
		if err != nil {
			t.Fatal(err)
		}
		if _, err := l.Receive(wire.Message{Type: wire.Part, ID: 1, Data: data}); !errors.Is(err, errcode.MalformedMessage) {
			t.Errorf("%s: %v", name, err)
		}
		l.Wait()
	}
}

// FuzzLink gives a link that is sending any messages. It must hand on nothing
// but what was offered.
func FuzzLink(f *testing.F) {
	p := pack([]byte("a small message"))
	f.Add(slices.Concat(
		wire.Message{Type: wire.Offer, ID: 1, Data: p.offer}.Bytes(),
		wire.Message{Type: wire.Want, ID: 1, Data: wire.WantBody{Lacks: 15, Parts: []uint64{0}}.Bytes()}.Bytes(),
		wire.Message{Type: wire.Part, ID: 1, Data: wire.PartData(0, p.parts[0])}.Bytes(),
		wire.Message{Type: wire.Want, ID: 1, Data: wire.WantBody{}.Bytes()}.Bytes(),
	))
	f.Fuzz(func(t *testing.T, frame []byte) {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			l := receiver(NewShelf(ctx, 1<<20).Pile(""))
			go func() { _ = l.Send(ctx, p) }()
			for rest := frame; len(rest) > 0; {
				synctest.Wait()
				m, after, err := wire.Next(rest)
				if err != nil || !m.Type.IsTransfer() {
					return
				}
				whole, err := l.Receive(m)
				if err != nil {
					return
				}
				if digest := wire.LabelOf(whole.Data).Digest; len(whole.Data) > 0 && len(whole.Data) < wire.MinPart && !bytes.Contains(frame, digest[:]) {
					t.Fatalf("%q was never offered", whole.Data)
				}
				rest = after
			}
		})
	})
}

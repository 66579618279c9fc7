package transfer

import (
	"bytes"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/net/wire"
)

// incoming is the transfer that a link receives. Memory is taken as parts come,
// and never on an offer's word.
type incoming struct {
	id    uint64
	offer wire.OfferBody
	kept  Pile
	parts [][]byte // by index, with nil for those that have not come; nil when it is over
	next  int      // the first part that has not been asked for

	size, lacks int64
	awaited     int // bytes that are asked for and have not come
}

func (l *Link) offered(m wire.Message) (wire.Message, error) {
	if m.ID <= l.in.id {
		return wire.Message{}, nil
	}
	offer, err := wire.ParseOffer(m.Data)
	if err != nil {
		return wire.Message{}, err
	}
	l.in = incoming{id: m.ID}
	kept, ok, err := l.config.Accept(offer)
	if err != nil {
		return wire.Message{}, err
	}
	if !ok {
		l.ask(m.ID, wire.WantBody{})
		return wire.Message{}, nil
	}
	l.in = incoming{id: m.ID, offer: offer, kept: kept, parts: kept.find(offer.Parts), size: offer.Size()}
	for i, part := range l.in.parts {
		if part == nil {
			l.in.lacks += int64(offer.Parts[i].Size)
		}
	}
	return l.advance(), nil
}

func (l *Link) arrived(m wire.Message) (wire.Message, error) {
	in := &l.in
	i, part, err := wire.ParsePart(m.Data)
	if err != nil || m.ID != in.id || in.parts == nil {
		return wire.Message{}, err
	}
	if i >= uint64(in.next) {
		return wire.Message{}, errcode.MalformedMessage.Errorf("part %d was not asked for", i)
	}
	if in.parts[i] != nil {
		return wire.Message{}, nil
	}
	label := in.offer.Parts[i]
	if wire.LabelOf(part) != label {
		return wire.Message{}, errcode.MalformedMessage.Errorf("part %d is not the one that was offered", i)
	}
	in.parts[i] = bytes.Clone(part) // its frame may be much larger
	in.kept.add(label, in.parts[i])
	in.lacks -= int64(label.Size)
	in.awaited -= label.Size
	l.wake() // the other end's wants may be waiting behind its parts
	return l.advance(), nil
}

// advance asks for more parts, or returns the message if it has them all.
func (l *Link) advance() wire.Message {
	in := &l.in
	want := wire.WantBody{Lacks: uint64(in.lacks)}
	for ; in.next < len(in.parts) && in.awaited < window; in.next++ {
		if in.parts[in.next] == nil {
			want.Parts = append(want.Parts, uint64(in.next))
			in.awaited += in.offer.Parts[in.next].Size
		}
	}
	l.ask(in.id, want)
	l.config.Received(in.size-in.lacks, in.size)
	if in.lacks > 0 {
		return wire.Message{}
	}
	m := wire.Message{Type: in.offer.Type, ID: in.offer.ID, Data: bytes.Join(in.parts, nil)}
	rest := m.Data
	for i, part := range in.parts { // so that only one copy is kept
		in.parts[i], rest = rest[:len(part)], rest[len(part):]
	}
	in.kept.finish(in.offer.Parts, in.parts)
	l.in = incoming{id: in.id}
	return m
}

// ask has want written, together with any of the same transfer that still waits.
func (l *Link) ask(id uint64, want wire.WantBody) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.want != nil && l.wantID == id {
		want.Parts = append(l.want.Parts, want.Parts...)
	}
	l.want, l.wantID = &want, id
	if !l.asking {
		l.asking = true
		l.tasks.Go(l.writeWants)
	}
}

func (l *Link) writeWants() {
	for {
		l.mu.Lock()
		want, id := l.want, l.wantID
		l.want, l.asking = nil, want != nil
		l.mu.Unlock()
		if want == nil {
			return
		}
		_ = l.config.Write(wire.Message{Type: wire.Want, ID: id, Data: want.Bytes()}.Bytes()) // the reader meets a failure too
	}
}

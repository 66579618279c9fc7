package wire

import (
	"crypto/sha256"
	"encoding/binary"

	"github.com/xtxp/xtxp/errcode"
)

// The sizes of a part in bytes. Only a message's last may be below MinPart.
const (
	MinPart = 16 << 10
	MaxPart = 64 << 10
)

// A Label names a part by its content.
type Label struct {
	Size   int
	Digest [sha256.Size]byte
}

// LabelOf returns the label of a part.
func LabelOf(part []byte) Label { return Label{len(part), sha256.Sum256(part)} }

// TransferFrame returns the size of the largest frame in the transfer of a
// message with so many bytes of data.
func TransferFrame(size int) int {
	const header, label = 64, 3 + sha256.Size
	return header + max(MaxPart, (size/MinPart+1)*label)
}

// An OfferBody announces a message, whose data is its parts in order.
type OfferBody struct {
	Type  Type
	ID    uint64
	Parts []Label
}

// Size returns the length of the message's data.
func (o OfferBody) Size() (size int64) {
	for _, label := range o.Parts {
		size += int64(label.Size)
	}
	return size
}

// Bytes returns the data of an [Offer].
func (o OfferBody) Bytes() []byte {
	data := appendBytes(nil, Message{Type: o.Type, ID: o.ID}.Bytes())
	for _, label := range o.Parts {
		data = binary.AppendUvarint(data, uint64(label.Size))
		data = append(data, label.Digest[:]...)
	}
	return data
}

// ParseOffer reads the data of an [Offer].
func ParseOffer(data []byte) (OfferBody, error) {
	r := reader{rest: data}
	head, err := Parse(r.bytes())
	if err != nil {
		return OfferBody{}, err
	}
	if len(head.Data) > 0 || head.Type.IsTransfer() || head.Type == Query || head.Type == Unknown {
		return OfferBody{}, errcode.MalformedMessage.Errorf("an offer cannot start with this message of type %d", head.Type)
	}
	o := OfferBody{Type: head.Type, ID: head.ID}
	for len(r.rest) > 0 {
		size := r.uint()
		if len(r.rest) < sha256.Size {
			return OfferBody{}, errcode.MalformedMessage.Errorf("the offer is cut short")
		}
		digest := [sha256.Size]byte(r.rest)
		r.rest = r.rest[sha256.Size:]
		if size == 0 || size > MaxPart || size < MinPart && len(r.rest) > 0 {
			return OfferBody{}, errcode.MalformedMessage.Errorf("an offer has a part of %d bytes", size)
		}
		o.Parts = append(o.Parts, Label{int(size), digest})
	}
	return o, nil
}

// A WantBody asks for parts of an offer, by their indexes.
type WantBody struct {
	Lacks uint64 // how many bytes the receiver still needs; 0 ends the transfer
	Parts []uint64
}

// maxWanted is the most parts that one [Want] asks for.
const maxWanted = 4096

// Bytes returns the data of a [Want].
func (w WantBody) Bytes() []byte {
	data := binary.AppendUvarint(nil, w.Lacks)
	for _, index := range w.Parts {
		data = binary.AppendUvarint(data, index)
	}
	return data
}

// ParseWant reads the data of a [Want].
func ParseWant(data []byte) (WantBody, error) {
	r := reader{rest: data}
	w := WantBody{Lacks: r.uint()}
	for len(r.rest) > 0 && len(w.Parts) < maxWanted {
		w.Parts = append(w.Parts, r.uint())
	}
	if err := r.end("want"); err != nil {
		return WantBody{}, err
	}
	return w, nil
}

// PartData returns the data of a [Part].
func PartData(index uint64, part []byte) []byte {
	return append(binary.AppendUvarint(nil, index), part...)
}

// ParsePart reads the data of a [Part], whose memory the part shares.
func ParsePart(data []byte) (index uint64, part []byte, err error) {
	r := reader{rest: data}
	index = r.uint()
	if r.failed {
		return 0, nil, r.end("part")
	}
	return index, r.rest, nil
}

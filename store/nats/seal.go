package nats

import (
	"strconv"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/store/internal/checksum"
)

// Messages that were written in format 1 lack these headers.
const (
	sumHeader       = "Xtxp-Sum"        // see [document.sum], in hex
	afterHeader     = "Xtxp-After"      // links to earlier messages: see [trail]
	objectSumHeader = "Xtxp-Object-Sum" // the checksum of the object's content, in hex
)

// A link names a message by its position and its checksum.
type link struct{ seq, sum uint64 }

// formatLinks writes links as "sequence:checksum", in hex, with a space between them.
func formatLinks(links []link) string {
	var b []byte
	for i, l := range links {
		if i > 0 {
			b = append(b, ' ')
		}
		b = strconv.AppendUint(append(strconv.AppendUint(b, l.seq, 16), ':'), l.sum, 16)
	}
	return string(b)
}

func parseLinks(text string) (links []link, ok bool) {
	for field := range strings.FieldsSeq(text) {
		seqText, sumText, _ := strings.Cut(field, ":")
		seq, seqErr := strconv.ParseUint(seqText, 16, 64)
		sum, sumErr := strconv.ParseUint(sumText, 16, 64)
		if seqErr != nil || sumErr != nil {
			return nil, false
		}
		links = append(links, link{seq, sum})
	}
	return links, true
}

func hex(sum uint64) string { return strconv.FormatUint(sum, 16) }

// sum covers the document's name and all of a message that has a meaning.
func (d document) sum(kind string, h nats.Header, body []byte) uint64 {
	fields := append(make([][]byte, 0, 9), []byte(d.name), []byte(kind), body)
	for _, key := range [...]string{jetstream.MsgIDHeader, afterHeader, objectHeader, objectSumHeader, posHeader, floorHeader} {
		fields = append(fields, []byte(h.Get(key)))
	}
	return checksum.Of(fields...)
}

// seal gives m its links and then its checksum, which it returns.
func (d document) seal(kind string, m *nats.Msg, after []link) uint64 {
	if len(after) > 0 {
		m.Header.Set(afterHeader, formatLinks(after))
	}
	sum := d.sum(kind, m.Header, m.Data)
	m.Header.Set(sumHeader, hex(sum))
	return sum
}

// unseal checks the message at seq, and returns the link to it and those from it.
func (d document) unseal(kind string, seq uint64, h nats.Header, body []byte) (self link, after []link, err error) {
	self = link{seq, d.sum(kind, h, body)}
	after, ok := parseLinks(h.Get(afterHeader))
	if stated := h.Get(sumHeader); !ok || stated != "" && stated != hex(self.sum) {
		return self, nil, d.damaged("message %d fails its checksum", seq)
	}
	return self, after, nil
}

func (d document) damaged(how string, args ...any) error {
	return errcode.StoreFormat.Errorf("document %q is damaged: "+how, append([]any{d.name}, args...)...)
}

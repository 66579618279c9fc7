package postgres

import (
	"encoding/binary"
	"hash/crc32"
	"math/rand/v2"

	"github.com/jackc/pgx/v5"

	"github.com/xtxp/xtxp/internal/crdt/framing"
	"github.com/xtxp/xtxp/store"
)

// partSize is the most of one row, and about the most of one statement. PostgreSQL's own limit is 1 GiB.
const partSize = 2 << 20

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// A part is one row of an append or a checkpoint.
type part struct {
	remaining, sum int32
	data           []byte
}

// newToken returns the name of a new append or checkpoint, which is never zero.
func newToken() int64 { return rand.Int64() | 1 }

// checksum continues the sum of the part before, or starts from zero.
func checksum(before int32, token int64, remaining int32, data []byte) int32 {
	head := binary.BigEndian.AppendUint64(make([]byte, 0, 12), uint64(token))
	head = binary.BigEndian.AppendUint32(head, uint32(remaining))
	sum := crc32.Update(uint32(before), castagnoli, head)
	return int32(crc32.Update(sum, castagnoli, data))
}

// split returns at least one part.
func split(token int64, data []byte) []part {
	parts := make([]part, max(1, (len(data)+partSize-1)/partSize))
	var sum int32
	for i := range parts {
		p := &parts[i]
		p.remaining = int32(len(parts) - 1 - i)
		p.data = data[i*partSize : min((i+1)*partSize, len(data))]
		if p.data == nil {
			p.data = []byte{} // or it is sent as NULL
		}
		sum = checksum(sum, token, p.remaining, p.data)
		p.sum = sum
	}
	return parts
}

func joinRecords(records []store.Record) (data []byte) {
	for _, r := range records {
		data = framing.Append(data, r.Data)
	}
	return data
}

func cutRecords(data []byte) (records []store.Record, ok bool) {
	for len(data) > 0 {
		var r store.Record
		r.Data, data, ok = framing.Cut(data)
		if !ok {
			return nil, false
		}
		records = append(records, r)
	}
	return records, true
}

// queueParts adds to a batch the rows of a checkpoint, or of a document's first append.
func queueParts(b *pgx.Batch, document int64, pos uint64, isCheckpoint bool, token int64, data []byte) {
	for _, p := range split(token, data) {
		b.Queue(`INSERT INTO xtxp_parts VALUES ($1, $2, $3, 0, $4, $5, $6, $7)`, document, pos, token, p.remaining, p.sum, isCheckpoint, p.data)
	}
}

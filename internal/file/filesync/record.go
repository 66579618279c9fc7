package filesync

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/xtxp/xtxp/tree"
)

// A record is what is stored for a marker: the version that was written, or a
// save and the version that first held its edits. The hash tells a version from
// that of another document with the same snapshot.
type record struct {
	Snapshot []byte
	Hash     string
	Save     []flatNode
	Others   *memory // what others had done by that version, in the record lastSeen
}

// A flatNode is a node in a list in document order.
type flatNode struct {
	Parent int
	Kind   tree.Kind
	Name   string
	Attrs  [][2]string
	Text   string
	ID     tree.ID
	HasID  bool
}

// A record's file is sealedPrefix, a checksum of the marker and the rest, and the record
// as a gob. Earlier versions wrote the gob alone, which cannot start with a zero byte.
const (
	sealedPrefix = "\x00xtxp 2\n"
	sumSize      = 8
)

func isSealed(data []byte) bool { return bytes.HasPrefix(data, []byte(sealedPrefix)) }

func sumOf(marker string, body []byte) []byte {
	sum := xxhash.NewWithSeed(xxhash.Sum64String(marker))
	_, _ = sum.Write(body) // never fails
	return binary.BigEndian.AppendUint64(nil, sum.Sum64())
}

func (r record) seal(marker string) ([]byte, error) {
	var body bytes.Buffer
	err := gob.NewEncoder(&body).Encode(r)
	return slices.Concat([]byte(sealedPrefix), sumOf(marker, body.Bytes()), body.Bytes()), err
}

func parseRecord(marker string, data []byte) (r record, err error) {
	body, sealed := bytes.CutPrefix(data, []byte(sealedPrefix))
	if sealed {
		if len(body) < sumSize || !bytes.Equal(body[:sumSize], sumOf(marker, body[sumSize:])) {
			return r, errors.New("it fails its checksum")
		}
		body = body[sumSize:]
	}
	err = gob.NewDecoder(bytes.NewReader(body)).Decode(&r)
	return r, err
}

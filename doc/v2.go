package doc

import "github.com/xtxp/xtxp/internal/crdt/yrs"

// ApplyV2 is [Doc.Apply] for an update in Yjs's format v2. Subscribers get it in v1.
//
// A few bytes of v2 can stand for any amount of data. An update of n bytes may
// hold 262,144+2n structs with 16 MiB+64n bytes of content; beyond that the
// error is [errcode.LimitExceeded].
func (d *Doc) ApplyV2(update []byte) error { return d.apply(nil, update, (*yrs.Update).DecodeV2, nil) }

// FromV2 converts an update from format v2 to v1, within the limits of [Doc.ApplyV2].
func FromV2(update []byte) ([]byte, error) {
	var u yrs.Update
	if err := u.DecodeV2(update); err != nil {
		return nil, err
	}
	return u.EncodeV1(), nil
}

// ToV2 converts an update from format v1 to v2, which is mostly smaller for a
// whole state. It refuses to write one that [Doc.ApplyV2] would not read.
func ToV2(update []byte) ([]byte, error) {
	update, err := yrs.AsUpdate(update)
	if err != nil {
		return nil, err
	}
	var u yrs.Update
	if err := u.Decode(update); err != nil {
		return nil, err
	}
	return u.EncodeV2()
}

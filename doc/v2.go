package doc

import (
	"errors"
	"fmt"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/yrs"
)

// ApplyV2 is [Doc.Apply] for an update in Yjs's format v2. Subscribers get it in v1.
//
// A few bytes of v2 can stand for any amount of data. An update of n bytes may
// hold 262,144+2n structs that take 16 MiB+64n bytes in v1; beyond that the
// error is [errcode.LimitExceeded].
func (d *Doc) ApplyV2(update []byte) error {
	_, err := expandV2(update, d.Apply)
	return err
}

// FromV2 converts an update from format v2 to v1, within the limits of [Doc.ApplyV2].
func FromV2(update []byte) ([]byte, error) { return expandV2(update, new(yrs.Update).Decode) }

// expandV2 returns an update as v1, once accept has found that valid.
func expandV2(update []byte, accept func(v1 []byte) error) ([]byte, error) {
	v1, err := yrs.ExpandV2(update)
	if err != nil {
		return nil, err
	}
	if err := accept(v1); errors.Is(err, errcode.MalformedUpdate) {
		return nil, fmt.Errorf("%w (counting bytes in format v1)", err)
	} else if err != nil {
		return nil, err
	}
	return v1, nil
}

// ToV2 converts an update from format v1 to v2, which is mostly smaller for a
// whole state. It refuses to write one that [Doc.ApplyV2] would not read.
func ToV2(update []byte) ([]byte, error) {
	var u yrs.Update
	if err := u.Decode(update); err != nil {
		return nil, err
	}
	return u.EncodeV2()
}

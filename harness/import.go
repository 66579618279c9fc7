package harness

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/errcode"
)

// Import is the body of a vector that reads one XML file.
type Import struct {
	Profile string       `json:"profile,omitzero"`
	XML     *string      `json:"xml,omitzero"`
	XMLHex  Hex          `json:"xml_hex,omitzero"`
	Error   errcode.Code `json:"error,omitzero"`
	Line    int          `json:"line,omitzero"`
	Column  int          `json:"column,omitzero"`
	Genesis Hex          `json:"genesis,omitzero"`
	Expect  Expect       `json:"expect,omitzero"`
}

// run imports the file in each profile that applies.
func (v *Import) run(o Options, r *Report) error {
	switch succeeds := v.Genesis != nil || !v.Expect.isZero(); {
	case (v.XML == nil) == (v.XMLHex == nil):
		return errors.New(`an import needs one of "xml" and "xml_hex"`)
	case v.Error == "" && !succeeds:
		return errNoExpectation
	case v.Error != "" && succeeds, v.Error == "" && (v.Line != 0 || v.Column != 0):
		return errors.New(`"line" and "column" go with "error"; "genesis" and "expect" do not`)
	}
	file := []byte(v.XMLHex)
	if v.XML != nil {
		file = []byte(*v.XML)
	}
	return o.inProfiles(v.Profile, r, func(p doc.Profile) error {
		d, err := doc.Import(bytes.NewReader(file), doc.WithProfile(p))
		if mismatch := wantCode(err, v.Error); mismatch != nil {
			return mismatch
		}
		if err != nil {
			return v.checkPosition(err)
		}
		if v.Genesis != nil {
			if err := hexDifference("genesis", d.State(), v.Genesis); err != nil {
				return err
			}
		}
		if err := v.Expect.Check(d); err != nil {
			return err
		}
		replica, err := Converge([][]byte{d.State()}, o, r)
		if err != nil {
			return err
		}
		return v.Expect.Check(replica)
	})
}

func (v *Import) checkPosition(err error) error {
	var at errcode.XMLError
	if found, ok := errors.AsType[*errcode.XMLError](err); ok {
		at = *found
	}
	if cmp.Or(v.Line, at.Line) != at.Line || cmp.Or(v.Column, at.Column) != at.Column {
		return fmt.Errorf("want the error at line %d, column %d, got: %s", v.Line, v.Column, err.Error())
	}
	return nil
}

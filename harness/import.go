package harness

import (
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
	return o.inProfiles(v.Profile, r, func(p doc.Profile) error {
		if err := requireError(o.impl, v.Error); err != nil {
			return err
		}
		d, made, err := o.impl.create(request{Do: "import", Profile: p.String(), XML: v.XML, XMLHex: v.XMLHex})
		if mismatch := wantCode(err, v.Error); mismatch != nil {
			return mismatch
		}
		if err != nil {
			return v.checkPosition(err, o.Adaptor != nil)
		}
		if v.Genesis != nil {
			if err := hexDifference("genesis", made.Update, v.Genesis); err != nil {
				return err
			}
		}
		if err := v.Expect.check(d); err != nil {
			return err
		}
		reader, err := (&delivery{impl: o.impl, updates: [][]byte{made.Update}}).converge(o, r)
		if err != nil {
			return err
		}
		return v.Expect.check(reader)
	})
}

// checkPosition checks where the error is. The specification lets a reader give no place, which optional allows.
func (v *Import) checkPosition(err error, optional bool) error {
	var at errcode.XMLError
	if found, ok := errors.AsType[*errcode.XMLError](err); ok {
		at = *found
	} else if optional {
		return nil
	}
	if cmp.Or(v.Line, at.Line) != at.Line || cmp.Or(v.Column, at.Column) != at.Column {
		return fmt.Errorf("want the error at line %d, column %d, got: %s", v.Line, v.Column, err.Error())
	}
	return nil
}

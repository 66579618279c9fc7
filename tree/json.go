package tree

import (
	"encoding/json"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/crdt/render"
	"github.com/xtxp/xtxp/internal/crdt/yrs"
	"github.com/xtxp/xtxp/internal/xml/xmltree"
)

// JSON returns a type as Yjs's toJSON and JSON.stringify give it: a map is an object, an
// array an array, and a text or XML a string. With a nil handle it is an object of all roots.
//
// A root that is empty is what the handle's type says, or null for a [Node].
// Types may nest 5,000 deep; beyond that the error is [errcode.LimitExceeded].
func (v *View) JSON(h Handle) ([]byte, error) { return v.render(h, render.Yjs) }

// Decode reads [View.JSON] into a Go value, as [json.Unmarshal] does. Bytes fit a []byte,
// and a subdocument a [Subdoc]. If the value does not fit, the error is [errcode.InvalidValue].
func (v *View) Decode(h Handle, into any) error {
	text, err := v.render(h, render.Go)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(text, into); err != nil {
		return errcode.InvalidValue.Errorf("%w", err)
	}
	return nil
}

func (v *View) render(h Handle, dialect render.Dialect) ([]byte, error) {
	t, err := xmltree.Borrow(v)
	switch {
	case err != nil:
		return nil, err
	case h == nil:
		return render.Roots(t.Store(), dialect)
	case !v.Contains(h):
		return nil, errcode.NodeGone.Errorf("%v is not in the document", NodeOf(h))
	case t.IsInline(v.find(h)):
		return yrs.AppendJSONString(nil, t.AppendText(nil, v.find(h), "")), nil
	}
	as := yrs.TypeRoot
	switch h.(type) {
	case Map:
		as = yrs.TypeMap
	case Array:
		as = yrs.TypeArray
	case Text:
		as = yrs.TypeText
	case Element:
		as = yrs.TypeXMLFragment
	}
	return render.JSON(t.Store(), v.find(h), as, dialect)
}

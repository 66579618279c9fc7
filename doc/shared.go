package doc

import (
	"cmp"
	"errors"
	"reflect"
	"slices"
	"strings"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/crdt/yrs"
	"github.com/xtxp/xtxp/internal/xml/xmltree"
	"github.com/xtxp/xtxp/tree"
)

// A Shared is a value that becomes a new shared type where it is written: under a key,
// in an array, in an attribute or as an embed. Several people can then edit inside it
// at once. Any other value is plain: it is stored, and replaced, whole.
//
// Once it is written, [tree.View.MapAt] and its kin give its handle.
type Shared struct {
	typ     yrs.Type
	name    string
	content any
	deep    bool
}

// NewMap returns a Y.Map of the entries of a string-keyed map or a struct, or an
// empty one for nil. The values of a map may be [Shared] too.
func NewMap(entries any) Shared { return Shared{typ: yrs.TypeMap, content: entries} }

// NewArray returns a Y.Array of values, which may be [Shared] too.
func NewArray(values ...any) Shared { return Shared{typ: yrs.TypeArray, content: values} }

// NewText returns a Y.Text.
func NewText(text string) Shared { return Shared{typ: yrs.TypeText, content: text} }

// NewXMLText returns a Y.XmlText, which is what Lexical makes of a paragraph.
func NewXMLText(text string) Shared { return Shared{typ: yrs.TypeXMLText, content: text} }

// NewElement returns an empty Y.XmlElement.
func NewElement(tag string) Shared { return Shared{typ: yrs.TypeXMLElement, name: tag} }

// NewFragment returns an empty Y.XmlFragment.
func NewFragment() Shared { return Shared{typ: yrs.TypeXMLFragment} }

// Share returns a Go value with each map and struct in it as a Y.Map, and each slice as a Y.Array.
func Share(value any) Shared { return Shared{content: value, deep: true} }

// MarshalJSON fails, since a struct or a plain value cannot hold a shared type.
func (Shared) MarshalJSON() ([]byte, error) {
	return nil, errors.New("a doc.Shared can only stand directly in NewMap's map, in NewArray or in Share's maps and slices, not in a struct or a plain value")
}

// A draftType is a checked [Shared]. A draft is a pointer to one, a [tree.Subdoc], or a plain value as [yrs.ValueOf] gives it.
type draftType struct {
	typ     yrs.Type
	name    string
	entries []draftEntry // sorted
	values  []any
	text    string
}

type draftEntry struct {
	key   string
	value any
}

// draftOf checks a value. With deep, its maps and slices become shared types.
func draftOf(value any, deep bool, depth int) (any, error) {
	if depth > yrs.MaxAnyDepth {
		return nil, errcode.LimitExceeded.Errorf("a value nests deeper than %d, or holds itself", yrs.MaxAnyDepth)
	}
	switch value := value.(type) {
	case Shared:
		return value.draft(depth)
	case tree.Subdoc:
		return draftSubdoc(value)
	case *tree.Subdoc:
		if value != nil {
			return draftSubdoc(*value)
		}
	}
	if !deep {
		return yrs.ValueOf(value, false)
	}
	members, err := membersOf(value)
	switch members := members.(type) {
	case map[string]any:
		return draftMap(members, true, depth)
	case []any:
		return draftArray(members, true, depth)
	}
	return members, err
}

func (sh Shared) draft(depth int) (any, error) {
	switch {
	case sh.deep:
		return draftOf(sh.content, true, depth+1)
	case sh.typ == yrs.TypeArray:
		values, _ := sh.content.([]any)
		return draftArray(values, false, depth)
	case sh.typ == yrs.TypeMap:
		members, err := membersOf(sh.content)
		entries, ok := members.(map[string]any)
		if err == nil && !ok && members != nil {
			err = errcode.InvalidValue.Errorf("a map is made of a string-keyed map or a struct, not of a %T", sh.content)
		}
		if err != nil {
			return nil, err
		}
		return draftMap(entries, false, depth)
	case sh.typ == yrs.TypeXMLElement && sh.name == "":
		return nil, errcode.InvalidName.Errorf("an element needs a tag")
	case sh.typ == yrs.TypeXMLElement && xmltree.ClassOf(sh.typ, []byte(sh.name)).Kind != xmltree.Element:
		return nil, errcode.ReservedName.Errorf("the format keeps the element name %s for itself", sh.name)
	}
	text, _ := sh.content.(string)
	return &draftType{typ: sh.typ, name: sh.name, text: text}, cmp.Or(yrs.CheckUTF8(text), yrs.CheckUTF8(sh.name))
}

// membersOf returns a map or a slice with its members as they are, since they may be [Shared]. Any other value it checks.
func membersOf(value any) (any, error) {
	switch value.(type) {
	case nil, map[string]any, []any:
		return value, nil
	}
	switch v := reflect.ValueOf(value); {
	case yrs.IsRecord(v.Type()):
	case v.Kind() == reflect.Map && v.Type().Key().Kind() == reflect.String:
		members := make(map[string]any, v.Len())
		for key, member := range v.Seq2() {
			members[key.String()] = member.Interface()
		}
		return members, nil
	case v.Kind() == reflect.Array || v.Kind() == reflect.Slice && v.Type().Elem().Kind() != reflect.Uint8:
		members := make([]any, v.Len())
		for i := range members {
			members[i] = v.Index(i).Interface()
		}
		return members, nil
	}
	return yrs.ValueOf(value, false)
}

func draftMap(members map[string]any, deep bool, depth int) (*draftType, error) {
	m := &draftType{typ: yrs.TypeMap, entries: make([]draftEntry, 0, len(members))}
	for key, member := range members {
		value, err := draftOf(member, deep, depth+1)
		if err := cmp.Or(err, yrs.CheckUTF8(key)); err != nil {
			return nil, err
		}
		m.entries = append(m.entries, draftEntry{key, value})
	}
	slices.SortFunc(m.entries, func(a, b draftEntry) int { return strings.Compare(a.key, b.key) })
	return m, nil
}

func draftArray(members []any, deep bool, depth int) (*draftType, error) {
	values, err := appendDrafts(make([]any, 0, len(members)), members, deep, depth+1)
	return &draftType{typ: yrs.TypeArray, values: values}, err
}

func appendDrafts(drafts, values []any, deep bool, depth int) ([]any, error) {
	for _, value := range values {
		draft, err := draftOf(value, deep, depth)
		if err != nil {
			return nil, err
		}
		drafts = append(drafts, draft)
	}
	return drafts, nil
}

func draftSubdoc(sub tree.Subdoc) (any, error) {
	if sub.GUID == "" {
		return nil, errcode.InvalidValue.Errorf("a subdocument needs a GUID")
	}
	options, err := yrs.ValueOf(sub.Options, false)
	sub.Options, _ = options.(map[string]any)
	return sub, cmp.Or(err, yrs.CheckUTF8(sub.GUID))
}

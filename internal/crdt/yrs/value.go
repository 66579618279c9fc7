package yrs

import (
	"bytes"
	"encoding"
	"encoding/binary"
	"encoding/json"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/xtxp/xtxp/errcode"
)

// MaxSafe is the highest integer that JavaScript can tell from its neighbours.
const MaxSafe = 1<<53 - 1

// ValueOf returns a caller's value in the types of [DecodeAny]. With onlyJSON
// it refuses what JSON would change: bytes, BigInts, NaN and the infinities.
// A struct, or a type that marshals itself, is what encoding/json makes of it.
func ValueOf(v any, onlyJSON bool) (any, error) {
	switch plain := v.(type) { // most values need no copy
	case nil, bool:
		return v, nil
	case string:
		return v, CheckUTF8(plain)
	case float64:
		if !onlyJSON {
			return v, nil
		}
	}
	return valueOf(reflect.ValueOf(v), onlyJSON, 0)
}

var marshalers = [...]reflect.Type{reflect.TypeFor[json.Marshaler](), reflect.TypeFor[encoding.TextMarshaler]()}

// IsRecord reports whether encoding/json decides what a value of a type is.
func IsRecord(t reflect.Type) bool {
	return t.Kind() == reflect.Struct || t.Kind() == reflect.Pointer || t.NumMethod() > 0 && slices.ContainsFunc(marshalers[:], t.Implements)
}

// recordOf passes a value through JSON.
func recordOf(v reflect.Value, onlyJSON bool, depth int) (any, error) {
	text, err := json.Marshal(v.Interface())
	if err != nil {
		return nil, errcode.InvalidValue.Errorf("%w", err)
	}
	isData := func(f reflect.StructField) bool { return f.IsExported() && !f.Anonymous }
	if v.Kind() == reflect.Struct && string(text) == "{}" && !slices.ContainsFunc(reflect.VisibleFields(v.Type()), isData) {
		return nil, errcode.InvalidValue.Errorf("a value of type %v cannot be stored here", v.Type())
	}
	var plain any
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&plain); err != nil {
		return nil, errcode.InvalidValue.Errorf("%w", err)
	}
	return valueOf(reflect.ValueOf(plain), onlyJSON, depth)
}

// literalOf reads a number of JSON, keeping all digits of an integer.
func literalOf(n json.Number, onlyJSON bool) (any, error) {
	if whole, err := n.Int64(); err == nil {
		return numberOf(reflect.ValueOf(whole), onlyJSON)
	}
	f, err := n.Float64()
	if err != nil {
		return nil, errcode.InvalidValue.Errorf("%.40q is no number that can be stored", n)
	}
	return f, nil
}

func valueOf(v reflect.Value, onlyJSON bool, depth int) (any, error) {
	if v.Kind() == reflect.Interface {
		v = v.Elem()
	}
	switch kind := v.Kind(); {
	case kind == reflect.Invalid:
		return nil, nil //nolint:nilnil // null is a value
	case v.Type() == reflect.TypeFor[json.Number]():
		return literalOf(json.Number(v.String()), onlyJSON)
	case IsRecord(v.Type()):
		return recordOf(v, onlyJSON, depth)
	case kind == reflect.Bool:
		return v.Bool(), nil
	case kind == reflect.String:
		return v.String(), CheckUTF8(v.String())
	case v.CanInt() || v.CanUint() || v.CanFloat():
		return numberOf(v, onlyJSON)
	case kind == reflect.Slice && v.Type().Elem().Kind() == reflect.Uint8:
		if !onlyJSON {
			return v.Bytes(), nil
		}
	case kind == reflect.Slice || kind == reflect.Array || kind == reflect.Map && v.Type().Key().Kind() == reflect.String:
		if depth == MaxAnyDepth {
			return nil, errcode.LimitExceeded.Errorf("a value nests deeper than %d, or holds itself", MaxAnyDepth)
		}
		return collectionOf(v, onlyJSON, depth+1)
	}
	return nil, errcode.InvalidValue.Errorf("a value of type %v cannot be stored here", v.Type())
}

func numberOf(v reflect.Value, onlyJSON bool) (any, error) {
	if v.CanFloat() {
		if f := v.Float(); !onlyJSON || !math.IsNaN(f) && !math.IsInf(f, 0) {
			return f, nil
		}
	} else if v.CanInt() || v.Uint() <= math.MaxInt64 {
		n := v.Convert(reflect.TypeFor[int64]()).Int()
		if -MaxSafe <= n && n <= MaxSafe {
			return float64(n), nil
		}
		if !onlyJSON {
			return n, nil
		}
	}
	return nil, errcode.InvalidValue.Errorf("the number %v cannot be stored here unchanged", v)
}

func collectionOf(v reflect.Value, onlyJSON bool, depth int) (_ any, err error) {
	if v.Kind() != reflect.Map {
		array := make([]any, v.Len())
		for i := 0; i < len(array) && err == nil; i++ {
			array[i], err = valueOf(v.Index(i), onlyJSON, depth)
		}
		return array, err
	}
	object := make(map[string]any, v.Len())
	for at := v.MapRange(); err == nil && at.Next(); {
		key := at.Key().String()
		err = CheckUTF8(key)
		if err == nil {
			object[key], err = valueOf(at.Value(), onlyJSON, depth)
		}
	}
	return object, err
}

// CheckUTF8 refuses a string that is not UTF-8.
func CheckUTF8(s string) error {
	if !utf8.ValidString(s) {
		return errcode.InvalidValue.Errorf("the string %.40q is not UTF-8", s)
	}
	return nil
}

// AppendAny appends a value from [ValueOf] as Yjs writes it, with an object's keys sorted.
func AppendAny(dst []byte, v any) []byte {
	switch v := v.(type) {
	case string:
		return AppendAnyString(dst, v)
	case Undefined:
		return append(dst, anyUndefined)
	case bool:
		if v {
			return append(dst, anyTrue)
		}
		return append(dst, anyFalse)
	case float64:
		return appendAnyNumber(dst, v)
	case int64:
		return binary.BigEndian.AppendUint64(append(dst, anyBigInt), uint64(v))
	case []byte:
		return AppendPrefixed(append(dst, anyBytes), v)
	case []any:
		dst = appendUint(append(dst, anyArray), uint64(len(v)))
		for _, element := range v {
			dst = AppendAny(dst, element)
		}
		return dst
	case map[string]any:
		dst = appendUint(append(dst, anyObject), uint64(len(v)))
		for _, key := range slices.Sorted(maps.Keys(v)) {
			dst = AppendAny(AppendPrefixed(dst, key), v[key])
		}
		return dst
	}
	return append(dst, anyNull)
}

func appendAnyNumber(dst []byte, n float64) []byte {
	switch {
	case n == math.Trunc(n) && math.Abs(n) <= math.MaxInt32:
		return appendSigned(append(dst, anyInt), uint64(math.Abs(n)), math.Signbit(n))
	case float64(float32(n)) == n:
		return binary.BigEndian.AppendUint32(append(dst, anyFloat32), math.Float32bits(float32(n)))
	case math.IsNaN(n): // JavaScript's has other bits than Go's
		return binary.BigEndian.AppendUint64(append(dst, anyFloat64), 0x7ff8<<48)
	}
	return binary.BigEndian.AppendUint64(append(dst, anyFloat64), math.Float64bits(n))
}

func defined(v any) (_ any, ok bool) {
	switch v := v.(type) {
	case Undefined:
		return nil, false
	case []any:
		for i := range v {
			v[i], _ = defined(v[i])
		}
	case map[string]any:
		for key := range v {
			v[key], ok = defined(v[key])
			if !ok {
				delete(v, key)
			}
		}
	}
	return v, true
}

// JSONValue decodes the JSON of a mark or an embed. A number out of range is null.
func JSONValue(text string) any {
	switch text { // what most marks are
	case "true":
		return true
	case "{}":
		return map[string]any{}
	}
	if n, err := strconv.ParseFloat(text, 64); err == nil {
		return n
	}
	v, _ := defined(decodeJSON([]byte(text)))
	return v
}

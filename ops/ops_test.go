package ops_test

import (
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/ops"
)

const allSeven = `[{"op":"insert","parent":[],"index":1,"xml":"\u003cg\u003eä😀b\u003c/g\u003e"},` +
	`{"op":"set_attr","path":[0],"name":"xlink:href","value":""},` +
	`{"op":"remove_attr","path":[0],"name":"x"},` +
	`{"op":"insert_text","path":[1,0],"offset":3,"text":"null"},` +
	`{"op":"delete_text","path":[1,0],"offset":0,"len":1},` +
	`{"op":"move","path":[0],"new_parent":[1],"index":0},` +
	`{"op":"remove","path":[1]}]`

func TestApply(t *testing.T) {
	for _, profile := range profiles {
		d := loadAs(`<a><b x="1"/><c/></a>`, profile)
		must(ops.Apply(d, must(ops.Parse([]byte(allSeven)))...))
		sameText(t, canonical(d), `<a xmlns:xlink="http://www.w3.org/1999/xlink"><g><b xlink:href=""/>😀nullb</g></a>`)
	}
}

func TestMarshalWritesWhatWasParsed(t *testing.T) {
	sameText(t, string(must(json.Marshal(must(ops.Parse([]byte(allSeven)))))), allSeven)
	if _, err := json.Marshal(ops.Op{}); !errors.Is(err, errcode.InvalidOp) {
		t.Errorf("marshalling the zero Op: %v", err)
	}
}

func TestParseReadsOtherEncodings(t *testing.T) {
	want := must(ops.Parse([]byte(allSeven)))
	crlf := strings.ReplaceAll(allSeven, "},", "},\r\n") + "\r\n"
	for name, text := range map[string]string{
		"CRLF":     crlf,
		"BOM":      "\uFEFF" + crlf,
		"UTF-16LE": must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)),
		"UTF-16BE": must(unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(crlf)),
	} {
		if got, err := ops.Parse([]byte(text)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: %v, %v", name, got, err)
		}
	}
}

func TestParseRefuses(t *testing.T) {
	for input, message := range map[string]string{
		``:                                "JSON array",
		`null`:                            "JSON array",
		`{"op":"remove","path":[0]}`:      "JSON array",
		`[] []`:                           "more after",
		`[`:                               "operation 1",
		`[null]`:                          "JSON object",
		`[{"path":[0]}]`:                  `"op" is missing`,
		`[{"op":"rename"}]`:               `"rename" is not one of`,
		`[{"op":"remove","Path":[0]}]`:    `"path" is missing`,
		`[{"op":"remove","path":null}]`:   "array of integers",
		`[{"op":"remove","path":[null]}]`: "array of integers",
		`[{"op":"remove","path":[0.5]}]`:  "array of integers",
		`[{"op":"remove","path":[0],"path":[1]}]`:                        "duplicate",
		`[{"op":"remove","path":[0]},{"op":"remove","path":[],"x":1}]`:   `operation 2: invalid_op: remove has no field "x"`,
		`[{"op":"set_attr","path":[],"name":"x","value":1}]`:             `"value" must be a string`,
		`[{"op":"set_attr","path":[],"name":"x","value":"\ud800"}]`:      "surrogate",
		"\uFEFF[{\"op\":\"remove_attr\",\"path\":[],\"name\":\"\xff\"}]": "UTF-8",
	} {
		if _, err := ops.Parse([]byte(input)); !errors.Is(err, errcode.InvalidOp) || !strings.Contains(err.Error(), message) {
			t.Errorf("%s: got %v, want invalid_op and %q", input, err, message)
		}
	}
}

func TestAFailedOperationUndoesTheOthers(t *testing.T) {
	for code, bad := range map[errcode.Code]ops.Op{
		errcode.InvalidOp:  {Kind: "rename"},
		errcode.OutOfRange: {Kind: ops.Remove, Path: []int{-1}},
		errcode.WrongKind:  {Kind: ops.InsertText, Text: "x"},
		errcode.TopLevel:   {Kind: ops.Remove},
	} {
		d := load(`<a><b/></a>`)
		before := d.Snapshot()
		_, err := ops.Apply(d, ops.Op{Kind: ops.SetAttr, Name: "x"}, bad)
		if !errors.Is(err, code) || !strings.HasPrefix(err.Error(), "operation 2 ") || d.Snapshot() != before {
			t.Errorf("%v: got %v and %s, want %s and no change", bad, err, canonical(d), code)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(allSeven))
	f.Add([]byte(onTypes))
	f.Add([]byte(`[{"op":"move","path":"//b","all":true,"new_parent":"/a/c","index":0}]`))
	f.Fuzz(func(t *testing.T, data []byte) {
		list, err := ops.Parse(data)
		if err != nil {
			if !errors.Is(err, errcode.InvalidOp) {
				t.Fatalf("no code: %v", err)
			}
			return
		}
		if len(list) > 0 && !reflect.DeepEqual(must(ops.Parse(must(json.Marshal(list)))), list) {
			t.Fatalf("%v changes on its way through JSON", list)
		}
		d := load(`<a><b x="1"/><c/></a>`)
		before := d.Snapshot()
		if _, err := ops.Apply(d, list...); err != nil && (errcode.Of(err) == "" || d.Snapshot() != before) {
			t.Fatalf("no code, or a change: %v", err)
		}
	})
}

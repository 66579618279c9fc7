package ops_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/ops"
)

const onTypes = `[{"op":"set","path":["m"],"key":"cell","value":{"n":null,"out":[],"src":"ab"},"as":{"out":"array","src":"text"}},` +
	`{"op":"insert_text","path":["m","cell","src"],"offset":1,"text":"X"},` +
	`{"op":"append","path":["m","cell","out"],"values":[{"a":[1]},{"b":2}],"as":"shared"},` +
	`{"op":"insert_values","path":["m","cell","out",0,"a"],"index":0,"values":[0,"null"]},` +
	`{"op":"delete_values","path":["m","cell","out"],"index":1,"len":1},` +
	`{"op":"delete","path":["m","cell"],"key":"n"},` +
	`{"op":"apply_delta","path":["t"],"delta":[{"insert":"hi","attributes":{"bold":true}},{"insert":{},"as":"map"}]},` +
	`{"op":"set","path":["t",2],"key":"k","value":"AQI=","as":"bytes"},` +
	`{"op":"assign","path":["list"],"value":[true]},` +
	`{"op":"set","path":["m"],"key":"x","value":[],"as":"xml_fragment"},` +
	`{"op":"insert","parent":["m","x"],"index":0,"xml":"\u003cp/\u003e"},` +
	`{"op":"set_attr","path":["m","x",0],"name":"a","value":"1"}]`

func run(d *doc.Doc, text string) error {
	list, err := ops.Parse([]byte(text))
	if err == nil {
		_, err = ops.Apply(d, list...)
	}
	return err
}

func TestOperationsOnTypes(t *testing.T) {
	d := doc.New()
	check(run(d, onTypes))
	var roots any
	check(json.Unmarshal(must(d.JSON()), &roots))
	sameText(t, fmt.Sprint(roots), `map[list:[true] m:map[cell:map[out:[map[a:[0 null 1]]] src:aXb] x:<p a="1"></p>] t:hi]`)
	sameText(t, string(must(json.Marshal(must(ops.Parse([]byte(onTypes)))))), onTypes)
}

func TestStepsFollowMovedNodes(t *testing.T) {
	for _, profile := range profiles {
		d := loadAs(`<a><b/><c>x</c></a>`, profile)
		check(run(d, `[{"op":"move","path":["xmesh",0,1],"new_parent":["xmesh",0],"index":0},
			{"op":"insert_text","path":["xmesh",0,0,0],"offset":0,"text":"y"},
			{"op":"set","path":["xmesh",0,1],"key":"n","value":1}]`))
		sameText(t, canonical(d), `<a><c>yx</c><b n="1"/></a>`)
	}
}

func TestOperationsOnTypesRefuse(t *testing.T) {
	d := doc.New()
	check(run(d, onTypes))
	before := d.Snapshot()
	for op, message := range map[string]string{
		`"set","path":["m",null],"key":"k","value":1`:                  `invalid_op: the field "path" must be`,
		`"set","path":[0,"m"],"key":"k","value":1`:                     `invalid_op: the field "path" must be`,
		`"remove","path":""`:                                           `invalid_op: the field "path" must be`,
		`"set","path":["m"],"key":"k","value":1e999`:                   `invalid_op`,
		`"set","path":["m"],"key":"k","value":1,"as":"text"`:           `"text" must be a string`,
		`"set","path":["m"],"key":"k","value":1,"as":[]`:               `"as" must be an object or one of`,
		`"set","path":["m"],"key":"k","value":{"a":1},"as":{"a":{}}`:   `key "a": a value that is written as "map"`,
		`"set","path":["m"],"key":"k","value":{"id":""},"as":"subdoc"`: `a subdocument has`,
		`"append","path":["list"],"values":null`:                       `"values" must be an array`,
		`"apply_delta","path":["t"],"delta":[{"keep":1}]`:              `"delta" must be an array`,
		`"apply_delta","path":["t"],"delta":[{"retain":9}]`:            `(apply_delta): out_of_range`,
		`"set","path":["t"],"key":"k","value":1`:                       `(set): wrong_kind`,
		`"set","path":["m","cell","src"],"key":"k","value":1`:          `(set): wrong_kind`,
		`"append","path":["m"],"values":[1]`:                           `(append): wrong_kind`,
		`"insert_text","path":["list"],"offset":0,"text":"x"`:          `(insert_text): wrong_kind`,
		`"insert","parent":["m"],"index":0,"xml":"<a/>"`:               `(insert): wrong_kind`,
		`"append","path":["list",0],"values":[1]`:                      `is plain`,
		`"delete","path":["m","nope"],"key":"k"`:                       `(delete): no_key`,
		`"remove","path":["m","x"],"all":true`:                         `only a selector`,
	} {
		err := run(d, `[{"op":"set","path":["new"],"key":"k","value":1},{"op":`+op+`}]`)
		if err == nil || !strings.HasPrefix(err.Error(), "operation 2") || !strings.Contains(err.Error(), message) || d.Snapshot() != before {
			t.Errorf("%s: got %v, want %q and no change", op, err, message)
		}
	}
}

func TestDeltasShareTheLimitOnCopies(t *testing.T) {
	d := doc.New()
	check(run(d, `[{"op":"apply_delta","path":["t"],"delta":[{"insert":"`+strings.Repeat("x", 100)+`","attributes":{"link":"`+strings.Repeat("y", 1<<20)+`"}}]}]`))
	delta := strings.Repeat(`{"retain":1},{"insert":"z"},`, 20) + `{"retain":1}`
	if err := run(d, `[{"op":"apply_delta","path":["t"],"delta":[`+delta+`]}]`); !errors.Is(err, errcode.LimitExceeded) {
		t.Errorf("twenty copies of a large mark: %v", err)
	}
	check(run(d, `[{"op":"apply_delta","path":["t"],"delta":[{"retain":1},{"insert":"z"}]}]`))
}

func TestWrapsAndMatchesShareTheLimitOnCopies(t *testing.T) {
	large := strings.Repeat("x", 200_000)
	wrap := `{"op":"wrap","path":"/r/p//text()","offset":0,"len":200000,"name":"b"}`
	for _, list := range []string{
		strings.Repeat(wrap+",", 30) + wrap,
		`{"op":"set_attr","path":"//e","all":true,"name":"k","value":"` + large + `"}`,
	} {
		d := loadAs(`<r><p>`+large+`</p>`+strings.Repeat("<e/>", 100)+`</r>`, doc.Plain)
		if err := run(d, "["+list+"]"); !errors.Is(err, errcode.LimitExceeded) {
			t.Errorf("%.60s: %v", list, err)
		}
		check(run(d, "["+wrap+`,{"op":"set_attr","path":"//e","all":true,"name":"k","value":"v"}]`))
	}
}

func TestASelectorSaysHowManyItMatched(t *testing.T) {
	err := run(load(`<r><e/><e/></r>`), `[{"op":"remove","path":"//e"}]`)
	sameText(t, fmt.Sprint(err), `operation 1 (remove): unlocated_node: "//e" matches 2 nodes, not one`)
}

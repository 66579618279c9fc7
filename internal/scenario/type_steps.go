package scenario

import "github.com/go-json-experiment/json/jsontext"

// typeSteps edit maps, arrays and texts. JSON stands between backticks.
func (s *story) typeSteps(sc group) {
	const who, as = `^(?:in the same (edit|undo step) )?` + peerPattern, `(?: as (\S+))?$`
	write := func(same, peer, as string, o op) error {
		if as != "" && as[0] == '{' {
			o["as"] = jsontext.Value(as)
		} else if as != "" {
			o["as"] = as
		}
		return s.edit(same, peer, o)
	}
	sc.Step(who+` sets the key (\S+) of `+nodePattern+` to `+quoted+as, func(same, peer, key, node, value, as string) error {
		return write(same, peer, as, op{"op": "set", "path": node, "key": key, "value": jsontext.Value(value)})
	})
	sc.Step(who+` deletes the key (\S+) of `+nodePattern+`$`, func(same, peer, key, node string) error {
		return s.edit(same, peer, op{"op": "delete", "path": node, "key": key})
	})
	sc.Step(who+` inserts the values `+quoted+` into `+nodePattern+` at (-?\d+)`+as, func(same, peer, values, node string, index int, as string) error {
		return write(same, peer, as, op{"op": "insert_values", "path": node, "index": index, "values": jsontext.Value(values)})
	})
	sc.Step(who+` appends `+quoted+` to `+nodePattern+as, func(same, peer, values, node, as string) error {
		return write(same, peer, as, op{"op": "append", "path": node, "values": jsontext.Value(values)})
	})
	sc.Step(who+` deletes (\d+) values? at (\d+) in `+nodePattern+`$`, func(same, peer string, n, index int, node string) error {
		return s.edit(same, peer, op{"op": "delete_values", "path": node, "index": index, "len": n})
	})
	sc.Step(who+` applies the delta `+quoted+` to `+nodePattern+`$`, func(same, peer, delta, node string) error {
		return s.edit(same, peer, op{"op": "apply_delta", "path": node, "delta": jsontext.Value(delta)})
	})
	sc.Step(who+` assigns `+quoted+` to `+nodePattern+as, func(same, peer, value, node, as string) error {
		return write(same, peer, as, op{"op": "assign", "path": node, "value": jsontext.Value(value)})
	})
}

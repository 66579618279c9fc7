package features

import (
	"fmt"
	"reflect"
	"slices"
)

// A group defines steps that belong together, and that need the same thing to come before them.
type group struct {
	title string
	// need says in words what ready checks. Without them, a step may come first.
	need     string
	ready    func() bool
	register func(g group, pattern string, fn any)
}

// titled returns a group that needs what g needs.
func (g group) titled(title string) group {
	g.title = title
	return g
}

// after returns a group whose steps fail unless ready holds.
func (g group) after(need string, ready func() bool) group {
	g.need, g.ready = need, ready
	return g
}

// Step defines a step as godog does. fn returns an error or nothing.
func (g group) Step(pattern string, fn any) {
	body := reflect.ValueOf(fn)
	signature := reflect.FuncOf(slices.Collect(body.Type().Ins()), []reflect.Type{reflect.TypeFor[error]()}, false)
	guarded := reflect.MakeFunc(signature, func(args []reflect.Value) []reflect.Value {
		err := g.call(body, args)
		return []reflect.Value{reflect.ValueOf(&err).Elem()}
	})
	g.register(g, pattern, guarded.Interface())
}

func (g group) call(body reflect.Value, args []reflect.Value) error {
	if g.ready != nil && !g.ready() {
		return errNeeds(g.need)
	}
	results := body.Call(args)
	if len(results) == 0 {
		return nil
	}
	err, _ := results[0].Interface().(error)
	return err
}

func errNeeds(what string) error { return fmt.Errorf("this step must come after %s", what) }

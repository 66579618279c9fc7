package scenario

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
)

// A Definition is one step, as godog takes it.
type Definition struct {
	Pattern string
	Func    any    // takes what Pattern captures, then any table or doc string, and returns an error
	Title   string // of the steps that it belongs with
	Need    string // what must come before it, if anything
}

// A group defines steps that belong together, and that need the same thing to come before them.
type group struct {
	world *World
	title string
	// need says in words what ready checks. Without them, a step may come first.
	need        string
	ready       func() bool
	definitions *[]Definition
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
	*g.definitions = append(*g.definitions, Definition{pattern, guarded.Interface(), g.title, g.need})
}

func (g group) call(body reflect.Value, args []reflect.Value) error {
	if g.ready != nil && !g.ready() {
		return errNeeds(g.need)
	}
	if g.world.hasArgument && (len(args) == 0 || args[len(args)-1].Kind() != reflect.Pointer) {
		return errors.New("it takes no table or doc string")
	}
	return errorOf(body.Call(args))
}

func errorOf(results []reflect.Value) error {
	if len(results) == 0 {
		return nil
	}
	err, _ := results[0].Interface().(error)
	return err
}

func errNeeds(what string) error { return fmt.Errorf("this step must come after %s", what) }

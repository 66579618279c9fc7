package host

import (
	"context"
	"fmt"
	"runtime/debug"
	"time"
)

// hookGrace is how long a hook is waited for after its context has ended.
const hookGrace = time.Second

// guard calls one of the application's hooks. A panic there is an error, and ends no other
// document. So is a hook that ignores the end of its context, which is left to itself.
func guard[T any](ctx context.Context, hook func() (T, error)) (T, error) {
	type outcome struct {
		value T
		err   error
	}
	done := make(chan outcome, 1)
	go func() {
		var out outcome
		defer func() {
			cause := recover()
			if cause != nil {
				out.err = fmt.Errorf("the hook panicked: %v\n%s", cause, debug.Stack())
			}
			done <- out
		}()
		out.value, out.err = hook()
	}()
	var out outcome
	select {
	case out = <-done:
		return out.value, out.err
	case <-ctx.Done():
	}
	select {
	case out = <-done:
	case <-time.After(hookGrace):
		out.err = fmt.Errorf("the hook has not returned, though its context has ended: %w", ctx.Err())
	}
	return out.value, out.err
}

// guardCall is guard for a hook that has no result.
func guardCall(ctx context.Context, hook func() error) error {
	_, err := guard(ctx, func() (struct{}, error) { return struct{}{}, hook() })
	return err
}

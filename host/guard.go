package host

import (
	"fmt"
	"runtime/debug"
)

// guard calls one of the application's hooks. A panic there is an error, and ends no other document.
func guard(hook func() error) (err error) {
	defer func() {
		cause := recover()
		if cause != nil {
			err = fmt.Errorf("the hook panicked: %v\n%s", cause, debug.Stack())
		}
	}()
	return hook()
}

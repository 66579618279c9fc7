package errcode_test

import (
	"errors"
	"fmt"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/errcode"
)

func Example() {
	err := doc.New().Apply([]byte{1, 1})
	fmt.Println(errors.Is(err, errcode.MalformedUpdate), errcode.Of(err))
	// Output: true malformed_update
}

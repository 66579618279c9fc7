package harness

import (
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/xtxp/xtxp/errcode"
)

// wantCode checks that err has the given code. The empty code stands for success.
func wantCode(err error, want errcode.Code) error {
	_, refused := errors.AsType[*refusedRequest](err)
	switch {
	case want == "", refused && errcode.Of(err) == "":
		return err
	case err == nil:
		return fmt.Errorf("it succeeded, want error %s", string(want))
	case errcode.Of(err) != want:
		return fmt.Errorf("want error %s, got: %s", string(want), err.Error())
	}
	return nil
}

// difference shows where got first departs from want. It is nil if they are equal.
func difference(what, got, want string) error {
	if got == want {
		return nil
	}
	at := 0
	for at < len(got) && at < len(want) && got[at] == want[at] {
		at++
	}
	return fmt.Errorf("the %s differs at byte %d\n got: %s\nwant: %s", what, at, excerpt(got, at-60, at+100), excerpt(want, at-60, at+100))
}

func hexDifference(what string, got, want []byte) error {
	return difference("hex of the "+what, hex.EncodeToString(got), hex.EncodeToString(want))
}

var oneLine = strings.NewReplacer("\n", `\n`, "\r", `\r`, "\t", `\t`)

// excerpt returns s[from:to] on one line, widened to whole characters and clipped to s.
func excerpt(s string, from, to int) string {
	from, to = max(from, 0), min(to, len(s))
	for from > 0 && !utf8.RuneStart(s[from]) {
		from--
	}
	for to < len(s) && !utf8.RuneStart(s[to]) {
		to++
	}
	out := oneLine.Replace(s[from:to])
	if from > 0 {
		out = "…" + out
	}
	if to < len(s) {
		out += "…"
	}
	return out
}

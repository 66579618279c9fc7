package frame

import (
	"bytes"
	"errors"
	"reflect"
	"testing"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/store"
)

func TestLayout(t *testing.T) {
	got := Encode([]store.Record{{Data: []byte("ab")}, {}, {Data: []byte("c")}})
	if want := []byte("\x02ab\x00\x01c"); !bytes.Equal(got, want) {
		t.Fatalf("got %q, want %q", got, want)
	}
	if _, err := Decode(nil, got[:2]); !errors.Is(err, errcode.StoreFormat) {
		t.Fatalf("a cut value gave %v", err)
	}
}

func FuzzDecode(f *testing.F) {
	f.Add([]byte("\x02ab\x00\x01c"))
	f.Add([]byte("\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01"))
	f.Fuzz(func(t *testing.T, value []byte) {
		records, err := Decode(nil, value)
		if err != nil {
			return
		}
		again, err := Decode(nil, Encode(records))
		if err != nil || !reflect.DeepEqual(again, records) {
			t.Fatalf("%v became %v, %v", records, again, err)
		}
	})
}

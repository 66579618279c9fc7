package yrs

import (
	"bytes"
	"encoding/hex"
	"errors"
	"strings"
	"testing"

	"github.com/xtxp/xtxp/errcode"
)

// Yjs wrote this state in both formats, after edits that put the halves of a surrogate pair in two items.
const (
	cutPairV2 = "0000024700000100030400440b077461f09f8c8d620142000101000001020000"
	cutPairV1 = "01020700040101740461efbfbd44070004efbfbd6200"
)

func fromHex(t testing.TB, text string) []byte {
	t.Helper()
	data, err := hex.DecodeString(text)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestV2StringsThatShareAPair(t *testing.T) {
	var u Update
	if err := u.DecodeV2(fromHex(t, cutPairV2)); err != nil || hex.EncodeToString(u.EncodeV1()) != cutPairV1 {
		t.Errorf("got %x, %v; want %s", u.EncodeV1(), err, cutPairV1)
	}
}

// repeatedTag is a v2 update of n elements that all refer to one tag.
func repeatedTag(n int, tag string) []byte {
	w := v2Writer{rest: append(appendUint([]byte{1}, uint64(n)), 0, 0)}
	w.cols[colClient].putUint(1)
	w.string([]byte("root"))
	w.string([]byte(tag))
	w.cols[colInfo].putByte(byte(KindType))
	w.cols[colParentInfo].putByte(1)
	for i := range n {
		if i > 0 {
			w.place(&Block{Info: infoOrigin | byte(KindType), Origin: ID{1, uint32(i - 1)}})
		}
		w.cols[colType].putUint(uint64(TypeXMLElement))
		w.cols[colKeyClock].putClock(0)
	}
	return w.finish()
}

func TestV2Budget(t *testing.T) {
	for _, c := range []struct {
		n   int
		tag string
		ok  bool
	}{{1 << 18, "p", true}, {1<<18 + 200, "p", false}, {4000, strings.Repeat("p", 4000), true}, {5000, strings.Repeat("p", 4000), false}} {
		err := new(Update).DecodeV2(repeatedTag(c.n, c.tag))
		if c.ok && err != nil || !c.ok && !errors.Is(err, errcode.LimitExceeded) {
			t.Errorf("%d tags of %d bytes: %v", c.n, len(c.tag), err)
		}
	}
}

func TestV2IsNotWrittenUnlessItCanBeRead(t *testing.T) {
	s := NewStore()
	root := s.Root("r")
	for name, write := range map[string]func(){
		"a deep embed": func() {
			s.Insert(root, 0, KindEmbed, AppendPrefixed(nil, strings.Repeat("[", MaxAnyDepth+1)+strings.Repeat("]", MaxAnyDepth+1)), 1)
		},
		"structs that take no bytes": func() {
			for range 300_000 {
				s.InsertType(root, s.Last(root), TypeMap, nil)
			}
		},
	} {
		var u Update
		if err := u.Decode(edit(s, 1, write)); err != nil {
			t.Fatal(err)
		}
		if _, err := u.EncodeV2(); !errors.Is(err, errcode.LimitExceeded) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

// FuzzV2 checks that whatever is accepted is valid in v1, integrates, and survives a round trip.
func FuzzV2(f *testing.F) {
	f.Add(fromHex(f, cutPairV2))
	f.Add(repeatedTag(3, "p"))
	f.Add(fromHex(f, "000300030003ec040c0a01000205000300480402030804020b0701280004008403c601c52017786d657368706e61f09f8c8d6263646c696e6b6c696e6b0541010241014400030100000203060101010b007d027602057469746c657702c3a904687265667701237e760101777c3f00000001ac02010700"))
	read := func(v2 []byte) (*Update, error) {
		u := new(Update)
		return u, u.DecodeV2(v2)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		u, err := read(data)
		if err != nil {
			if errcode.Of(err) == "" {
				t.Fatalf("no code in %v", err)
			}
			return
		}
		if err := new(Update).Decode(u.EncodeV1()); err != nil {
			t.Fatalf("v1 refuses what v2 accepts: %v", err)
		}
		if s := NewStore(); s.Apply(u) == nil {
			s.check(t)
		}
		v2, err := u.EncodeV2()
		if errors.Is(err, errcode.LimitExceeded) {
			return
		}
		back, err := read(v2)
		if err != nil {
			t.Fatalf("%x does not read back: %v", v2, err)
		}
		if again, err := back.EncodeV2(); err != nil || !bytes.Equal(again, v2) || back.size() != u.size() {
			t.Fatalf("%x reads back as %x, %v", v2, again, err)
		}
	})
}

func FuzzPosition(f *testing.F) {
	f.Add([]byte{0, 1, 2, 0x41})
	f.Add([]byte{1, 1, 'r'})
	f.Fuzz(func(t *testing.T, data []byte) {
		p, err := DecodePosition(data)
		if err != nil {
			return
		}
		if back, err := DecodePosition(p.Encode()); err != nil || back != p {
			t.Fatalf("%v reads back as %v, %v", p, back, err)
		}
		if b, _ := NewStore().Locate(p); b != 0 {
			t.Fatalf("%v is somewhere in an empty store", p)
		}
	})
}

package wire

import (
	"encoding/hex"
	"errors"
	"reflect"
	"testing"

	"github.com/xtxp/xtxp/errcode"
)

func unhex(s string) []byte {
	b, err := hex.DecodeString(s)
	if err != nil {
		panic(err)
	}
	return b
}

// The first six frames were written by y-protocols 1.0.7. The others follow
// the specification.
var frames = map[string]Message{
	"00000401ac0201":                     {Type: Step1, Data: unhex("01ac0201")},
	"00010c0101ac020004010174016100":     {Type: Step2, Data: unhex("0101ac020004010174016100")},
	"00020c0101ac020004010174016100":     {Type: Update, Data: unhex("0101ac020004010174016100")},
	"0200026e6f":                         {Type: Denial, Data: []byte("no")},
	"010f01ac02010a7b226e223a22c3a9227d": AwarenessMessage(Presence{300, 1, []byte(`{"n":"é"}`)}),
	"010901ac0202046e756c6c":             AwarenessMessage(Presence{300, 2, nil}),
	"03":                                 {Type: Query},
	"660107":                             {Type: Echo, Data: []byte{7}},
	"74ac02020000":                       {Type: Edit, ID: 300, Data: []byte{0, 0}},
	"720100":                             {Type: Ack, ID: 1, Data: []byte{}},
}

func TestFrames(t *testing.T) {
	for frame, want := range frames {
		if got, err := Parse(unhex(frame)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("Parse(%s) = %v, %v; want %v", frame, got, err, want)
		}
		if got := hex.EncodeToString(want.Bytes()); got != frame {
			t.Errorf("%v is written %s, want %s", want, got, frame)
		}
	}
}

func TestMalformedFrames(t *testing.T) {
	for _, frame := range []string{"", "00", "0003", "000205", "0002010000", "01", "74", "7401ffffffffffffffffff7f"} {
		if _, err := Parse(unhex(frame)); !errors.Is(err, errcode.MalformedMessage) {
			t.Errorf("Parse(%s): %v", frame, err)
		}
	}
}

func TestUnknownTypeIsNoError(t *testing.T) {
	if m, err := Parse([]byte{42, 1, 2}); err != nil || m.Type != Unknown {
		t.Errorf("got %v, %v", m, err)
	}
}

func TestAwarenessThatWouldBreakYjsIsRefused(t *testing.T) {
	for name, data := range map[string][]byte{
		"not JSON":    AwarenessMessage(Presence{1, 1, []byte("{")}).Data,
		"not UTF-8":   AwarenessMessage(Presence{1, 1, []byte("\"\xff\"")}).Data,
		"large clock": AwarenessMessage(Presence{1, 1 << 53, []byte("{}")}).Data,
		"cut short":   {2, 1, 1, 1, '1'},
	} {
		if _, err := ParseAwareness(data); !errors.Is(err, errcode.MalformedMessage) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

// FuzzParse checks that whatever parses is written as a frame that parses the same.
func FuzzParse(f *testing.F) {
	for frame := range frames {
		f.Add(unhex(frame))
	}
	f.Fuzz(func(t *testing.T, frame []byte) {
		m, err := Parse(frame)
		if err != nil || m.Type == Unknown {
			return
		}
		if again, err := Parse(m.Bytes()); err != nil || !reflect.DeepEqual(again, m) {
			t.Fatalf("%v came back as %v, %v", m, again, err)
		}
		entries, err := ParseAwareness(m.Data)
		if err != nil {
			return
		}
		if again, err := ParseAwareness(AwarenessMessage(entries...).Data); err != nil || !reflect.DeepEqual(again, entries) {
			t.Fatalf("%v came back as %v, %v", entries, again, err)
		}
	})
}

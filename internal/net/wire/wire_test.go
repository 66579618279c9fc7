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
	"80010100":                           {Type: Recover, ID: 1, Data: []byte{}},
	"6c010100":                           {Type: Want, ID: 1, Data: WantBody{}.Bytes()},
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

func TestSeveralMessagesInAFrame(t *testing.T) {
	for frame, want := range map[string][]Type{
		"00000100010100": {Step1, Awareness}, // as Yrs starts
		"0303010100":     {Query, Query, Awareness},
		"0201010100":     {Unknown, Awareness}, // Yrs grants access
		"0101002a0000":   {Awareness, Unknown},
		"030100":         {Query}, // with a body
		"0300":           {Query},
		"030009":         {Query},
	} {
		var got []Type
		for rest := unhex(frame); len(rest) > 0; {
			m, after, err := Next(rest)
			if err != nil {
				t.Fatalf("%s: %v", frame, err)
			}
			got, rest = append(got, m.Type), after
		}
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%s has %v, want %v", frame, got, want)
		}
	}
}

func TestMalformedOffers(t *testing.T) {
	whole := OfferBody{Type: Edit, ID: 1, Parts: []Label{{Size: 1}}}.Bytes()
	for name, data := range map[string][]byte{
		"empty":              nil,
		"cut short":          whole[:len(whole)-1],
		"of an offer":        OfferBody{Type: Offer}.Bytes(),
		"an empty part":      OfferBody{Type: Edit, Parts: []Label{{}}}.Bytes(),
		"a large part":       OfferBody{Type: Edit, Parts: []Label{{Size: MaxPart + 1}}}.Bytes(),
		"a small first part": OfferBody{Type: Edit, Parts: []Label{{Size: 1}, {Size: 1}}}.Bytes(),
	} {
		if _, err := ParseOffer(data); !errors.Is(err, errcode.MalformedMessage) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

// FuzzTransferBodies checks that whatever parses is written so that it parses the same.
func FuzzTransferBodies(f *testing.F) {
	f.Add(OfferBody{Type: Edit, ID: 300, Parts: []Label{{Size: MinPart}, LabelOf([]byte("x"))}}.Bytes())
	f.Add(WantBody{Lacks: 1 << 40, Parts: []uint64{0, 300}}.Bytes())
	f.Fuzz(func(t *testing.T, data []byte) {
		if offer, err := ParseOffer(data); err == nil {
			if again, err := ParseOffer(offer.Bytes()); err != nil || !reflect.DeepEqual(again, offer) {
				t.Fatalf("%v came back as %v, %v", offer, again, err)
			}
		}
		if want, err := ParseWant(data); err == nil {
			if again, err := ParseWant(want.Bytes()); err != nil || !reflect.DeepEqual(again, want) {
				t.Fatalf("%v came back as %v, %v", want, again, err)
			}
		}
		if index, part, err := ParsePart(data); err == nil {
			if i, again, err := ParsePart(PartData(index, part)); err != nil || i != index || string(again) != string(part) {
				t.Fatalf("part %d came back as %d, %v", index, i, err)
			}
		}
	})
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
		m, rest, err := Next(frame)
		if err == nil && len(rest) >= len(frame) {
			t.Fatal("a reader of this frame would never get on")
		}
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

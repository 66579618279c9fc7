package hocuspocus_test

import (
	"errors"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/net/hocuspocus"
	"github.com/xtxp/xtxp/internal/net/wire"
)

// The frames are written from the specification.
var frames = map[string]hocuspocus.Message{
	"\x01a\x02\x00\x03key":          {Kind: hocuspocus.Token, Text: "key"},
	"\x01a\x02\x00\x03key\x054.8.0": {Kind: hocuspocus.Token, Text: "key"},
	"\x04a\x00id\x05\x02é":          {Kind: hocuspocus.Stateless, Text: "é"},
	"\x01a\x00\x00\x01\x00":         {Kind: hocuspocus.Yjs, Yjs: wire.Message{Type: wire.Step1, Data: []byte{0}}},
	"\x01a\x01\x01\x00":             {Kind: hocuspocus.Yjs, Yjs: wire.Message{Type: wire.Awareness, Data: []byte{0}}},
	"\x01a\x03":                     {Kind: hocuspocus.Yjs, Yjs: wire.Message{Type: wire.Query}},
	"\x01a\x07":                     {Kind: hocuspocus.Close},
	"\x01a\x06\x03all":              {},
	"\x01a\x02\x02\x08readonly":     {},
	"\x01a\x74\x01\x00":             {}, // XTXP's edit
}

func read(frame []byte) (route string, m hocuspocus.Message, err error) {
	name, body, err := hocuspocus.Split(frame)
	if err == nil && name != nil {
		m, err = hocuspocus.Parse(body)
	}
	return string(name), m, err
}

func TestRead(t *testing.T) {
	for frame, want := range frames {
		route, got, err := read([]byte(frame))
		if err != nil || hocuspocus.Name(route) != "a" || !reflect.DeepEqual(got, want) {
			t.Errorf("%q gave %q, %+v, %v", frame, route, got, err)
		}
	}
	if route, _, err := hocuspocus.Split([]byte{10}); route != nil || err != nil {
		t.Errorf("a pong gave %q, %v", route, err)
	}
	long := "\x81\x08" + strings.Repeat("a", 1025) + "\x07"
	for _, frame := range []string{"", "\x02a", "\x01\xff\x07", long, "\x01a", "\x01a\x02\x00", "\x01a\x05\x02a", "\x01a\x05\x01\xff", "\x01a\x00\x03\x00"} {
		if _, _, err := read([]byte(frame)); !errors.Is(err, errcode.MalformedMessage) {
			t.Errorf("%.20q gave %v", frame, err)
		}
	}
}

func TestWrite(t *testing.T) {
	for want, got := range map[string][]byte{
		"\x02\x02\x0aread-write": hocuspocus.Granted(true),
		"\x02\x02\x08readonly":   hocuspocus.Granted(false),
		"\x02\x01\x04a\uFFFD":    hocuspocus.Denied("a\xff"),
		"\x07\x03why":            hocuspocus.Closed("why"),
	} {
		if string(got) != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

// FuzzRead checks that what is read can be written and read again.
func FuzzRead(f *testing.F) {
	for frame := range frames {
		f.Add([]byte(frame))
	}
	f.Fuzz(func(t *testing.T, frame []byte) {
		route, m, err := read(frame)
		if err != nil {
			if !errors.Is(err, errcode.MalformedMessage) {
				t.Fatal(err)
			}
			return
		}
		if len(route) > hocuspocus.MaxRoute || !utf8.ValidString(route) || !utf8.ValidString(m.Text) {
			t.Fatalf("took route %q and text %q", route, m.Text)
		}
		var body []byte
		switch m.Kind {
		case hocuspocus.Yjs:
			body = m.Yjs.Bytes()
		case hocuspocus.Stateless:
			body = hocuspocus.Payload(m.Text)
		default:
			return
		}
		sameRoute, same, err := read(append(hocuspocus.Prefix(route), body...))
		if err != nil || sameRoute != route || !reflect.DeepEqual(same, m) {
			t.Fatalf("%q, %+v came back as %q, %+v, %v", route, m, sameRoute, same, err)
		}
	})
}

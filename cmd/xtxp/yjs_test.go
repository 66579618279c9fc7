package main

import (
	"encoding/hex"
	"strings"
	"testing"
)

// y-prosemirror 1.3.7 wrote this document, a heading and a paragraph with a link, in both formats.
const (
	notesV1 = "010b050007010b70726f73656d6972726f72030768656164696e6707000500060400050105506c616e7328000500056c6576656c017d028705000309706172616772617068070005080604000509045365652086050d046c696e6b1a7b2268726566223a22236d222c227469746c65223a6e756c6c7d84050e07746865206d6170860515046c696e6b046e756c6c870509030a686172645f627265616b00"
	notesV2 = "00030003020245090a00024200100208020e580013070104002800870007000400860084008600874d4270726f73656d6972726f7268656164696e67506c616e736c6576656c706172616772617068536565206c696e6b746865206d61706c696e6b686172645f627265616b0b07450009440007040a030100000503060306030101010b007d02760204687265667702236d057469746c657e7e00"
)

func notes(t *testing.T) (v1, v2 string) {
	t.Helper()
	both, err := hex.DecodeString(notesV1 + notesV2)
	if err != nil {
		t.Fatal(err)
	}
	return string(both[:len(notesV1)/2]), string(both[len(notesV1)/2:])
}

func TestCompactConvertsFormats(t *testing.T) {
	v1, v2 := notes(t)
	formats := map[string]string{"v1": v1, "v2": v2}
	for from, in := range formats {
		for to, want := range formats {
			if got := mustCLI(t, in, "compact", "--from", from, "--to", to, "-"); got != want {
				t.Errorf("from %s to %s: got %x, want %x", from, to, got, want)
			}
		}
	}
}

func TestYjsDocumentMistakesAreNamed(t *testing.T) {
	v1, v2 := notes(t)
	for _, c := range []struct{ in, command, want string }{
		{v1, "export -", "its roots are: prosemirror"},
		{v1, "hash --root default -", "its roots are: prosemirror"},
		{v2, "export --root prosemirror -", "compact --from v2"},
		{v1, "compact --from v2 -", "this may be v1"},
		{v1, "compact --to v3 -", "take v1, v2 or saved"},
	} {
		if out, message, status := cli(t, c.in, strings.Fields(c.command)...); status == exitDone || out != "" || !strings.Contains(message, c.want) {
			t.Errorf("%s: status %d, output %q, message %s", c.command, status, out, message)
		}
	}
}

func TestEditAProseMirrorDocument(t *testing.T) {
	v1, _ := notes(t)
	file := tempFile(t, "notes.update", v1)
	edit := mustCLI(t, `[{"op":"insert_text","path":[1,0],"offset":8,"text":"old "},{"op":"move","path":[1],"new_parent":[],"index":0}]`,
		"edit", "--root", "prosemirror", "--ops", "-", file)
	const want = `<xtxp:fragment xmlns:xtxp="https://xtxp.link/ns"><paragraph>See ` +
		`<link xtxp:mark="{&quot;href&quot;:&quot;#m&quot;,&quot;title&quot;:null}">the old map</link><hard_break/></paragraph>` +
		`<heading level="2">Plans</heading></xtxp:fragment>` + "\n"
	if got := mustCLI(t, edit, "export", "--root", "prosemirror", file, "-"); got != want {
		t.Errorf("got %s", got)
	}
}

package xmlfile

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/test/sharedtest"
	"github.com/xtxp/xtxp/tree"
)

func declared(encoding, xml string) string {
	return "<?xml version='1.0' encoding='" + encoding + "'?>" + xml
}

func utf16(xml string) string {
	stored, _ := unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewEncoder().String(xml)
	return stored
}

func compressed(xml string) string {
	var b bytes.Buffer
	w, _ := gzip.NewWriterLevel(&b, gzip.NoCompression)
	w.Name = "drawing.svg"
	_, _ = io.WriteString(w, xml)
	_ = w.Close()
	return b.String()
}

// Each has an attribute v="1", and in UTF-16 no other "1".
var oddFiles = map[string]string{
	"white space in markup":   "\n <!DOCTYPE\na\n><?p  x ?><?q ?><a\tv=\"1\" w = 'x' ></a\n>\n\n",
	"mixed line ends":         "<?xml\r\nversion='1.0'?>\r<a\r\n v=\"1\"\n w='\r\n'>\r\r\n<!--\n\r--><![CDATA[\r]]><?p \r\n\n?></a\r>\r\n\r\n",
	"old Mac line ends":       "<a v=\"1\">\r\r\n\r</a>\r",
	"line ends of XML 1.1":    "<?xml version='1.1'?>\u0085<a\u2028v=\"1\">\r\u0085&#x85;&#1;\n</a>",
	"a mark that overrules":   "\uFEFF" + declared("ISO-8859-1", `<a v="1">é</a>`),
	"UTF-8 from git":          declared("UTF-16", `<a v="1">é</a>`),
	"UTF-16":                  utf16("\uFEFF<a v=\"1\">\r\né\n😀</a>\r\n"),
	"UTF-16 without a mark":   utf16(`<a v="1"/>`),
	"twins in Shift_JIS":      declared("Windows-31J", "<\xFB\xFC v=\"1\" \xEE\xE0='\x87\x90'>\x81\xE0\x87\x90<!--\x87\x90\r\n\n--></\xEE\xE0>"),
	"twins in Big5":           declared("Big5", "<a v=\"1\">\xA2\xCC\xA4\x51 \xF9\xF9\xA2\xA4 \x88\x62</a>"),
	"the euro of GBK":         declared("GB2312", "<a v=\"1\">\x80\xA2\xE3</a>"),
	"escapes of ISO-2022-JP":  declared("ISO-2022-JP", "<a v=\"1\">\x1B$@0!\x1B(J<b/>\x1B$B0!\x1B(B</a>"),
	"entities with markup":    `<!DOCTYPE a [<!ENTITY e "x<b  c='&t;'>&f;</b>y"><!ENTITY f "<i/><!--c-->"><!ENTITY t "t">]><a v="1">&#65;&e;&e; &f;&f;&t;&e;</a>`,
	"empty entities":          `<!DOCTYPE a [<!ENTITY n ""><!ENTITY e "x<b/>y"><!ENTITY f "<b/>">]><a v="1">&n;<c>&n;</c>&n;&e;&n;&e;&n;<c/>&n;&f;&n;</a>`,
	"defaults and tokens":     `<!DOCTYPE a [<!ATTLIST a xmlns CDATA "u" xmlns:p CDATA "w" t ID #IMPLIED>]><a v="1" t=" x "><p:b/></a>`,
	"an external DTD":         `<!DOCTYPE a SYSTEM "a.dtd"><a v="1" w="&nbsp;&amp;">&product; &amp;product;</a>`,
	"an external declaration": `<!DOCTYPE a [<!ENTITY % all SYSTEM "all.ent">%all;<!ENTITY late "x">]><a v="1">&late;&other;</a>`,
	"an external entity":      `<!DOCTYPE a [<!ENTITY one SYSTEM "one.xml">]><a v="1">&one;</a>`,
}

func parse(t *testing.T, raw string) (Format, *Node) {
	t.Helper()
	var f Format
	top, err := f.Parse(raw)
	if err != nil {
		t.Fatal(err)
	}
	return f, top
}

func wantBytes(t *testing.T, f Format, top *Node, want string) {
	t.Helper()
	var b strings.Builder
	if err := f.Write(&b, top); err != nil || b.String() != want {
		t.Fatalf("%v\n got %.600q\nwant %.600q", err, b.String(), want)
	}
}

func TestOnlyAnEditedValueChanges(t *testing.T) {
	for name, raw := range oddFiles {
		t.Run(name, func(t *testing.T) {
			f, top := parse(t, raw)
			wantBytes(t, f, top.Clone(), raw)
			top.Child(tree.KindElement).Attr("v").SetValue("2")
			wantBytes(t, f, top, strings.NewReplacer(`v="1"`, `v="2"`, "\x001", "\x002").Replace(raw))
		})
	}
}

func TestTheCorpusComesBackByteForByte(t *testing.T) {
	files := 0
	err := filepath.WalkDir(sharedtest.Path(t, "corpus"), func(path string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() {
			return err
		}
		data, err := os.ReadFile(path)
		if err != nil || !bytes.Contains(data[:min(len(data), 64)], []byte("<")) {
			return err
		}
		files++
		t.Run(d.Name(), func(t *testing.T) {
			mixed := strings.Replace(string(data), ">\n", ">\r\n", 7)
			for _, raw := range []string{string(data), mixed, compressed(mixed)} {
				f, top := parse(t, raw)
				wantBytes(t, f, top, raw)
			}
		})
		return nil
	})
	if err != nil || files == 0 {
		t.Fatalf("%d files: %v", files, err)
	}
}

func TestAReferenceStaysWhileItStandsForItsNodes(t *testing.T) {
	const doctype = `<!DOCTYPE a [<!ENTITY e "x<p:b>t</p:b>y">]>`
	setText := func(n *Node, text string) { n.Text, n.Source = text, Source{} }
	for want, edit := range map[string]func(a *Node){
		`<a xmlns:p="u">0&e;2&e;</a>`:             func(a *Node) { setText(a.First, "0x") },
		`<a xmlns:p="u">1<p:b>t</p:b>y2&e;</a>`:   func(a *Node) { setText(a.First, "1") },
		`<a xmlns:p="u">1x<p:b>u</p:b>y2&e;</a>`:  func(a *Node) { setText(a.First.Next.First, "u") },
		`<a xmlns:p="u">1&e;2x<p:b>t</p:b></a>`:   func(a *Node) { a.Last.Remove() },
		`<a xmlns:p="u">1x<p:b>t</p:b>&e;</a>`:    func(a *Node) { setText(a.First.Next.Next, "x") },
		`<a xmlns:p="u">1&e;2&e;<!--after--></a>`: func(a *Node) { a.Append(&Node{Kind: tree.KindComment, Text: "after"}) },

		`<a>1x<p:b xmlns:p="u">t</p:b>y2x<p:b xmlns:p="u">t</p:b>y</a>`: func(a *Node) { a.Attrs = nil },
	} {
		f, top := parse(t, doctype+`<a xmlns:p="u">1&e;2&e;</a>`)
		edit(top.Last)
		wantBytes(t, f, top, doctype+want)
	}
}

func TestAChangeToTheDoctypeExpandsOnlyWhatItConcerns(t *testing.T) {
	const was, is = `a [<!ENTITY e "1"><!ENTITY f "&g;"><!ENTITY g "2">]`, `a [<!ENTITY e "1"><!ENTITY f "&g;"><!ENTITY g "3">]`
	f, top := parse(t, `<!DOCTYPE `+was+`><a v="&e;" w="&f;">&e;<b/>&f;</a>`)
	top.First.Text = is
	wantBytes(t, f, top, `<!DOCTYPE `+is+`><a v="&e;" w="2">&e;<b/>2</a>`)
}

func TestWhatTheResultCannotHoldIsAnError(t *testing.T) {
	for raw, code := range map[string]error{
		`<!DOCTYPE a SYSTEM "a.dtd"><a>&e;</a>`:     errcode.UnresolvedEntity,
		`<!DOCTYPE a SYSTEM "a.dtd"><a v="&e;"/>`:   errcode.UnresolvedEntity,
		`<?xml version="1.1"?><a>&#1;</a>`:          errcode.InvalidText,
		`<?xml version="1.1"?><a v="&#x1F;">x</a> `: errcode.InvalidText,
	} {
		f, top := parse(t, raw)
		top.First.Remove()
		var b strings.Builder
		if err := f.Write(&b, top); !errors.Is(err, code) || b.Len() > 0 {
			t.Errorf("%s without its first node: wrote %q, %v", raw, b.String(), err)
		}
	}
}

func TestOnlyAWellFormedReferenceStaysUnread(t *testing.T) {
	for _, raw := range []string{
		`<a>&e;</a>`,
		`<!DOCTYPE a []><a>&e;</a>`,
		`<?xml version="1.0" standalone="yes"?><!DOCTYPE a SYSTEM "a.dtd"><a>&e;</a>`,
		`<!DOCTYPE a [<!ENTITY e SYSTEM "e.xml">]><a v="&e;"/>`,
		`<!DOCTYPE a [<!ENTITY e SYSTEM "e.png" NDATA png>]><a>&e;</a>`,
	} {
		if _, err := Parse(raw); !errors.Is(err, errcode.UnresolvedEntity) {
			t.Errorf("%s: %v", raw, err)
		}
	}
	if _, err := Read(strings.NewReader(oddFiles["an external DTD"])); !errors.Is(err, errcode.UnresolvedEntity) {
		t.Errorf("for a replica: %v", err)
	}
}

func FuzzRoundTrip(f *testing.F) {
	for _, raw := range oddFiles {
		f.Add(raw)
	}
	for _, raw := range layouts {
		f.Add(raw)
	}
	f.Add(compressed("<a/>"))
	f.Fuzz(func(t *testing.T, raw string) {
		var format Format
		top, err := format.Parse(raw)
		if err != nil {
			return
		}
		// Escape sequences that change nothing are not kept.
		if name := strings.ToLower(raw); !strings.Contains(name, "2022") && !strings.Contains(name, "hz") {
			wantBytes(t, format, top, raw)
		}
		for _, other := range []Format{format, {}} {
			var b strings.Builder
			if err := other.Write(&b, top); err != nil {
				t.Fatal(err)
			}
			if _, again := parse(t, b.String()); !Equal(top, again, SameContent) {
				t.Fatalf("it was written as %q", b.String())
			}
		}
	})
}

// content lists a tree's nodes as a reader would see them, with adjacent text joined.
func content(top *Node) string {
	var b strings.Builder
	for n := range top.Children() {
		if n.Kind == tree.KindText {
			b.WriteString(n.Text)
			continue
		}
		fmt.Fprintf(&b, "\x00%v %q %q", n.Kind, n.Name, n.Text)
		for _, a := range n.Attrs {
			if !a.IsDeclaration() {
				fmt.Fprintf(&b, " %q=%q", a.Name, a.Value)
			}
		}
		fmt.Fprintf(&b, "(%s\x00)", content(n))
	}
	return b.String()
}

// FuzzEdit checks that no remembered spelling outlives what it stood for. Each
// two bytes of edits pick a node inside the root, and remove it or copy it elsewhere.
func FuzzEdit(f *testing.F) {
	for _, raw := range oddFiles {
		for i := range byte(12) {
			f.Add(raw, []byte{i, 0, 3 * i, i})
		}
	}
	f.Fuzz(func(t *testing.T, raw string, edits []byte) {
		var format Format
		top, err := format.Parse(raw)
		// A copy may land where the DOCTYPE's defaults bind other namespaces.
		if err != nil || len(edits) > 16 || strings.Contains(raw, "ATTLIST") {
			return
		}
		root := top.Child(tree.KindElement)
		for ; len(edits) >= 2 && root.First != nil; edits = edits[2:] {
			nodes := slices.Collect(root.All())[1:]
			n, beside := nodes[int(edits[0])%len(nodes)], nodes[int(edits[1])%len(nodes)]
			if edits[1] == 0 {
				n.Remove()
			} else {
				beside.Parent.InsertAfter(beside, n.Clone())
			}
		}
		var b strings.Builder
		if err := format.Write(&b, top); err != nil {
			t.Fatal(err)
		}
		if _, again := parse(t, b.String()); content(again) != content(top) {
			t.Fatalf("it was written as %q", b.String())
		}
	})
}

package tree_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/beevik/etree"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/test/inlined"
	"github.com/xtxp/xtxp/tree"
)

func inUpdate(t testing.TB, d *doc.Doc, fn func(*doc.Tx) error) {
	t.Helper()
	if _, err := d.Update(fn); err != nil {
		t.Fatal(err)
	}
}

func only(t testing.TB, v *tree.View, expr string) tree.Element {
	t.Helper()
	matches, err := v.Select(nil, expr)
	if err != nil || len(matches) != 1 {
		t.Fatalf("%s: %v, %v", expr, matches, err)
	}
	return tree.Element{Node: matches[0].Node}
}

func failure[T any](_ T, err error) error { return err }

func TestEditsTakeTheDocumentsPrefixes(t *testing.T) {
	for profile, prefix := range map[doc.Profile]string{doc.Linked: "android", doc.Plain: "ns1"} {
		p := func(s string) string { return strings.ReplaceAll(s, "P", prefix) }
		d := imported(t, `<r xmlns:android="urn:a" android:old="1" android:text="x"/>`, doc.WithProfile(profile))
		inUpdate(t, d, func(tx *doc.Tx) error {
			r := tx.Root()
			text, _ := tx.Attr(r, p("P:text"))
			value, _ := tx.AttrValue(r, p("P:text"))
			if text != "x" || value != "x" {
				t.Errorf("%v: read %q and %v", profile, text, value)
			}
			for _, err := range []error{tx.SetAttr(r, "q:a", ""), tx.RemoveAttr(r, "ns2:a"), failure(tx.InsertElement(r, 0, "q:a")), tx.SetAttr(r, "xmlns:q", "u")} {
				if !errors.Is(err, errcode.InvalidName) {
					t.Errorf("%v: an unknown prefix gives %v", profile, err)
				}
			}
			return errors.Join(tx.RemoveAttr(r, p("P:old")), tx.RemoveAttr(r, p("P:text")), tx.SetAttr(r, p("P:a"), "1"), tx.SetAttrValue(r, p("P:b"), 2),
				failure(tx.InsertElement(r, 0, p("P:e"))), failure(tx.InsertXML(r, 1, p(`<V P:text="y"><P:f/></V>`))),
				failure(tx.InsertEtree(r, 2, etree.NewElement(p("P:g")))))
		})
		var got strings.Builder
		if err := d.Export(&got); err != nil || got.String() != p(`<r xmlns:P="urn:a" P:a="1" P:b="2"><P:e/><V P:text="y"><P:f/></V><P:g/></r>`+"\n") {
			t.Errorf("%v: %s, %v", profile, &got, err)
		}
	}
}

func TestWhichDeclarationAPrefixMeans(t *testing.T) {
	d := imported(t, `<r xmlns:xlink="urn:own"><a xmlns:p="urn:1"><in/><moved/></a><b xmlns:p="urn:2"><deep><in/></deep></b><c/><free/><literal/></r>`)
	_, err := d.Update(func(tx *doc.Tx) error {
		_, err := tx.InsertXML(tx.Root(), 0, `<e xmlns:gone="urn:gone"/>`)
		if err := errors.Join(err, tx.SetAttr(tx.Root(), "gone:a", "")); err != nil {
			t.Error(err)
		}
		return errors.New("roll back")
	})
	if err == nil {
		t.Fatal("no rollback")
	}
	inUpdate(t, d, func(tx *doc.Tx) error {
		if err := tx.SetAttr(tx.Root(), "gone:a", ""); !errors.Is(err, errcode.InvalidName) {
			t.Errorf("a prefix that was rolled back gives %v", err)
		}
		at := func(expr string) tree.Element { return only(t, tx.View, expr) }
		err := errors.Join(failure(tx.Move(at("//moved"), at("//b"), 0)), failure(tx.Move(at("//free"), at("//b"), 0)),
			tx.Set(at("//literal").Attributes(), "p:x", "old"))
		for _, c := range [][3]string{
			{"//a/in", "p:x", "{urn:1}x"}, {"//deep/in", "p:x", "{urn:2}x"}, {"//c", "p:x", "{urn:1}x"}, {"//moved", "p:x", "{urn:1}x"},
			{"//free", "p:x", "{urn:2}x"}, {"//literal", "p:x", "p:x"}, {"/r", "xlink:x", "{http://www.w3.org/1999/xlink}x"},
		} {
			err = errors.Join(err, tx.SetAttr(at(c[0]), c[1], "new"))
			stored, _ := tx.Get(at(c[0]).Attributes(), c[2])
			read, _ := tx.Attr(at(c[0]), c[1])
			selected, _ := tx.Evaluate(at(c[0]), "string(@"+c[1]+")")
			if stored != "new" || read != "new" || selected != "new" {
				t.Errorf("%v: stored %v, read %q, selected %q", c, stored, read, selected)
			}
		}
		return err
	})
}

func TestGeneratedPrefixesFollowTheExport(t *testing.T) {
	d := imported(t, `<r xmlns:a="urn:a" xmlns:b="urn:b" a:x="first"><e b:x="second"/></r>`, doc.WithProfile(doc.Plain))
	expect := func(v *tree.View, prefix string) {
		if got, _ := v.Attr(v.Child(v.Root(), 0), prefix+":x"); got != "second" {
			t.Errorf("%s:x is %q", prefix, got)
		}
	}
	inUpdate(t, d, func(tx *doc.Tx) error {
		defer expect(tx.View, "ns2")
		return tx.RemoveAttr(tx.Root(), "ns1:x")
	})
	inView(t, d, func(v *tree.View) { expect(v, "ns1") })
}

func TestSelectByName(t *testing.T) {
	const svg = `<svg xmlns="http://www.w3.org/2000/svg" xmlns:o="urn:o"><rect/><o:rect/><foreignObject><p xmlns="urn:html"/></foreignObject></svg>`
	const pom = `<project xmlns="urn:pom"><version>1</version></project>`
	plain := doc.WithProfile(doc.Plain)
	for d, wants := range map[*doc.Doc]map[string]any{
		imported(t, svg):        {"count(//rect)": 1.0, "count(//svg:rect)": 1.0, "count(//o:rect | //rect)": 2.0, "name(//p)": "p", "name(//o:*)": "o:rect"},
		imported(t, svg, plain): {"count(//rect)": 1.0, "count(//svg:*)": 3.0, "name(//ns1:rect)": "ns1:rect", "count(//ns2:p)": 1.0},
		imported(t, pom):        {"string(/project/version)": "1"},
		imported(t, pom, plain): {"string(/project/version)": "1", "string(//ns1:version)": "1"},
		inlined.Doc("default", `<p>a<b>b</b>c<i/>d</p><p/>`): {
			"count(/p)": 2.0, "string(/)": "abcd", "string(//i/preceding-sibling::node()[1])": "c",
			"string((//i | //text())[3])": "c", "string(/p[2]/preceding::text()[4])": "a", "name(//text()[. = 'c']/following::*)": "i",
		},
	} {
		inView(t, d, func(v *tree.View) {
			for expr, want := range wants {
				if got, err := v.Evaluate(nil, expr); got != want {
					t.Errorf("%s: %v, %v; want %v", expr, got, err, want)
				}
			}
		})
	}
}

package xmllike

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/xtxp/xtxp/internal/file/xmlfile"
	_ "github.com/xtxp/xtxp/internal/test/seeded"
)

const doctype = `<!DOCTYPE a [<!ENTITY e "two words"><!ENTITY n ""><!ENTITY b "]]"><!ENTITY t "&#9;">]>`

// staysInLayout checks that a document reads back from the model's layout, so
// that [Model.Bytes] has no need to give that up.
func staysInLayout(t interface{ Fatalf(string, ...any) }, xml, file string) {
	var model Model
	var err error
	model.Tree, err = model.Format.Parse(file)
	document, malformed := xmlfile.Read(strings.NewReader(xml))
	if err != nil || malformed != nil {
		return
	}
	var b strings.Builder
	err = model.Format.Write(&b, restyle(document.Clone(), model.Tree))
	if err != nil || !readsAs(b.String(), document) {
		t.Fatalf("%q like %q is %q: %v", xml, file, b.String(), err)
	}
}

func TestAnyContentStaysInLayout(t *testing.T) {
	spellings := []string{"one", "two", "é", " ", "\n", "\r\n", "\t", ">", "]", "&gt;", "&amp;", "&#233;", "&#10;", "&#13;", "&quot;", "&e;", "&n;", "&b;", "&t;"}
	markup := []string{"<b/>", "<b  k='1' ></b >", "<p:c xmlns:p='u' p:k='p:v'/>", "<c xmlns='u'><b xmlns=''/></c>", "<!--c-->", "<![CDATA[x]]>"}
	list := func(from ...string) *rapid.Generator[string] {
		return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(from), 0, 6), func(s []string) string { return strings.Join(s, "") })
	}
	value, content := list(spellings...), list(append(markup, spellings...)...)
	rapid.Check(t, func(t *rapid.T) {
		v, c := [2]string{value.Draw(t, "start"), value.Draw(t, "end")}, [2]string{content.Draw(t, "start"), content.Draw(t, "end")}
		version := func() string {
			return doctype + "<a v='" + v[0] + value.Draw(t, "middle") + v[1] + "'>" + c[0] + content.Draw(t, "middle") + c[1] + "</a>"
		}
		staysInLayout(t, version(), version())
	})
}

func FuzzRespell(f *testing.F) {
	f.Add("one &e; -> two\r\n&#233;\n", "one two words -> 2\né")
	f.Add("&b; >&n;&t;", "]]&gt;")
	f.Fuzz(func(t *testing.T, old, updated string) {
		file := func(text string) string { return doctype + "<a v='" + text + "'>" + text + "</a>" }
		staysInLayout(t, file(updated), file(old))
	})
}

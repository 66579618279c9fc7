package filesync

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/ops"
)

// watch starts to watch a file that is there already.
func watch(t *testing.T, d *doc.Doc, file string) *rig {
	r := &rig{t: t, doc: d, path: filepath.Join(t.TempDir(), "drawing.svg")}
	r.write(file)
	r.open()
	return r
}

var markerLine = regexp.MustCompile(`<\?xtxp-version \w+\?>\r?\n`)

// has checks the file's bytes, apart from the one line with the marker.
func (r *rig) has(want string) {
	r.t.Helper()
	if got := markerLine.Split(r.read(), -1); len(got) != 2 || got[0]+got[1] != want {
		r.t.Fatalf("the file is\n%q, want a marker in\n%q", r.read(), want)
	}
}

func TestTheFileKeepsItsAuthorsBytes(t *testing.T) {
	file := "<?xml version='1.0' encoding='ISO-8859-1'?>\r\n\r\n<r>\r\n  <a\r\n     id='a'\r\n     f='\xE9&#48;' />\r\n</r>"
	r := watch(t, load(file), file)
	r.has(file)
	r.remote(set(1, "id", "b"), set(1, "g", "è"))
	file = strings.NewReplacer("id='a'", "id='b'", " />", "\r\n     g='\xE8' />").Replace(file)
	r.has(file)

	// The layout is that of the last save.
	r.save(r.read(), "<r>", "<r  k = \"1\">")
	r.remote(set(1, "id", "c"))
	r.has(strings.NewReplacer("<r>", "<r  k = \"1\">", "id='b'", "id='c'").Replace(file))
	r.said()
}

func TestADoctypeStaysInTheFileThatHasIt(t *testing.T) {
	r := watch(t, load(`<r><a/></r>`), `<r><a/></r>`)
	r.save(r.read(), `<r><a/>`, `<!DOCTYPE r [<!ENTITY e "text">]><r><a/>&e;`)
	r.remote(set(0, "f", "1"))
	r.has(`<!DOCTYPE r [<!ENTITY e "text">]><r><a f="1"/>&e;</r>`)
	r.said("is not shared")
	if got := canonical(r.doc); got != `<r><a f="1"/>text</r>` {
		t.Errorf("the document is %s", got)
	}
}

func TestADoctypeThatWouldChangeTheContentIsSetAside(t *testing.T) {
	r := watch(t, load(`<r><a/></r>`), `<r><a/></r>`)
	buffer := r.save(r.read(), `<r>`, `<!DOCTYPE r [<!ATTLIST a f NMTOKENS #IMPLIED>]><r>`)
	r.remote(ops.Op{Kind: ops.SetAttr, Path: []int{0}, Name: "f", Value: " 1 "})
	r.expect(`<r><a f=" 1 "/></r>`, "is not shared", "a copy is kept")
	if r.kept() != buffer {
		t.Errorf("the copy is %s", r.kept())
	}
}

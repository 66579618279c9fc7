//go:build interop

package interop

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/tree"
)

const (
	notebookMeta = `"nbformat":4,"nbformat_minor":5,"metadata":{"kernelspec":{"name":"python3","display_name":"Python 3"}}`
	titleCell    = `{"id":"title","cell_type":"markdown","source":"# Orbits 🌍","metadata":{}}`
	codeCell     = `{"id":"sum","cell_type":"code","source":"print(1)\n1 + 1","execution_count":1,"metadata":{"tags":["demo"]},"outputs":[
		{"output_type":"stream","name":"stdout","text":"1\n"},
		{"output_type":"execute_result","execution_count":1,"data":{"text/plain":"2"},"metadata":{}}]}`
)

func wantJSON(t *testing.T, what string, got []byte, want string) {
	t.Helper()
	if got, want := sortedJSON(t, got), sortedJSON(t, []byte(want)); got != want {
		t.Fatalf("%s is\n%s, want\n%s", what, got, want)
	}
}

// editFor makes a transaction, and gives its update to an application.
func editFor(app *remote, d *doc.Doc, edit func(*doc.Tx) error) {
	app.t.Helper()
	update, err := d.Update(edit)
	check(app.t, err)
	app.apply(update)
}

// pull applies what an application has that a replica lacks.
func pull(app *remote, d *doc.Doc) {
	app.t.Helper()
	check(app.t, d.Apply(app.diff(d.StateVector().Bytes())))
}

// wantNotebook checks what both JupyterLab's model and a replica hold.
func wantNotebook(lab *remote, d *doc.Doc, want string) {
	t := lab.t
	t.Helper()
	var shown struct{ Notebook json.RawMessage }
	lab.call("read", args{}, &shown)
	wantJSON(t, "JupyterLab's notebook", shown.Notebook, want)
	check(t, d.View(func(v *tree.View) error {
		meta, err := v.MapAt("meta")
		check(t, err)
		cells, err := v.ArrayAt("cells")
		check(t, err)
		var notebook map[string]any
		check(t, v.Decode(meta, &notebook))
		var list []any
		check(t, v.Decode(cells, &list))
		notebook["cells"] = list
		wantJSON(t, "the notebook in Go", jsonOf(t, notebook), want)
		return nil
	}))
}

func TestJupyter(t *testing.T) {
	t.Parallel()
	lab := startApp(t, "jupyter").open(t, 1, true)
	notebook := `{` + notebookMeta + `,"cells":[` + titleCell + `,` + codeCell + `]}`
	lab.call("load", args{"notebook": json.RawMessage(notebook)}, nil)
	d, err := doc.Load(lab.state())
	check(t, err)
	wantNotebook(lab, d, notebook)

	// Someone types in the cell that the Go program edits meanwhile.
	lab.call("type", args{"cell": 1, "offset": 0, "text": "# sum\n"}, nil)
	editFor(lab, d, func(tx *doc.Tx) error {
		source, err := tx.TextAt("cells", 1, "source")
		check(t, err)
		check(t, tx.InsertText(source, tx.Len(source), " + 40"))
		printed, err := tx.TextAt("cells", 1, "outputs", 0, "text")
		check(t, err)
		check(t, tx.InsertText(printed, tx.Len(printed), "done\n"))
		metadata, err := tx.MapAt("cells", 1, "metadata")
		check(t, err)
		check(t, tx.Set(metadata, "tags", []string{"demo", "checked"}))
		cells, err := tx.ArrayAt("cells")
		check(t, err)
		return tx.Append(cells, doc.NewMap(map[string]any{
			"id": "new", "cell_type": "code", "execution_count": nil,
			"source": doc.NewText("import math"), "metadata": doc.NewMap(nil), "outputs": doc.NewArray(),
		}))
	})
	lab.call("type", args{"cell": 2, "offset": 11, "text": ", os"}, nil)
	pull(lab, d)

	edited := strings.NewReplacer(`print(1)\n1 + 1`, `# sum\nprint(1)\n1 + 1 + 40`, `"1\n"`, `"1\ndone\n"`, `"demo"`, `"demo","checked"`).Replace(codeCell)
	const added = `{"id":"new","cell_type":"code","source":"import math, os","execution_count":null,"metadata":{},"outputs":[]}`
	wantNotebook(lab, d, `{`+notebookMeta+`,"cells":[`+titleCell+`,`+edited+`,`+added+`]}`)
}

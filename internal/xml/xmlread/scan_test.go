package xmlread

import (
	"fmt"
	"strings"
	"testing"
)

// A fileTrace is a trace of what [Scan] sends.
type fileTrace struct{ trace }

func (f *fileTrace) Start(tag *Tag) {
	var attrs []Attr
	for _, a := range tag.Attrs {
		if a.Name != "xmlns" && !strings.HasPrefix(a.Name, "xmlns:") {
			attrs = append(attrs, Attr{a.Name, a.Value})
		}
	}
	f.trace.Start(tag.Name, attrs, nil)
}

func (f *fileTrace) Text(text, _ string) { f.trace.Text(text) }
func (f *fileTrace) Space(string)        {}

func (f *fileTrace) Decl(text, _ string) {
	d, _ := parseDecl(text)
	f.trace.Decl(d.version, d.standalone)
}

// checkScan checks that Scan finds the nodes, or the fault, that etree and the walker find.
func checkScan(t *testing.T, xml string) {
	t.Helper()
	var want trace
	wantErr := Read(strings.NewReader(xml), &want)
	var got fileTrace
	src, err := Decode(xml)
	if err == nil {
		_, err = Scan(src, &got)
	}
	if fmt.Sprint(err) != fmt.Sprint(wantErr) || err == nil && got.String() != want.String() {
		t.Errorf("%q:\n got %s, %v\nwant %s, %v", xml, got.String(), err, want.String(), wantErr)
	}
}

func TestScanAgreesWithRead(t *testing.T) {
	for _, xml := range damage(*mutations) {
		checkScan(t, string(xml))
	}
}

package xmlread

import (
	"bytes"
	"flag"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/xtxp/xtxp/internal/test/expattest"
	"github.com/xtxp/xtxp/internal/xml/xmlname"
)

var mutations = flag.Int("mutations", 5000, "how many damaged documents to compare with expat")

// events records what expattest reports.
type events struct {
	list [][4]string
	open []string
}

func (e *events) add(kind, name, value string) {
	uri, local := xmlname.Split(name)
	e.list = append(e.list, [4]string{kind, uri, local, value})
}

func (e *events) take(t *Token) {
	switch t.Kind {
	case Element:
		e.open = append(e.open, t.Name)
		e.add("start", t.Name, "")
		first := len(e.list)
		for _, a := range t.Attrs {
			if !a.Declares {
				e.add("attr", a.Name, a.Value)
			}
		}
		slices.SortFunc(e.list[first:], func(a, b [4]string) int { return slices.Compare(a[:], b[:]) })
	case None:
		e.add("end", e.open[len(e.open)-1], "")
		e.open = e.open[:len(e.open)-1]
	case Decl:
	default:
		e.add(map[Kind]string{Text: "text", Comment: "comment", CDATA: "cdata", PI: "pi", Doctype: "doctype"}[t.Kind], t.Name, t.Text)
	}
}

// damage returns the test documents, then n copies with small random changes.
func damage(n int) [][]byte {
	var docs [][]byte
	for _, tc := range wellFormed {
		docs = append(docs, []byte(tc.xml))
	}
	good := len(docs)
	for _, tc := range illFormed {
		docs = append(docs, []byte(tc.xml))
	}
	seeds := len(docs)
	pieces := strings.Split("< > / & ; % # ' \" = : ! ? - -- [ ] ]]> ( ) | , * a b e p x 1 é · \r \n \t &e; %p; &#32; &#13; &#38; <b/> xmlns xml:", " ")
	pieces = append(pieces, " ", " ", "", "", "", "", "")
	rng := rand.New(rand.NewPCG(1, 2))
	for range n {
		d := slices.Clone(docs[rng.IntN([]int{good, good, seeds}[rng.IntN(3)])])
		for range 1 + rng.IntN(2) {
			piece := []byte(pieces[rng.IntN(len(pieces))])
			if other := docs[rng.IntN(good)]; rng.IntN(4) == 0 {
				nodes := bytes.SplitAfter(other, []byte(">"))
				piece = nodes[rng.IntN(len(nodes))]
			}
			at := rng.IntN(len(d) + 1)
			d = slices.Replace(d, at, min(len(d), at+rng.IntN(3)), piece...)
		}
		docs = append(docs, d)
	}
	return docs
}

// stricter matches the faults for which this reader refuses what expat accepts.
var stricter = regexp.MustCompile(`reserved_name|unknown_encoding|entity %\S+ is undefined|not a valid version|not valid UTF-16`)

// laxer reports whether expat refused a prefix that only an attribute's default
// uses. This reader does not add such attributes, so it never meets the prefix.
func laxer(doc []byte, r expattest.Result) bool {
	return strings.Contains(r.Err, "unbound prefix") && bytes.Contains(doc, []byte("<!ATTLIST"))
}

func TestAgreesWithExpat(t *testing.T) {
	docs := damage(*mutations)
	accepted := 0
	for i, want := range expattest.Read(t, docs...) {
		var got events
		err := Read(bytes.NewReader(docs[i]), got.take)
		switch {
		case err != nil && want.Err == "" && !stricter.MatchString(err.Error()):
			t.Errorf("%q: expat accepts it, but: %v", docs[i], err)
		case err == nil && laxer(docs[i], want):
		case err == nil && want.Err != "":
			t.Errorf("%q: accepted, but expat says %s", docs[i], want.Err)
		case err == nil && !slices.Equal(got.list, want.Events):
			t.Errorf("%q:\n got %q\nwant %q", docs[i], got.list, want.Events)
		case err == nil:
			accepted++
		}
	}
	t.Logf("both accept %d of %d", accepted, len(docs))
	if accepted < len(docs)/50 {
		t.Error("too few documents are well-formed to compare anything")
	}
}

package xmlwrite

import (
	"bufio"

	"github.com/xtxp/xtxp/internal/crdt/yrs"
	"github.com/xtxp/xtxp/internal/xml/xmltree"
)

// Nodes returns a function that writes one node to w. An element can stand alone: it declares the namespaces that it needs.
func Nodes(out *bufio.Writer, t *xmltree.Tree) func(yrs.Branch) {
	w := writer{t: t, tagger: tagger{out: &stream{w: out}}}
	w.readSpellings()
	w.survey()
	w.atRoot = nil
	return func(b yrs.Branch) {
		w.alone = b
		w.subtree(b)
	}
}

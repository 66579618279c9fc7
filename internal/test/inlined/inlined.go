// Package inlined builds documents whose text stands directly in elements, as Yjs 14 writes them.
package inlined

import (
	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/internal/crdt/yrs"
	"github.com/xtxp/xtxp/internal/xml/xmlread"
	"github.com/xtxp/xtxp/internal/xml/xmltree"
)

// Doc returns a replica that has an XML fragment under a root. It panics if that is malformed.
func Doc(root, xml string) *doc.Doc {
	s := yrs.NewStore()
	t := xmltree.New(s, root)
	s.Begin(14)
	open := []yrs.Branch{t.Top()}
	err := xmlread.ReadFragment(xml, xmlread.Context{}, func(token *xmlread.Token) {
		parent := open[len(open)-1]
		switch token.Kind {
		case xmlread.None:
			open = open[:len(open)-1]
		case xmlread.Text:
			s.InsertText(parent, s.Count(parent), token.Text)
		default:
			b := t.Build(parent, s.Last(parent))
			b.Add(token)
			if token.Kind == xmlread.Element {
				open = append(open, s.BranchOf(b.First))
			}
		}
	})
	if err != nil {
		panic(err)
	}
	s.End()
	d, err := doc.Load(s.EncodeChanges(), doc.WithRoot(root))
	if err != nil {
		panic(err)
	}
	return d
}

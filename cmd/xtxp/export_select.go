package main

import (
	"bufio"
	"fmt"
	"io"
	"math"
	"strconv"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/internal/xml/xmltree"
	"github.com/xtxp/xtxp/internal/xml/xmlwrite"
	"github.com/xtxp/xtxp/tree"
)

// printSelection prints what an XPath expression gives. If that is no node, it says so to messages.
func printSelection(d *doc.Doc, w, messages io.Writer, expr string) error {
	return d.View(func(v *tree.View) error {
		result, err := v.Evaluate(nil, expr)
		if err != nil {
			return err
		}
		switch result := result.(type) {
		case []tree.Match:
			if len(result) == 0 {
				fmt.Fprintf(messages, "xtxp export: warning: nothing matches %.80q\n", expr)
			}
			return printMatches(v, w, result)
		case float64:
			_, err = fmt.Fprintln(w, xpathNumber(result))
		default:
			_, err = fmt.Fprintln(w, result)
		}
		return err
	})
}

func printMatches(v *tree.View, w io.Writer, matches []tree.Match) error {
	t, out := xmltree.Of(v), bufio.NewWriter(w)
	write := xmlwrite.Nodes(out, t)
	for _, m := range matches {
		switch {
		case m.Attr != tree.Name{}:
			value, _ := v.Attr(m.Node, m.Attr.String()) // it has just been selected
			fmt.Fprintln(out, value)
		case m.Kind() == tree.KindText || m.Kind() == tree.KindCDATA:
			fmt.Fprintln(out, v.TextContent(m.Node))
		case m.Kind() == tree.KindTop:
			if err := xmlwrite.Write(out, t); err != nil {
				return err
			}
		default:
			write(t.Find(xmltree.Handle(m.Node)))
			fmt.Fprintln(out)
		}
	}
	return out.Flush()
}

// xpathNumber writes a number as XPath's string() does.
func xpathNumber(n float64) string {
	switch {
	case math.IsInf(n, 1):
		return "Infinity"
	case math.IsInf(n, -1):
		return "-Infinity"
	case n == 0:
		return "0"
	}
	return strconv.FormatFloat(n, 'f', -1, 64)
}

package xmlread

import (
	"io"
	"slices"
	"strings"

	"github.com/beevik/etree"

	"github.com/xtxp/xtxp/errcode"
)

// An etree takes about ten times the memory of its text, so [Read] has etree
// parse a large document in pieces and lets go of each once it is walked. A
// piece is made whole by reopening the elements that are open where it starts,
// and closing those open where it ends, after cutMark.
const (
	pieceSize   = 128 << 10
	piecesAhead = 2         // how many are parsed while one is walked
	cutMark     = "<?xml?>" // which the pre-pass allows nowhere else
)

// A cut is a place before a start tag in the pre-pass's output.
type cut struct {
	at   int
	open []string
}

// noteCut ends the piece at the start tag at c.s[start], if it is long enough
// for the tags that must be added to cost little.
func (p *prepass) noteCut(c *cursor, start int) {
	at := len(p.out) + start - c.kept
	if p.pieceSize == 0 || at < p.lastTry+p.pieceSize || len(p.open) == 0 {
		return
	}
	p.lastTry = at
	size := 0
	for _, name := range p.open {
		size += len(name) + len("<>")
	}
	if size <= pieceSize/16 {
		p.cuts = append(p.cuts, cut{at, slices.Clone(p.open)})
	}
}

// A piece is what etree made of the output between two cuts.
type piece struct {
	doc *etree.Document
	err error
}

// nextPiece returns the next piece, and has those after it parsed meanwhile.
func (p *prepass) nextPiece() (*etree.Document, error) {
	if p.from.at == 0 && len(p.cuts) == 0 {
		return parsePiece(strings.NewReader(p.text), p.cdata)
	}
	for len(p.parsing) <= piecesAhead && p.from.at < len(p.text) {
		text, cdata, parsed := p.cutPiece(), p.cdata, make(chan piece, 1)
		p.parsing = append(p.parsing, parsed)
		go func() {
			d, err := parsePiece(text, cdata)
			parsed <- piece{d, err}
		}()
	}
	next := <-p.parsing[0]
	p.parsing = p.parsing[1:]
	return next.doc, next.err
}

// cutPiece returns the output from the last cut to the next, or to its end, made whole.
func (p *prepass) cutPiece() io.Reader {
	var before, after strings.Builder
	for _, name := range p.from.open {
		before.WriteString("<" + name + ">")
	}
	to := cut{at: len(p.text)}
	if len(p.cuts) > 0 {
		to, p.cuts = p.cuts[0], p.cuts[1:]
		after.WriteString(cutMark)
		for _, name := range slices.Backward(to.open) {
			after.WriteString("</" + name + ">")
		}
	}
	text := p.text[p.from.at:to.at]
	p.from = to
	return io.MultiReader(strings.NewReader(before.String()), strings.NewReader(text), strings.NewReader(after.String()))
}

func parsePiece(text io.Reader, cdata bool) (*etree.Document, error) {
	d := etree.NewDocument()
	d.ReadSettings = etree.ReadSettings{PreserveCData: cdata, PreserveDuplicateAttrs: true, MaxDepth: MaxDepth}
	if _, err := d.ReadFrom(text); err != nil {
		return nil, errcode.MalformedXML.Errorf("%w", err)
	}
	d.ReadSettings = etree.ReadSettings{}
	return d, nil
}

// atCut reports whether t is cutMark.
func (w *walker) atCut(t etree.Token) bool {
	pi, ok := t.(*etree.ProcInst)
	return ok && w.source != nil && pi.Target == "xml"
}

// resume points each open element's frame at the next piece, and returns the
// tokens that follow the cut.
func (w *walker) resume(stack []frame) ([]etree.Token, error) {
	d, err := w.source.nextPiece()
	if err != nil {
		return nil, err
	}
	tokens := d.Child
	for i := range stack {
		stack[i].rest, tokens = tokens[1:], tokens[0].(*etree.Element).Child
	}
	return tokens, nil
}

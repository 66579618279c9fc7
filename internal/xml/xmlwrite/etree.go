package xmlwrite

import "github.com/beevik/etree"

// A builder is the output that makes an etree document.
type builder struct{ at *etree.Element }

// use11 changes nothing, since etree knows only the characters of XML 1.0.
func (b *builder) use11() {}

func (b *builder) start(name qname) { b.at = b.at.CreateElement(name.String()) }
func (b *builder) end(qname)        { b.at = b.at.Parent() }

// attr is given each name once. CreateAttr would search for it among those
// before, so they are hidden for the call.
func (b *builder) attr(name qname, value []byte) {
	before := b.at.Attr
	b.at.Attr = before[len(before):]
	created := *b.at.CreateAttr(name.String(), RepairChars(string(value), false))
	b.at.Attr = before
	b.at.Attr = append(b.at.Attr, created)
}

func (b *builder) text(s string) {
	if s != "" {
		b.at.CreateText(RepairChars(s, false))
	}
}

func (b *builder) cdata(s string)         { b.at.CreateCData(s) }
func (b *builder) comment(s string)       { b.at.CreateComment(s) }
func (b *builder) pi(target, data string) { b.at.CreateProcInst(target, data) }
func (b *builder) doctype(s string)       { b.at.CreateDirective("DOCTYPE " + s) }

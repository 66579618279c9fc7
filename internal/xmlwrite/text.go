package xmlwrite

import "github.com/xtxp/xtxp/internal/yrs"

// textNode writes an XmlText that is a child of an element or of the root
// fragment. It always stands inside an element, so it may write tags too,
// through w.start and w.end.
func (w *writer) textNode(b yrs.Branch) { w.out.text(w.textOf(b)) }

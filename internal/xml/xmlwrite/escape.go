package xmlwrite

import "bufio"

// EscapeText writes s as character data.
func EscapeText(w *bufio.Writer, s string) { (&stream{w: w}).escape(s, textEscapes) }

// EscapeValue writes s as the inside of a double-quoted attribute value.
func EscapeValue(w *bufio.Writer, s string) { (&stream{w: w}).escape(s, valueEscapes) }

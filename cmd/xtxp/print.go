package main

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"

	"github.com/xtxp/xtxp/doc"
)

// printers are the forms in which a document can be printed.
var printers = map[string]func(*doc.Doc, io.Writer) error{
	"xml":       (*doc.Doc).Export,
	"canonical": (*doc.Doc).WriteCanonical,
	"none":      func(*doc.Doc, io.Writer) error { return nil },
	"update":    printUpdate,
	"snapshot":  printSnapshot,
	"hash":      printHash,
}

func printUpdate(d *doc.Doc, w io.Writer) error {
	_, err := w.Write(d.State())
	return err
}

func printSnapshot(d *doc.Doc, w io.Writer) error {
	_, err := fmt.Fprintln(w, base64.RawURLEncoding.EncodeToString(d.Snapshot().Bytes()))
	return err
}

func printHash(d *doc.Doc, w io.Writer) error {
	hash, err := d.Hash()
	if err == nil {
		_, err = fmt.Fprintln(w, hash, d.Snapshot().Hash())
	}
	return err
}

func printJSON(w io.Writer, v any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(v)
}

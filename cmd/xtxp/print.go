package main

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/internal/roots"
)

const (
	printable  = "xml, canonical, json, hash, full-hash, snapshot, update or none"
	printUsage = "`WHAT` to print: " + printable + " (default xml, or json if there is no XML)"
)

// printers are the forms in which a document can be printed.
var printers = map[string]func(*doc.Doc, io.Writer) error{
	"":          printDocument,
	"xml":       ofXML((*doc.Doc).Export),
	"canonical": ofXML((*doc.Doc).WriteCanonical),
	"json":      func(d *doc.Doc, w io.Writer) error { return printRoot(d, w, nil) },
	"none":      func(*doc.Doc, io.Writer) error { return nil },
	"update":    printUpdate,
	"snapshot":  printSnapshot,
	"hash":      ofXML(printHash),
	"full-hash": printFullHash,
}

// printer returns the printer that --print names.
func printer(what string) (func(*doc.Doc, io.Writer) error, error) {
	if printers[what] == nil {
		return nil, usagef("--print %q is not %s", what, printable)
	}
	return printers[what], nil
}

func ofXML(show func(*doc.Doc, io.Writer) error) func(*doc.Doc, io.Writer) error {
	return func(d *doc.Doc, w io.Writer) error {
		if err := needXML(d, "print json or full-hash instead"); err != nil {
			return err
		}
		return show(d, w)
	}
}

// printDocument prints XML, or JSON if the document has only maps, arrays and texts.
func printDocument(d *doc.Doc, w io.Writer) error {
	if roots.OnlyData(d) {
		return printRoot(d, w, nil)
	}
	return d.Export(w)
}

func printRoot(d *doc.Doc, w io.Writer, name *string) error {
	text, err := roots.JSON(d, name)
	if err == nil {
		_, err = w.Write(text)
	}
	return err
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

func printFullHash(d *doc.Doc, w io.Writer) error {
	hash, err := d.FullHash()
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

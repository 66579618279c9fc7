package ops

import (
	"fmt"
	"io"
	"sync"

	"github.com/xtxp/xtxp/internal/file/xmlfile"
	"github.com/xtxp/xtxp/internal/file/xmlpatch"
	"github.com/xtxp/xtxp/internal/xml/xmlread"
)

// An input is one of the files that a tool takes.
type input struct {
	io.Reader
	role  string
	parse func(raw string) (document, error)
}

// A document is a parsed input, whose format the output may take.
type document struct {
	top    *xmlfile.Node
	format xmlfile.Format
}

// read reads the inputs one after another, and parses them at the same time.
// An error comes once all are read, is that of the first faulty input, and names it: by its Name method
// if it has one, as files do, and otherwise by its role.
func read(inputs ...input) ([]document, error) {
	documents, errs := make([]document, len(inputs)), make([]error, len(inputs))
	var parsed sync.WaitGroup
	for i, in := range inputs {
		raw, err := xmlread.ReadAll(in.Reader)
		if err != nil {
			errs[i] = err
			break
		}
		parsed.Go(func() { documents[i], errs[i] = in.parse(raw) })
	}
	parsed.Wait()
	for i, err := range errs {
		if err == nil {
			continue
		}
		name := inputs[i].role
		if named, ok := inputs[i].Reader.(interface{ Name() string }); ok {
			name = named.Name()
		}
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return documents, nil
}

func parseFile(raw string) (d document, err error) {
	d.top, d.format, err = xmlfile.ParseFormatted(raw)
	return d, err
}

// parseTree is parseFile for an input whose format is not needed.
func parseTree(raw string) (d document, err error) {
	d.top, err = xmlfile.Parse(raw)
	return d, err
}

// parseBase returns the zero document for empty input.
func parseBase(raw string) (document, error) {
	if raw == "" {
		return document{}, nil
	}
	return parseFile(raw)
}

func parsePatch(raw string) (d document, err error) {
	d.top, err = xmlpatch.Parse(raw)
	return d, err
}

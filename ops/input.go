package ops

import (
	"fmt"
	"io"
	"sync"

	"github.com/xtxp/xtxp/internal/file/xmlfile"
	"github.com/xtxp/xtxp/internal/xml/xmlread"
)

// An input is one of the files that a tool takes.
type input struct {
	io.Reader
	role  string
	parse func(raw string) (*xmlfile.Node, error)
}

// read reads the inputs one after another, and parses them at the same time.
// An error comes once all are read, is that of the first faulty input, and
// names it: by its Name method if it has one, as files do, or else by its role.
func read(inputs ...input) ([]*xmlfile.Node, error) {
	documents, errs := make([]*xmlfile.Node, len(inputs)), make([]error, len(inputs))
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

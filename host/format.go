package host

import (
	"bytes"
	"cmp"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/roots"
)

const (
	formatXML      = "xml"
	formatJSON     = "json"
	formatFullHash = "full_hash"
)

// A format is the form in which a GET asks for a document.
type format struct {
	name string
	root *string // of JSON; nil for all
}

func parseFormat(query url.Values) (format, error) {
	f := format{name: cmp.Or(query.Get("format"), formatXML)}
	switch {
	case f.name != formatXML && f.name != formatJSON && f.name != formatFullHash:
		return f, errcode.InvalidRequest.Errorf("the format %.40q is not xml, json or full_hash", f.name)
	case query.Has("root") && f.name != formatJSON:
		return f, errcode.InvalidRequest.Errorf("a root can be chosen only with format=json")
	case query.Has("root"):
		f.root = new(query.Get("root"))
	}
	return f, nil
}

// query returns the end of a URL that asks for f.
func (f format) query() string {
	switch {
	case f.name == formatXML:
		return ""
	case f.root == nil:
		return "?format=" + f.name
	}
	return "?format=" + f.name + "&root=" + url.QueryEscape(*f.root)
}

func (f format) contentType(document string) string {
	switch {
	case f.name == formatJSON:
		return "application/json"
	case f.name == formatFullHash:
		return "text/plain; charset=utf-8"
	case slices.Contains([]string{".svg", ".svgz"}, strings.ToLower(path.Ext(document))):
		return "image/svg+xml; charset=utf-8"
	}
	return "application/xml; charset=utf-8"
}

func (f format) write(d *doc.Doc) ([]byte, error) {
	switch f.name {
	case formatJSON:
		return roots.JSON(d, f.root)
	case formatFullHash:
		hash, err := d.FullHash()
		return []byte(hash + "\n"), err
	}
	var xml bytes.Buffer
	err := d.Export(&xml)
	if code := errcode.Of(err); code == errcode.NoRoot || code == errcode.WrongKind {
		err = fmt.Errorf("%w (ask for ?format=json)", err)
	}
	return xml.Bytes(), err
}

package harness

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxVectorSize is the size in bytes of the largest vector that [Read] accepts.
const maxVectorSize = 64 << 20

// A Vector is one conformance test, as vectors/README.md defines it.
type Vector struct {
	Name        string
	Description string
	Covers      []string // requirement IDs of the specification
	Body        Body
}

// A Body holds the fields that belong to a vector's operation.
type Body interface {
	// run checks the vector, and counts what it did in r.
	run(o Options, r *Report) error
}

// operations makes the empty body of each operation.
var operations = map[string]func() Body{
	"import":  func() Body { return new(Import) },
	"rich":    func() Body { return new(Rich) },
	"script":  func() Body { return new(Script) },
	"session": func() Body { return new(Session) },
	"updates": func() Body { return new(Updates) },
}

// envelope is a vector with its body still undecoded.
type envelope struct {
	Name        string         `json:"name"`
	Description string         `json:"description,omitzero"`
	Operation   *string        `json:"operation,omitzero"`
	Covers      []string       `json:"covers,omitempty"`
	Body        jsontext.Value `json:",embed"`
}

// Read decodes one vector. An unknown operation or field is an error, and so is a size over 64 MiB.
func Read(r io.Reader) (*Vector, error) {
	text := transform.NewReader(r, unicode.BOMOverride(transform.Nop))
	data, err := io.ReadAll(io.LimitReader(text, maxVectorSize+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxVectorSize {
		return nil, fmt.Errorf("a vector may have at most %d bytes", maxVectorSize)
	}
	var e envelope
	if err := json.Unmarshal(data, &e); err != nil {
		if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
			before := data[:min(syntax.ByteOffset, int64(len(data)))]
			return nil, fmt.Errorf("line %d is not valid JSON: %w", 1+bytes.Count(before, []byte{'\n'}), syntax.Err)
		}
		return nil, err
	}
	if e.Name == "" {
		return nil, errors.New(`the vector has no "name"`)
	}
	body, err := e.emptyBody()
	if err != nil {
		return nil, err
	}
	if len(e.Body) > 0 {
		if err := json.Unmarshal(e.Body, body, json.RejectUnknownMembers(true)); err != nil {
			return nil, err
		}
	}
	return &Vector{Name: e.Name, Description: e.Description, Covers: e.Covers, Body: body}, nil
}

func (e *envelope) emptyBody() (Body, error) {
	if e.Operation != nil {
		if empty, ok := operations[*e.Operation]; ok {
			return empty(), nil
		}
		return nil, fmt.Errorf("unknown operation %q: want one of %q", *e.Operation, slices.Sorted(maps.Keys(operations)))
	}
	switch fields := fieldNames(e.Body); {
	case slices.Contains(fields, "rounds"):
		return new(published), nil
	case slices.Contains(fields, "outcomes"):
		return new(clash), nil
	case slices.Contains(fields, "updates"):
		return new(Updates), nil
	}
	return nil, errors.New(`the vector has no "operation", and none of "rounds", "outcomes" and "updates"`)
}

// fieldNames returns the sorted names in a JSON object, and none for any other value.
func fieldNames(object []byte) []string {
	var fields map[string]jsontext.Value
	if json.Unmarshal(object, &fields) != nil {
		return nil
	}
	return slices.Sorted(maps.Keys(fields))
}

// ReadFile decodes the vector in the named file.
func ReadFile(name string) (*Vector, error) {
	f, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return Read(f)
}

// Find returns path if it is a file, else the .json files below it, sorted.
// A folder with none is an error, since running it would prove nothing.
func Find(path string) ([]string, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		return []string{path}, nil
	}
	var files []string
	err = fs.WalkDir(os.DirFS(path), ".", func(name string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() && filepath.Ext(name) == ".json" {
			files = append(files, filepath.Join(path, name))
		}
		return err
	})
	if err == nil && len(files) == 0 {
		err = fmt.Errorf("%s holds no .json file", path)
	}
	return files, err
}

// Bytes returns the vector as an indented JSON file. Equal vectors give equal bytes.
func (v *Vector) Bytes() ([]byte, error) {
	body, err := json.Marshal(v.Body, json.Deterministic(true))
	if err != nil {
		return nil, err
	}
	e := envelope{Name: v.Name, Description: v.Description, Covers: v.Covers, Body: body}
	for name, empty := range operations {
		if reflect.TypeOf(empty()) == reflect.TypeOf(v.Body) {
			e.Operation = &name
		}
	}
	flat, err := json.Marshal(e)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	err = layOut(&out, flat, 0)
	out.WriteByte('\n')
	return out.Bytes(), err
}

// layOut gives each member of the two outer levels a line, so that a step reads as one line.
func layOut(out *bytes.Buffer, v jsontext.Value, depth int) error {
	if kind := v.Kind(); depth == 2 || (kind != '{' && kind != '[') || (depth == 1 && len(v) < 60) {
		v = v.Clone()
		err := v.Format(jsontext.SpaceAfterColon(true), jsontext.SpaceAfterComma(true))
		out.Write(v)
		return err
	}
	dec := jsontext.NewDecoder(bytes.NewReader(v))
	if _, err := dec.ReadToken(); err != nil {
		return err
	}
	out.WriteByte(v[0])
	for n := 0; dec.PeekKind() != '}' && dec.PeekKind() != ']'; n++ {
		member, err := dec.ReadValue()
		if err != nil {
			return err
		}
		switch {
		case v[0] == '{' && n%2 == 1:
			out.WriteString(": ")
		case n > 0:
			out.WriteByte(',')
			fallthrough
		default:
			fmt.Fprintf(out, "\n%*s", 2*depth+2, "")
		}
		if err := layOut(out, member, depth+1); err != nil {
			return err
		}
	}
	fmt.Fprintf(out, "\n%*s%c", 2*depth, "", v[len(v)-1])
	return nil
}

// Hex is bytes that JSON holds as a hex string.
type Hex []byte

// MarshalText returns h in lowercase hex.
func (h Hex) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, h), nil }

// UnmarshalText decodes hex. Empty text gives an empty slice that is not nil.
func (h *Hex) UnmarshalText(text []byte) (err error) {
	*h, err = hex.AppendDecode(Hex{}, text)
	return err
}

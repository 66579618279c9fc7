package harness

import (
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/xtxp/xtxp/errcode"
)

// protocolVersion names the protocol that docs/adaptors.md defines.
const protocolVersion = 1

// A request is one line to an adaptor. Do says which of the other fields apply.
type request struct {
	Do       string `json:"do"`
	ID       int    `json:"id,omitzero"`
	From     int    `json:"from,omitzero"`
	Protocol int    `json:"protocol,omitzero"`

	Client       *uint64 `json:"client,omitzero"`
	PendingLimit int     `json:"pending_limit,omitzero"`
	Root         string  `json:"root,omitzero"`
	Profile      string  `json:"profile,omitzero"`
	XML          *string `json:"xml,omitzero"`
	XMLHex       Hex     `json:"xml_hex,omitzero"`

	Update      Hex   `json:"update,omitzero"`
	Updates     []Hex `json:"updates,omitzero"`
	StateVector Hex   `json:"state_vector,omitzero"`
	Snapshot    Hex   `json:"snapshot,omitzero"`
	Bytes       Hex   `json:"bytes,omitzero"`

	Ops    Ops       `json:"ops,omitzero"`
	Step   *RichStep `json:"step,omitzero"`
	Path   []int     `json:"path,omitzero"`
	Node   string    `json:"node,omitzero"`
	Name   string    `json:"name,omitzero"`
	Value  *string   `json:"value,omitzero"`
	Offset *int      `json:"offset,omitzero"`
	Left   bool      `json:"left,omitzero"`

	Host *hostRequest `json:",embed"`
}

// An answer is one line from an adaptor.
type answer struct {
	Failure string       `json:"failure,omitzero"`
	Code    errcode.Code `json:"code,omitzero"`
	Line    int          `json:"line,omitzero"`
	Column  int          `json:"column,omitzero"`
	LeftOut string       `json:"left_out,omitzero"`

	Protocol         int               `json:"protocol,omitzero"`
	Name             string            `json:"name,omitzero"`
	Types            bool              `json:"types,omitzero"`
	Saving           bool              `json:"saving,omitzero"`
	LeavesOut        []string          `json:"leaves_out,omitzero"`
	KnownDifferences map[string]string `json:"known_differences,omitzero"`

	Update      Hex     `json:"update,omitzero"`
	StateVector Hex     `json:"state_vector,omitzero"`
	Snapshot    Hex     `json:"snapshot,omitzero"`
	Pending     *bool   `json:"pending,omitzero"`
	Canonical   *string `json:"canonical,omitzero"`
	Hash        string  `json:"hash,omitzero"`
	XML         *string `json:"xml,omitzero"`

	Nodes  [][2]string        `json:"nodes,omitzero"`
	Found  *bool              `json:"found,omitzero"`
	Path   []int              `json:"path,omitzero"`
	Offset int                `json:"offset,omitzero"`
	IDs    map[string][][]int `json:"ids,omitzero"`
	Value  jsontext.Value     `json:"value,omitzero"`
	Bytes  Hex                `json:"bytes,omitzero"`

	Host *hostAnswer `json:",embed"`
}

// answerFields lists every request, with the fields that its answer must have.
var answerFields = map[string]string{
	"hello": "protocol name", "reset": "",
	"open": "", "apply": "", "version": "state_vector snapshot pending", "show": "canonical", "diff": "update",
	"tree": "nodes", "merge": "update", "import": "update", "export": "xml",
	"hash": "hash", "full_hash": "hash", "json": "value", "snapshot_hash": "hash", "find": "found", "duplicate_ids": "ids",
	"edit": "update", "set_client": "", "hold": "", "set_held": "update",
	"undo": "update", "redo": "update", "begin_group": "", "end_group": "",
	"check_snapshot": "", "fork": "", "restore": "update",
	"save": "bytes", "open_saved": "", "collect": "update",
	"edit_rich": "update", "runs": "value", "value": "", "position": "bytes", "locate": "", "apply_v2": "", "state_v2": "update",

	"host": "", "host_digest": "digest", "host_info": "status serial", "host_level": "level",
	"host_snapshot": "snapshot", "host_diff": "update", "host_feed": "update genesis_hash bindings",
	"host_preview": "update", "host_redline": "revisions", "host_read": "update",
	"host_bind": "status", "host_grant": "status", "host_trust": "status", "host_edit": "status",
	"host_fork": "status", "host_merge": "status", "host_discard": "status", "host_import": "status",
	"host_discard_fork": "status", "host_collect": "status",
	"host_make_version": "status", "host_drop_version": "status", "host_restore_version": "status",
	"verify_answer": "", "verify_token": "level expires key",
}

// parseAnswer reads the answer to a request. Unless it is a failure or left out, it has the fields that it must.
func parseAnswer(do string, line []byte) (a answer, err error) {
	var fields map[string]jsontext.Value
	if json.Unmarshal(line, &fields) != nil || fields == nil {
		return a, errors.New("it is not a JSON object; logs belong on standard error")
	}
	if err := json.Unmarshal(line, &a); err != nil {
		return a, err
	}
	if a.Failure != "" || a.LeftOut != "" {
		return a, nil
	}
	if a.Code != "" && do != "host_info" {
		return a, errors.New(`it has a "code" but no "failure"`)
	}
	for name := range strings.FieldsSeq(answerFields[do]) {
		if kind := fields[name].Kind(); kind == 0 || kind == 'n' {
			return a, fmt.Errorf("it lacks the field %q", name)
		}
	}
	return a, nil
}

// refusal returns the error that an answer stands for, if any.
func (a answer) refusal() error {
	var err error
	switch {
	case a.Failure == "":
		return nil
	case a.Code == "":
		err = errors.New(a.Failure)
	case a.Host != nil:
		err = a.Host.blame(a.Code, a.Failure)
	default:
		err = a.Code.Errorf("%s", strings.TrimPrefix(a.Failure, string(a.Code)+": "))
	}
	if a.Line != 0 {
		return &errcode.XMLError{Line: a.Line, Column: a.Column, Err: err}
	}
	return err
}

// refusalOf is the reverse of [answer.refusal].
func refusalOf(err error) answer {
	a := answer{Failure: err.Error(), Code: errcode.Of(err), Host: causeOf(err)}
	if at, ok := errors.AsType[*errcode.XMLError](err); ok {
		a.Line, a.Column = at.Line, at.Column
	}
	return a
}

// present returns b, but not nil, so that JSON has it also when it is empty.
func present[S ~[]E, E any](b S) S {
	if b == nil {
		return S{}
	}
	return b
}

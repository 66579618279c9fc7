package harness

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/tree"
)

// Expect describes one replica. A field left at its zero value is not checked.
type Expect struct {
	Canonical      *string            `json:"canonical,omitzero"`
	Hash           string             `json:"hash,omitzero"`
	FullHash       string             `json:"full_hash,omitzero"`
	JSON           jsontext.Value     `json:"json,omitzero"`
	StateVector    map[uint64]uint32  `json:"state_vector,omitzero"`
	Snapshot       Hex                `json:"snapshot,omitzero"`
	SnapshotHash   string             `json:"snapshot_hash,omitzero"`
	Pending        *bool              `json:"pending,omitzero"`
	Nodes          map[string]*[]int  `json:"nodes,omitzero"`
	DuplicateIDs   map[string][][]int `json:"duplicate_ids,omitzero"`
	ExportContains []string           `json:"export_contains,omitzero"`
	ExportReadsAs  *string            `json:"export_reads_as,omitzero"`
	Error          errcode.Code       `json:"error,omitzero"`
}

func (e Expect) isZero() bool { return reflect.ValueOf(e).IsZero() }

var errNoExpectation = errors.New("the vector expects nothing")

// Check returns an error for each field of e that does not hold for d.
func (e Expect) Check(d *doc.Doc) error { return e.check(lend(d)) }

func (e Expect) check(r replica) error {
	return errors.Join(e.checkCanonical(r), e.checkHashes(r), e.checkJSON(r), e.checkVersion(r), e.checkNodes(r), e.checkDuplicates(r), e.checkExport(r))
}

func (e Expect) checkCanonical(r replica) error {
	if e.Canonical == nil && e.Error == "" {
		return nil
	}
	if err := requireError(r.owner(), e.Error); err != nil {
		return err
	}
	got, err := canonicalOf(r)
	if err := wantCode(err, e.Error); err != nil || e.Canonical == nil {
		return err
	}
	return difference("canonical form", got, *e.Canonical)
}

func (e Expect) checkHashes(r replica) error {
	check := func(do, what, want string) error {
		if want == "" {
			return nil
		}
		a, err := r.ask(request{Do: do})
		return cmp.Or(err, difference(what, a.Hash, want))
	}
	// An implementation with no full hash is held to the rest, if there is any.
	rest := e
	rest.FullHash = ""
	if r.owner().leavesOut("full_hash") && !rest.isZero() {
		e = rest
	}
	return errors.Join(check("hash", "document hash", e.Hash), check("full_hash", "full hash", e.FullHash), check("snapshot_hash", "snapshot hash", e.SnapshotHash))
}

func (e Expect) checkJSON(r replica) error {
	if e.JSON == nil {
		return nil
	}
	a, err := r.ask(request{Do: "json"})
	if err != nil {
		return err
	}
	got, want := a.Value.Clone(), e.JSON.Clone()
	if err := cmp.Or(got.Canonicalize(), want.Canonicalize()); err != nil {
		return err
	}
	return difference("JSON", string(got), string(want))
}

func (e Expect) checkVersion(r replica) error {
	if e.StateVector == nil && e.Snapshot == nil && e.Pending == nil {
		return nil
	}
	a, err := r.ask(request{Do: "version"})
	if err != nil {
		return err
	}
	sv, err := doc.ParseStateVector(a.StateVector)
	errs := []error{err}
	if got := map[uint64]uint32(sv); e.StateVector != nil && !maps.Equal(got, e.StateVector) {
		errs = append(errs, fmt.Errorf("the state vector is %v, want %v", got, e.StateVector))
	}
	if e.Snapshot != nil {
		errs = append(errs, snapshotDifference(a.Snapshot, e.Snapshot))
	}
	if e.Pending != nil && *a.Pending != *e.Pending {
		errs = append(errs, fmt.Errorf("pending data: %t, want %t", *a.Pending, *e.Pending))
	}
	return errors.Join(errs...)
}

func (e Expect) checkNodes(r replica) error {
	for _, name := range slices.Sorted(maps.Keys(e.Nodes)) {
		if err := checkPlace(r, name, e.Nodes[name]); err != nil {
			return err
		}
	}
	return nil
}

func checkPlace(r replica, name string, want *[]int) error {
	if err := new(nodeID).UnmarshalText([]byte(name)); err != nil {
		return err
	}
	a, err := r.ask(request{Do: "find", Node: name})
	if err != nil {
		return err
	}
	const absent = "not in the document"
	got, wanted := absent, absent
	if *a.Found {
		got = "beside the root"
		if a.Path != nil {
			got = fmt.Sprint("at ", a.Path)
		}
	}
	if want != nil {
		wanted = fmt.Sprint("at ", *want)
	}
	if got != wanted {
		return fmt.Errorf("node %s is %s, want it %s", name, got, wanted)
	}
	return nil
}

func (e Expect) checkDuplicates(r replica) error {
	if e.DuplicateIDs == nil {
		return nil
	}
	a, err := r.ask(request{Do: "duplicate_ids"})
	return cmp.Or(err, difference("list of duplicate ids", fmt.Sprint(a.IDs), fmt.Sprint(e.DuplicateIDs)))
}

// checkExport reads the export with this engine, whichever wrote it.
func (e Expect) checkExport(r replica) error {
	if e.ExportContains == nil && e.ExportReadsAs == nil {
		return nil
	}
	a, err := r.ask(request{Do: "export"})
	if err != nil {
		return fmt.Errorf("export: %w", err)
	}
	xml := *a.XML
	for _, want := range e.ExportContains {
		if !strings.Contains(xml, want) {
			return fmt.Errorf("the export lacks %q: %s", want, excerpt(xml, 0, 400))
		}
	}
	back, err := doc.Import(strings.NewReader(xml))
	if err != nil {
		return fmt.Errorf("the export does not import: %w: %s", err, excerpt(xml, 0, 400))
	}
	if err := (Expect{Canonical: e.ExportReadsAs}).Check(back); err != nil {
		return fmt.Errorf("the export, imported again: %w", err)
	}
	return nil
}

// A nodeID is a node's ID, which JSON holds as "client:clock".
type nodeID tree.ID

func (id nodeID) MarshalText() ([]byte, error) { return []byte(tree.ID(id).String()), nil }

func (id *nodeID) UnmarshalText(text []byte) error {
	_, err := fmt.Sscanf(string(text), "%d:%d", &id.Client, &id.Clock)
	if err != nil || tree.ID(*id).String() != string(text) {
		return fmt.Errorf(`%q is not a node ID: want "client:clock"`, text)
	}
	return nil
}

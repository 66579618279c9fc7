package harness

import (
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/tree"
)

// Expect describes one replica. A field left at its zero value is not checked.
type Expect struct {
	Canonical      *string            `json:"canonical,omitzero"`
	Hash           string             `json:"hash,omitzero"`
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
func (e Expect) Check(d *doc.Doc) error {
	return errors.Join(e.checkCanonical(d), e.checkVersion(d), e.checkNodes(d), e.checkExport(d))
}

func (e Expect) checkCanonical(d *doc.Doc) error {
	if e.Canonical == nil && e.Hash == "" && e.Error == "" {
		return nil
	}
	got, err := canonicalOf(d)
	if err := wantCode(err, e.Error); err != nil {
		return err
	}
	if e.Canonical != nil && got != *e.Canonical {
		return difference("canonical form", got, *e.Canonical)
	}
	if e.Hash == "" {
		return nil
	}
	hash, err := d.Hash()
	return errors.Join(err, difference("document hash", hash, e.Hash))
}

func (e Expect) checkVersion(d *doc.Doc) error {
	var errs []error
	if e.StateVector != nil {
		if got := map[uint64]uint32(d.StateVector()); !maps.Equal(got, e.StateVector) {
			errs = append(errs, fmt.Errorf("the state vector is %v, want %v", got, e.StateVector))
		}
	}
	if e.Snapshot != nil {
		errs = append(errs, hexDifference("snapshot", d.Snapshot().Bytes(), e.Snapshot))
	}
	if e.SnapshotHash != "" {
		errs = append(errs, difference("snapshot hash", d.Snapshot().Hash(), e.SnapshotHash))
	}
	if e.Pending != nil && d.Pending().IsZero() == *e.Pending {
		errs = append(errs, fmt.Errorf("pending data: %t, want %t", !*e.Pending, *e.Pending))
	}
	return errors.Join(errs...)
}

func (e Expect) checkNodes(d *doc.Doc) error {
	if e.Nodes == nil && e.DuplicateIDs == nil {
		return nil
	}
	return d.View(func(v *tree.View) error {
		for _, name := range slices.Sorted(maps.Keys(e.Nodes)) {
			if err := checkPlace(v, name, e.Nodes[name]); err != nil {
				return err
			}
		}
		if e.DuplicateIDs == nil {
			return nil
		}
		got := map[string][][]int{}
		for _, dup := range v.DuplicateIDs() {
			for _, n := range dup.Nodes {
				path, _ := v.Path(n)
				got[dup.Value] = append(got[dup.Value], path)
			}
		}
		return difference("list of duplicate ids", fmt.Sprint(got), fmt.Sprint(e.DuplicateIDs))
	})
}

func checkPlace(v *tree.View, name string, want *[]int) error {
	var id tree.ID
	if _, err := fmt.Sscanf(name, "%d:%d", &id.Client, &id.Clock); err != nil || id.String() != name {
		return fmt.Errorf(`%q is not a node ID: want "client:clock"`, name)
	}
	const absent = "not in the document"
	got, wanted := absent, absent
	if n, ok := v.Lookup(id); ok {
		got = "beside the root"
		if path, ok := v.Path(n); ok {
			got = fmt.Sprint("at ", path)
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

func (e Expect) checkExport(d *doc.Doc) error {
	if e.ExportContains == nil && e.ExportReadsAs == nil {
		return nil
	}
	var xml strings.Builder
	if err := d.Export(&xml); err != nil {
		return fmt.Errorf("export: %w", err)
	}
	for _, want := range e.ExportContains {
		if !strings.Contains(xml.String(), want) {
			return fmt.Errorf("the export lacks %q: %s", want, excerpt(xml.String(), 0, 400))
		}
	}
	back, err := doc.Import(strings.NewReader(xml.String()))
	if err != nil {
		return fmt.Errorf("the export does not import: %w: %s", err, excerpt(xml.String(), 0, 400))
	}
	if err := (Expect{Canonical: e.ExportReadsAs}).Check(back); err != nil {
		return fmt.Errorf("the export, imported again: %w", err)
	}
	return nil
}

func canonicalOf(d *doc.Doc) (string, error) {
	var b strings.Builder
	err := d.WriteCanonical(&b)
	return b.String(), err
}

// wantCode checks that err has the given code. The empty code stands for success.
func wantCode(err error, want errcode.Code) error {
	switch {
	case want == "":
		return err
	case err == nil:
		return fmt.Errorf("it succeeded, want error %s", string(want))
	case errcode.Of(err) != want:
		return fmt.Errorf("want error %s, got: %s", string(want), err.Error())
	}
	return nil
}

// difference shows where got first departs from want. It is nil if they are equal.
func difference(what, got, want string) error {
	if got == want {
		return nil
	}
	at := 0
	for at < len(got) && at < len(want) && got[at] == want[at] {
		at++
	}
	return fmt.Errorf("the %s differs at byte %d\n got: %s\nwant: %s", what, at, excerpt(got, at-60, at+100), excerpt(want, at-60, at+100))
}

func hexDifference(what string, got, want []byte) error {
	return difference("hex of the "+what, hex.EncodeToString(got), hex.EncodeToString(want))
}

var oneLine = strings.NewReplacer("\n", `\n`, "\r", `\r`, "\t", `\t`)

// excerpt returns s[from:to] on one line, widened to whole characters and clipped to s.
func excerpt(s string, from, to int) string {
	from, to = max(from, 0), min(to, len(s))
	for from > 0 && !utf8.RuneStart(s[from]) {
		from--
	}
	for to < len(s) && !utf8.RuneStart(s[to]) {
		to++
	}
	out := oneLine.Replace(s[from:to])
	if from > 0 {
		out = "…" + out
	}
	if to < len(s) {
		out += "…"
	}
	return out
}

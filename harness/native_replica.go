package harness

import (
	"errors"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/ops"
	"github.com/xtxp/xtxp/tree"
)

// A nativeReplica answers requests with a document of this engine.
type nativeReplica struct {
	impl   *native
	doc    *doc.Doc
	undo   *doc.Undo // nil in a replica that only reads
	groups []func()  // each ends an undo step that has begun
}

// lend returns a replica that reads d.
func lend(d *doc.Doc) replica { return &nativeReplica{impl: new(native), doc: d} }

// docOf returns the document of a replica of this engine.
func docOf(r replica) *doc.Doc { return r.(*nativeReplica).doc }

func (r *nativeReplica) owner() implementation        { return r.impl }
func (r *nativeReplica) apply(update []byte) error    { return r.doc.Apply(update) }
func (r *nativeReplica) checkTree(c *treeCheck) error { return c.check(r.doc) }

func (r *nativeReplica) read(o *outcome) error {
	o.canonical.Reset()
	o.unreadable = errcode.Of(r.doc.WriteCanonical(&o.canonical))
	o.snapshot = r.doc.Snapshot()
	o.pending = !r.doc.Pending().IsZero()
	o.fullHash, _ = r.doc.FullHash() // it fails only as WriteCanonical does
	return nil
}

func (r *nativeReplica) fork(snapshot []byte) (replica, error) {
	at, err := doc.ParseSnapshot(snapshot)
	if err != nil {
		return nil, err
	}
	d, err := r.doc.At(at)
	return &nativeReplica{impl: r.impl, doc: d}, err
}

func (r *nativeReplica) ask(q request) (a answer, err error) {
	d := r.doc
	var text strings.Builder
	switch q.Do {
	case "apply":
		err = d.Apply(q.Update)
	case "apply_v2":
		err = d.ApplyV2(q.Update)
	case "version":
		a = answer{StateVector: d.StateVector().Bytes(), Snapshot: d.Snapshot().Bytes(), Pending: new(!d.Pending().IsZero())}
	case "show":
		err = d.WriteCanonical(&text)
		a.Canonical = new(text.String())
	case "export":
		err = d.Export(&text)
		a.XML = new(text.String())
	case "hash":
		a.Hash, err = d.Hash()
	case "full_hash":
		a.Hash, err = d.FullHash()
	case "json":
		a.Value, err = d.JSON()
	case "snapshot_hash":
		a.Hash = d.Snapshot().Hash()
	case "diff":
		a.Update, err = r.diff(q.StateVector)
	case "save":
		a.Bytes = d.Save()
	case "collect":
		return r.collect(q.Snapshot)
	case "state_v2":
		a.Update, err = doc.ToV2(d.State())
	case "tree", "find", "duplicate_ids", "hold", "runs", "value", "position", "locate":
		err = d.View(func(v *tree.View) error { return r.look(v, q, &a) })
	default:
		a.Update, err = r.change(q)
		a.Update = present(a.Update)
	}
	return a, err
}

func (r *nativeReplica) diff(stateVector []byte) ([]byte, error) {
	sv, err := doc.ParseStateVector(stateVector)
	if err != nil {
		return nil, err
	}
	return r.doc.Diff(sv), nil
}

// collect keeps a version, unless its snapshot is nil.
func (r *nativeReplica) collect(snapshot []byte) (answer, error) {
	var keep []doc.Snapshot
	if snapshot != nil {
		version, err := doc.ParseSnapshot(snapshot)
		if err != nil {
			return answer{}, err
		}
		keep = append(keep, version)
	}
	collected, kept, err := r.doc.Collected(keep...)
	if err != nil {
		return answer{}, err
	}
	a := answer{Update: collected.State()}
	for _, version := range kept {
		a.Snapshot = version.Bytes()
	}
	return a, nil
}

// change answers the requests that only a replica with a client ID takes.
func (r *nativeReplica) change(q request) ([]byte, error) {
	if r.undo == nil {
		return nil, errUnknownRequest(q)
	}
	switch q.Do {
	case "edit":
		list, err := ops.Parse(q.Ops)
		if err != nil {
			return nil, err
		}
		return ops.Apply(r.doc, list...)
	case "edit_rich":
		return r.doc.Update(orZero(q.Step).Edit)
	case "set_held":
		held := tree.Element{Node: r.impl.handles[q.Node]}
		return r.doc.Update(func(tx *doc.Tx) error { return tx.SetAttr(held, q.Name, orZero(q.Value)) })
	case "set_client":
		return nil, r.doc.SetClient(orZero(q.Client))
	case "restore":
		snapshot, err := doc.ParseSnapshot(q.Snapshot)
		if err != nil {
			return nil, err
		}
		return r.doc.Restore(snapshot)
	case "undo":
		return r.undo.Undo()
	case "redo":
		return r.undo.Redo()
	case "begin_group":
		r.groups = append(r.groups, r.undo.BeginGroup())
		return nil, nil
	case "end_group":
		return nil, r.endGroup()
	}
	return nil, errUnknownRequest(q)
}

func (r *nativeReplica) endGroup() error {
	last := len(r.groups) - 1
	if last < 0 {
		return errors.New("no undo step has begun")
	}
	r.groups[last]()
	r.groups = r.groups[:last]
	return nil
}

// look answers the requests that read the tree.
func (r *nativeReplica) look(v *tree.View, q request, a *answer) error {
	switch q.Do {
	case "tree":
		a.Nodes = listNodes(v)
		return nil
	case "duplicate_ids":
		a.IDs = duplicatePaths(v)
		return nil
	case "find":
		return find(v, q.Node, a)
	case "locate":
		return locate(v, q.Bytes, a)
	}
	n, err := v.At(q.Path...)
	if err != nil {
		return err
	}
	switch q.Do {
	case "hold":
		if r.impl.handles == nil {
			r.impl.handles = map[string]tree.Node{}
		}
		r.impl.handles[q.Node] = n
	case "runs":
		a.Value, err = json.Marshal(deltaOf(v, tree.Text{Node: n}), json.Deterministic(true))
	case "value":
		if value, ok := v.AttrValue(n, q.Name); ok {
			a.Value, err = json.Marshal(value, json.Deterministic(true))
		}
	case "position":
		p, err := v.Position(n, orZero(q.Offset), tree.Side(q.Left))
		if err != nil {
			return err
		}
		a.Bytes = p.Bytes()
	}
	return err
}

func listNodes(v *tree.View) [][2]string {
	nodes := [][2]string{}
	for n := range v.Descendants(v.Top()) {
		pair := [2]string{n.ID().String()}
		if parent := v.Parent(n); parent.Kind() != tree.KindTop {
			pair[1] = parent.ID().String()
		}
		nodes = append(nodes, pair)
	}
	return nodes
}

func duplicatePaths(v *tree.View) map[string][][]int {
	paths := map[string][][]int{}
	for _, dup := range v.DuplicateIDs() {
		for _, n := range dup.Nodes {
			path, _ := v.Path(n)
			paths[dup.Value] = append(paths[dup.Value], path)
		}
	}
	return paths
}

func find(v *tree.View, name string, a *answer) error {
	var id nodeID
	if err := id.UnmarshalText([]byte(name)); err != nil {
		return err
	}
	n, found := v.Lookup(tree.ID(id))
	a.Found = &found
	if path, ok := v.Path(n); found && ok {
		a.Path = present(path)
	}
	return nil
}

func locate(v *tree.View, position []byte, a *answer) error {
	p, err := tree.ParsePosition(position)
	if err != nil {
		return err
	}
	if n, offset, ok := v.Locate(p); ok {
		path, _ := v.Path(n)
		a.Path, a.Offset = present(path), offset
	}
	return nil
}

// deltaOf returns the runs of a text as Yjs's toDelta does.
func deltaOf(v *tree.View, text tree.Text) []any {
	delta := []any{}
	for _, run := range v.Runs(text) {
		op := map[string]any{"insert": run.Embed}
		if run.Embed == nil {
			op["insert"] = run.Text
		}
		if run.Marks != nil {
			op["attributes"] = map[string]any(run.Marks)
		}
		delta = append(delta, op)
	}
	return delta
}

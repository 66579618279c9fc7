package bolt

import (
	"bytes"
	"cmp"
	"maps"
	"slices"

	"github.com/xtxp/xtxp/store"
	"github.com/xtxp/xtxp/store/internal/boltfile"
	"github.com/xtxp/xtxp/store/internal/checksum"
)

// remains are what a damaged file has left of one document.
type remains struct {
	name     string
	contents func() contents
}

// A find is all the sound entries of one document's ID.
//
// Those that the last commit's pages lead to are reached. The others are strays:
// what damage has cut off, but also what earlier commits left, and what a commit
// wrote before a crash undid it.
type find struct {
	entries        map[slot]entry
	disputed       map[slot]bool // by strays that differ
	reached        map[slot]bool
	current, heads []head // those reached, and all
	endsAt         uint64 // the highest position of an entry that was reached
}

// A dig is the search of a damaged file.
type dig struct {
	finds  map[uint64]*find
	owners map[string][]uint64 // for each name, the IDs of the entries reached under it
	*survey
}

// gather returns what is left of each document in file, in the order of their
// names, and whether those are certain to be all.
func gather(file []byte) (documents []remains, complete bool) {
	g := dig{finds: map[uint64]*find{}, owners: map[string][]uint64{}}
	old := format1Documents{}
	g.survey, _ = surveyFile(bytes.NewReader(file), int64(len(file)), func(e boltfile.Entry) {
		if e.Path[0] == format1Bucket {
			old.visit(e)
		} else {
			g.reach(e)
		}
	}, func(bucket []string) {
		if len(bucket) > 0 && bucket[0] == format1Bucket {
			old.fault(bucket)
		}
	})
	g.scan(file)
	byName := map[string]func() contents{}
	for name, f := range g.named() {
		byName[name] = func() contents { return g.assemble(name, f) }
	}
	for name, d := range old {
		d.found.lost = d.found.lost || g.Doubtful
		byName[name] = d.contents
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		if store.CheckName(name) == nil {
			documents = append(documents, remains{name, byName[name]})
		}
	}
	return documents, g.survey != nil && g.complete()
}

func (g *dig) reach(at boltfile.Entry) {
	if at.Bucket || len(at.Path) < 2 || at.Path[0] == probeBucket {
		return
	}
	value, _ := at.Value() // an entry that cannot be read is a missing one
	if !checksum.Holds(value) {
		value = checksum.Mend(value)
	}
	e, size := parseEntry(value)
	if size == 0 {
		return
	}
	g.add(e, true)
	name := at.Path[1]
	if at.Path[0] == journalBucket {
		name = string(parseLink([]byte(name)).name)
	}
	if !slices.Contains(g.owners[name], e.document) {
		g.owners[name] = append(g.owners[name], e.document)
	}
}

// scan finds the strays. It passes over an entry's data, which anyone may have written.
func (g *dig) scan(file []byte) {
	for {
		at := bytes.Index(file, []byte(mark))
		if at < 0 {
			return
		}
		e, size := parseEntry(file[at:])
		if size > 0 {
			g.add(e, false)
		}
		file = file[at+max(size, 1):]
	}
}

func (g *dig) add(e entry, reached bool) {
	f := g.finds[e.document]
	if f == nil {
		f = newFind()
		g.finds[e.document] = f
	}
	h, name := e.head()
	if name != nil {
		h.name = string(name)
		f.heads = append(f.heads, h)
		if reached {
			f.current = append(f.current, h)
		}
		return
	}
	known, ok := f.entries[e.slot]
	switch {
	case !ok:
		f.entries[e.slot], f.reached[e.slot] = e, reached
	case known.sum != e.sum && !f.reached[e.slot]:
		f.disputed[e.slot] = true
	}
	if reached {
		f.endsAt = max(f.endsAt, e.pos)
	}
}

func newFind() *find {
	return &find{entries: map[slot]entry{}, disputed: map[slot]bool{}, reached: map[slot]bool{}}
}

// named gives each document's name its find, which is empty if none is certain.
func (g *dig) named() map[string]*find {
	claims := map[string][]*find{}
	for name, ids := range g.owners {
		for _, id := range ids {
			f, own := g.finds[id], name
			if len(f.heads) > 0 { // whose name has a checksum, as the key's has not
				own = f.heads[0].name
			}
			if !slices.Contains(claims[own], f) {
				claims[own] = append(claims[own], f)
			}
		}
	}
	strays := map[string][]*find{}
	for _, f := range g.finds {
		if len(f.heads) > 0 && claims[f.heads[0].name] == nil && g.mayHave(f.heads[0].name) {
			strays[f.heads[0].name] = append(strays[f.heads[0].name], f)
		}
	}
	maps.Copy(claims, strays)
	named := map[string]*find{}
	for name, finds := range claims {
		named[name] = finds[0]
		if len(finds) > 1 {
			named[name] = newFind()
		}
	}
	if g.survey != nil {
		for name, o := range g.documents {
			if named[name] == nil && (o.listed > 1 || o.listed == 1 && len(g.unlisted) > 1) {
				named[name] = newFind()
			}
		}
	}
	return named
}

// mayHave reports whether the last commit may have had a document of that name.
func (g *dig) mayHave(name string) bool {
	return g.survey == nil || !g.complete() || g.documents[name] != nil
}

// assemble returns a document whole if it is certain to be so, and otherwise its longest sound start.
func (g *dig) assemble(name string, f *find) contents {
	if len(f.heads) > 0 && f.heads[0].deleted { // under an ID of its own, which has one head
		c, _ := f.from(f.heads[0].id, f.heads[0].base, f.heads[0].last)
		return contents{checkpoint: c.checkpoint, deleted: true}
	}
	if g.survey != nil && !g.Doubtful {
		for _, h := range g.certainHeads(name, f) {
			c, digest := f.from(h.id, h.base, h.last)
			if !c.lost && digest == h.digest {
				c.lost = h.lost
				return c
			}
		}
	}
	var bases []slot
	for at := range f.entries {
		if at.kind == checkpointKind && at.part == 0 {
			bases = append(bases, at)
		}
	}
	slices.SortFunc(bases, func(a, b slot) int { return cmp.Compare(b.pos, a.pos) })
	for _, at := range bases {
		if _, _, ok := join(at, f.get); ok {
			c, _ := f.from(at.document, at.pos, at.pos+uint64(len(f.entries)))
			return c
		}
	}
	return contents{lost: true}
}

// certainHeads returns heads that no acknowledged append came after, newest first.
//
// The head and the log each tell where a document ends. One flipped link can make
// either tell of an earlier commit, so the later of the two counts, and one alone
// counts only if the other is plainly damaged.
func (g *dig) certainHeads(name string, f *find) (heads []head) {
	end := f.endsAt
	for _, h := range f.current {
		end = max(end, h.last)
	}
	if len(f.current) == 0 {
		o := g.documents[name]
		if o == nil || g.faulty[logsBucket] || g.faulty[checkpointsBucket] || g.faulty[journalBucket] {
			return nil
		}
		end = o.end()
	}
	for _, h := range f.heads {
		if h.last == end {
			heads = append(heads, h)
		}
	}
	slices.SortFunc(heads, func(a, b head) int { return cmp.Compare(b.base, a.base) })
	return slices.Compact(heads)
}

// from returns the checkpoint at base and the appends up to last, or as many as there
// are without a gap, and the sum of their checksums.
func (f *find) from(id, base, last uint64) (c contents, digest uint64) {
	var ok bool
	c.checkpoint, digest, ok = join(slot{kind: checkpointKind, document: id, pos: base}, f.get)
	for pos := base; ok && pos < last; pos++ {
		var value []byte
		var sum uint64
		value, sum, ok = join(slot{kind: recordsKind, document: id, pos: pos + 1}, f.get)
		if ok {
			c.appends, digest = append(c.appends, value), digest+sum
		}
	}
	c.lost = !ok
	return c, digest
}

func (f *find) get(at slot) (entry, bool) {
	e, ok := f.entries[at]
	return e, ok && !f.disputed[at]
}

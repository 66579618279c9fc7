package doc_test

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/internal/crdt/yrs"
	"github.com/xtxp/xtxp/internal/xml/xmltree"
)

// A secret is a Chinese character that one edit writes, as text or as a value. No other bytes of a small state look like one.
var secretPattern = regexp.MustCompile(`[\x{4e00}-\x{5fff}]`)

func secretsIn(texts ...string) []string {
	secrets := secretPattern.FindAllString(strings.Join(texts, " "), -1)
	slices.Sort(secrets)
	return slices.Compact(secrets)
}

// A version is a snapshot, and what the replica showed then.
type version struct {
	doc.Snapshot
	shown string
}

// secretHistory has three replicas edit and exchange, and returns the first with each version that it has had.
func secretHistory(t *rapid.T, profile doc.Profile) (*doc.Doc, []version) {
	docs := replicasOf(t, modelSeed, profile, 3)
	undo := docs[0].NewUndo()
	var versions []version
	for step := range rapid.IntRange(1, 40).Draw(t, "steps") {
		d := docs[rapid.IntRange(0, 2).Draw(t, "replica")]
		switch rapid.IntRange(0, 4).Draw(t, "step") {
		case 0:
			noError(t, d.Apply(docs[rapid.IntRange(0, 2).Draw(t, "from")].State()))
		case 1:
			update(t, d, func(tx *doc.Tx) error { return plant(t, tx, string(rune(0x4e00+step))) })
		case 2:
			_, err := undo.Undo()
			noError(t, err)
		default:
			randomTransaction(t, d, nil)
		}
		versions = append(versions, version{docs[0].Snapshot(), canonicalOf(t, docs[0])})
	}
	return docs[0], versions
}

func plant(t *rapid.T, tx *doc.Tx, secret string) error {
	elements := append(slices.Collect(tx.Elements(tx.Root())), tx.Root())
	e := elements[rapid.IntRange(0, len(elements)-1).Draw(t, "element")]
	if rapid.Bool().Draw(t, "as text") {
		_, err := tx.InsertXML(e, 0, secret)
		return err
	}
	return tx.SetAttr(e, "a", secret)
}

func TestACollectionHoldsJustWhatItsVersionsShow(t *testing.T) {
	inBothProfiles(t, func(t *rapid.T, profile doc.Profile) {
		d, versions := secretHistory(t, profile)
		var keep []doc.Snapshot
		var shown []string
		for _, i := range rapid.SliceOfN(rapid.IntRange(0, len(versions)-1), 0, 2).Draw(t, "kept") {
			keep, shown = append(keep, versions[i].Snapshot), append(shown, versions[i].shown)
		}
		before := d.State()
		collected, kept, err := d.Collected(keep...)
		noError(t, err)
		if !bytes.Equal(d.State(), before) {
			t.Fatal("the replica has changed")
		}
		collected, err = doc.Load(collected.Save())
		noError(t, err)
		same(t, "collected", current(collected), current(d), true)
		for i, snapshot := range kept {
			then, err := collected.At(snapshot)
			noError(t, err)
			if got := canonicalOf(t, then); got != shown[i] {
				t.Fatalf("a kept version shows %s, want %s", got, shown[i])
			}
		}
		got, want := secretsIn(string(collected.State())), secretsIn(append(shown, canonicalOf(t, d))...)
		if !slices.Equal(got, want) {
			t.Fatalf("the state has %v, want %v", got, want)
		}
	})
}

func TestACollectionUpToAVersionSparesWhatCameAfter(t *testing.T) {
	inBothProfiles(t, func(t *rapid.T, profile doc.Profile) {
		d, versions := secretHistory(t, profile)
		versions = versions[rapid.IntRange(0, len(versions)-1).Draw(t, "since"):]
		since, err := yrs.DecodeSnapshot(versions[0].Bytes())
		noError(t, err)
		s, err := yrs.Load(d.State())
		noError(t, err)
		deletes, kept, err := xmltree.Sweep(s, yrs.Keep{Since: &since})
		noError(t, err)
		if deletes != nil {
			s, err = yrs.Load(d.State(), deletes)
			noError(t, err)
		}
		state := s.DiffCollected(nil, kept)
		collected, err := doc.Load(state)
		noError(t, err)
		same(t, "collected", current(collected), current(d), true)
		for _, v := range versions {
			for _, secret := range secretsIn(v.shown) {
				if !bytes.Contains(state, []byte(secret)) {
					t.Fatalf("%s is gone, which a later version shows: %s", secret, v.shown)
				}
			}
		}
		whole, _, err := d.Collected()
		noError(t, err)
		if len(versions) == 1 && !bytes.Equal(collected.State(), whole.State()) {
			t.Fatal("a collection up to the present spares something")
		}
	})
}

func TestASavedFormMergesIntoAReplicaThatIsWatched(t *testing.T) {
	docs := replicasOf(t, `<a/>`, doc.Linked, 2)
	for i := range 3 {
		update(t, docs[0], func(tx *doc.Tx) error { return tx.SetAttr(tx.Root(), "x", fmt.Sprint(i)) })
	}
	update(t, docs[1], func(tx *doc.Tx) error { return tx.SetAttr(tx.Root(), "y", "mine") })
	var relayed []byte
	docs[1].OnUpdate(func(update []byte, _ any) { relayed = update })
	noError(t, docs[1].Apply(docs[0].Save()))
	if got := canonicalOf(t, docs[1]); got != `<a x="2" y="mine"/>` {
		t.Errorf("the replica shows %s", got)
	}
	if relayed == nil || yrs.IsSaved(relayed) {
		t.Errorf("it relays %x, which is no update", relayed)
	}
}

func TestExportedPrefixesDoNotDependOnArrival(t *testing.T) {
	docs := replicasOf(t, `<a/>`, doc.Linked, 2)
	var updates [][]byte
	for i, prefix := range []string{"p", "q"} {
		updates = append(updates, update(t, docs[i], func(tx *doc.Tx) error {
			_, err := tx.InsertXML(tx.Root(), 0, fmt.Sprintf(`<b xmlns:%s="urn:u"/>`, prefix))
			return errors.Join(err, tx.SetAttr(tx.Root(), "{urn:u}k", "1"))
		}))
	}
	for i, d := range docs {
		var out strings.Builder
		noError(t, errors.Join(d.Apply(updates[1-i]), d.Export(&out)))
		if !strings.Contains(out.String(), ` p:k="1"`) {
			t.Errorf("replica %d exports %s", i, &out)
		}
	}
}

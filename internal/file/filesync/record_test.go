package filesync

import (
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func TestEveryFlipCutAndSwapOfARecordShows(t *testing.T) {
	sealed := must(record{Snapshot: []byte{0, 0}, Hash: "hash", Save: []flatNode{{Name: "r"}}}.seal("marker"))
	must(parseRecord("marker", sealed))
	if _, err := parseRecord("another", sealed); err == nil {
		t.Error("it passes for another marker's")
	}
	for bit := range len(sealed) * 8 {
		flipped := slices.Clone(sealed)
		flipped[bit/8] ^= 1 << (bit % 8)
		for _, data := range [][]byte{flipped, sealed[:bit/8]} {
			if r, err := parseRecord("marker", data); err == nil {
				t.Fatalf("at bit %d it reads as %+v", bit, r)
			}
		}
	}
}

func FuzzParseRecord(f *testing.F) {
	sealed := must(record{Hash: "hash", Save: []flatNode{{Name: "r"}}}.seal("marker"))
	f.Add(sealed)
	f.Add(sealed[len(sealedPrefix)+sumSize:])
	f.Fuzz(func(t *testing.T, data []byte) {
		if r, err := parseRecord("marker", data); err == nil {
			again := must(parseRecord("marker", must(r.seal("marker"))))
			if again.Hash != r.Hash || len(again.Save) != len(r.Save) {
				t.Fatalf("%+v became %+v", r, again)
			}
		}
	})
}

func (r *rig) spoil(marker, old, updated string) {
	name := r.file.versions.name(marker)
	data := string(must(os.ReadFile(name)))
	if !strings.Contains(data, old) {
		r.t.Fatalf("%s does not hold %s", name, old)
	}
	check(os.WriteFile(name, []byte(strings.Replace(data, old, updated, 1)), 0o600))
}

func TestASaveOfADamagedVersionIsKeptAndEditsNothing(t *testing.T) {
	r := newRig(t, seed)
	buffer := r.save(r.read(), `f="0"`, `f="mine"`)
	r.remote(set(0, "f", "theirs"))
	r.spoil(must(parse([]byte(buffer))).marker, "mine", "mind")
	r.save(buffer, "one two", "one three")
	r.expect(strings.Replace(seed, `f="0"`, `f="theirs"`, 1), "is damaged", "a copy is kept")
}

func TestWithoutItsFirstVersionTheWatcherDeletesNothingOnAGuess(t *testing.T) {
	for message, harm := range map[string]func(*rig){
		"is damaged": func(r *rig) { r.spoil(firstWatched, "one two", "one too") },
		"is missing": func(r *rig) { check(os.Remove(r.file.versions.name(firstWatched))) },
	} {
		r := newRig(t, seed)
		old := marker.ReplaceAllString(r.read(), "")
		r.remote(insert(`<c id="c"/>`))
		want := marker.ReplaceAllString(r.read(), "")
		r.save(want, `<b id="b"/>`, `<b id="b" />`)
		harm(r)
		r.open()
		r.said(message)
		r.open()
		r.write(old)
		r.steps(2)
		r.expect(want, "conflict", "a copy is kept")
	}
}

func TestARecordWithoutAChecksumIsGivenOne(t *testing.T) {
	r := newRig(t, seed)
	name := r.file.versions.name(firstWatched)
	sealed := must(os.ReadFile(name))
	check(os.WriteFile(name, sealed[len(sealedPrefix)+sumSize:], 0o600))
	r.open()
	r.said()
	if !reflect.DeepEqual(must(os.ReadFile(name)), sealed) {
		t.Error("it was not sealed as it was")
	}
}

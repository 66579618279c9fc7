package ops_test

import (
	"flag"
	"math/rand/v2"
	"testing"
)

var (
	mergeCases = flag.Int("merge.cases", 3000, "how many random merges to check")
	mergeSeed  = flag.Uint64("merge.seed", 0, "the seed of the first one; 0 takes a fresh seed")
)

// maxEdits is the most that an author makes.
const maxEdits = 3

// A history is a model, and what two authors made of it.
type history struct {
	genre
	style
	versions [3]reading
	files    [3]string
	edits    [3]int
	stories  [3][]string
}

func historyOf(seed uint64) *history {
	a := &author{Rand: rand.New(rand.NewPCG(seed, 0))}
	h := &history{genre: genres[seed%uint64(len(genres))], style: style{tall: a.IntN(2) == 0}}
	base := h.make(a)
	for i := range h.versions {
		a.top = base.clone()
		h.edits[i] = min(i, 1) * (1 + a.IntN(maxEdits))
		for range h.edits[i] {
			h.edit(a)
		}
		h.stories[i], a.story = a.story, nil
		h.versions[i], h.files[i] = readingOf(a.top), h.write(a.top, 0)+"\n"
	}
	if h.keyed {
		h.partNamesakes()
	}
	return h
}

// partNamesakes makes two things of what the sides added under one name to different lists.
func (h *history) partNamesakes() {
	ours, theirs := h.versions[1], h.versions[2]
	for id, s := range theirs {
		if h.versions[0][id].thing == nil && ours[id].thing != nil && ours[id].parent != s.parent {
			h.versions[2] = h.versions[2].swapped(id, id+novel)
			for _, kid := range s.kids {
				h.versions[2] = h.versions[2].swapped(kid.id, kid.id+novel)
			}
		}
	}
}

func (h *history) truth() *truth {
	return truthOf(h.style, h.versions[0], h.versions[1], h.versions[2])
}

// explains reports whether a file is the right merge of another history with the same files.
// It searches widely only if it must, since that is slow.
func (h *history) explains(file string) bool {
	return h.explainsWithin(file, 60) || h.explainsWithin(file, 300)
}

func (h *history) explainsWithin(file string, width int) bool {
	base, ours, theirs := h.versions[0], h.versions[1], h.versions[2]
	for exchanges := 1; exchanges <= 4 && !h.keyed; exchanges++ {
		others := withOwnNovelties(rivals(base, theirs, ours, h.edits[2], exchanges, width))
		for _, a := range rivals(base, ours, theirs, h.edits[1], exchanges, width) {
			for _, b := range others {
				if truthOf(h.style, base, a, b).is(file) {
					return true
				}
			}
		}
	}
	return false
}

// Two authors edit a file without ids, and a model keeps track of what each node really is.
func TestACleanMergeIsRight(t *testing.T) {
	first := *mergeSeed
	if first == 0 {
		first = 1 + rand.Uint64N(1<<48)
	}
	t.Logf("-merge.seed %d -merge.cases %d", first, *mergeCases)
	type tally struct{ cases, possible, clean, otherwise int }
	tallies, wrong := make([]tally, len(genres)), 0
	for seed := first; seed < first+uint64(*mergeCases) && wrong < 8; seed++ {
		h, n := historyOf(seed), &tallies[seed%uint64(len(genres))]
		want := h.truth()
		got, conflicts := merge(h.files[0], h.files[1], h.files[2])
		n.cases++
		if want != nil {
			n.possible++
		}
		switch {
		case conflicts != nil:
			load(got)
		case want.is(got):
			n.clean++
		case h.explains(got):
			n.otherwise++
		default:
			wrong++
			t.Errorf("-merge.seed %d -merge.cases 1: %v\nbase:\n%sours:\n%stheirs:\n%sresult:\n%s", seed, h.stories[1:], h.files[0], h.files[1], h.files[2], got)
		}
	}
	for i, n := range tallies {
		share := float64(n.clean) / float64(n.possible)
		t.Logf("%s: of %d merges, %d had a right result, and %.1f%% of those gave it; %d gave that of another history with the same files",
			genres[i].name, n.cases, n.possible, 100*share, n.otherwise)
		if n.cases >= 500 && share < genres[i].clean {
			t.Errorf("%s: less than %.0f%% were clean", genres[i].name, 100*genres[i].clean)
		}
	}
}

// These histories are rare, and each tempts the merge to a wrong order or identity.
func TestHardHistories(t *testing.T) {
	for _, seed := range []uint64{
		216870580342743, 216870580351443, 216870580554608, 216870580607851, 216870580674112, 216870580686588,
		216870580955184, 216870580976374, 270859610968885, 270859611265908, 270859611395403, 270859611565951,
		270859611642846, 270859611753624, 270859611869520, 270859611923043, 17604, 166086665690346,
		166086665800482, 164912906930301, 164912906937234, 164912907232548, 164912907560070, 164912907605367,
		131704518266451, 258488665911108, 258488666189070, 258488666412492, 68345760882579, 220383666352665,
		258488665906838, 83678552821727, 132003847346229, 38225109378786,
		82438250675895, 82438250914028, 269087945323428, 181374336599124, 181374336686352, 134342497932975, 167759651783225,
		186502717579953, 113087019512241, 113087019572220, 60702779826198, 215545655801148, 215545655847927, 59194258480038,
		25679788332716, 25679788387985, 126028483400736, 36857255651726,
	} {
		h := historyOf(seed)
		got, conflicts := merge(h.files[0], h.files[1], h.files[2])
		if conflicts == nil && !h.truth().is(got) && !h.explains(got) {
			t.Errorf("-merge.seed %d -merge.cases 1 gives a wrong result", seed)
		}
	}
}

// In each of these histories both sides changed the file, so that ours alone is no merge of them.
func TestTheModelRejectsALostChange(t *testing.T) {
	for _, seed := range []uint64{41, 62, 80} {
		if h := historyOf(seed); h.truth().is(h.files[1]) || h.explains(h.files[1]) {
			t.Errorf("-merge.seed %d: the result may lack their edits, %v", seed, h.stories[2])
		}
	}
}

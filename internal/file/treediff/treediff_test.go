package treediff

import (
	"flag"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func TestHunksGiveTheNewText(t *testing.T) {
	text := rapid.StringOfN(rapid.SampledFrom([]rune("abäö😀😁日 \n")), 0, 200, -1)
	rapid.Check(t, func(t *rapid.T) {
		old, updated := text.Draw(t, "old"), text.Draw(t, "new")
		for _, hunks := range [][]Hunk{Words(old, updated), Characters(old, updated)} {
			got := old
			for _, h := range slices.Backward(hunks) {
				got = got[:h.Start] + h.Text + got[h.End:]
				if !utf8.ValidString(got) {
					t.Fatalf("%v splits a character", h)
				}
			}
			if got != updated {
				t.Fatalf("%v gives %q", hunks, got)
			}
		}
	})
}

func TestHunksAreSmall(t *testing.T) {
	filler := strings.Repeat("and so on ", 500)
	got := Characters("color "+filler+"日本", "colour "+filler+"日の本")
	if end := len("color " + filler + "日"); !slices.Equal(got, []Hunk{{4, 4, "u"}, {end, end, "の"}}) {
		t.Errorf("got %v", got)
	}
}

func TestIncreasingIsHeaviest(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pos := rapid.Permutation([]int{0, 1, 2, 3, 4, 5, 6, 7}).Draw(t, "positions")
		weights := rapid.SliceOfN(rapid.Int64Range(1, 9), 8, 8).Draw(t, "weights")
		total := func(picked func(i int) bool) (sum int64) {
			last := -1
			for i, p := range pos {
				if picked(i) {
					if p < last {
						return -1
					}
					last, sum = p, sum+weights[i]
				}
			}
			return sum
		}
		want := int64(0)
		for set := range 1 << len(pos) {
			want = max(want, total(func(i int) bool { return set>>i&1 == 1 }))
		}
		picked := increasing(pos, len(pos), func(i int) int64 { return weights[i] })
		if got := total(func(i int) bool { return picked[i] }); got != want {
			t.Fatalf("%v weighs %d, want %d", picked, got, want)
		}
	})
}

func TestLongListsAlignInLittleMemory(t *testing.T) {
	const n, shift = 200_000, 5
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	pairs := align(n, n, func(i, j int) int32 { return int32(flagIf(j == i+shift, 1)) })
	runtime.ReadMemStats(&after)
	if want := (pairing{n - 1 - shift, n - 1, true}); len(pairs) != n-shift || pairs[len(pairs)-1] != want {
		t.Errorf("%d pairs, want %d that end with %v", len(pairs), n-shift, want)
	}
	if each := (after.TotalAlloc - before.TotalAlloc) / n; each > 100 {
		t.Errorf("it took %d bytes an item", each)
	}
}

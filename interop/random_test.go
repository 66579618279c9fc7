//go:build interop

package interop

import (
	"encoding/json"
	"flag"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/ops"
	"github.com/xtxp/xtxp/tree"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the seed of each test's first history")
	histories = flag.Uint64("histories", 40, "how many histories each test runs")
)

const drawing = `<?xml version="1.0"?><!--top--><svg xmlns="http://www.w3.org/2000/svg" xmlns:m="urn:m">` +
	`<g id="a"><rect y="2" x="1"/><g/></g><g m:k="v"/><text>a🌍b c</text><!--note--></svg>`

var (
	fragments = []string{
		`<g/>`, `<g><g/><path d="M0 0"/></g>`, `<rect z="1" a="&lt;&quot;"/>`, `<text>é🚲<tspan>x</tspan></text>`, `loose`,
		`x<b/>y`, `<!--c--><?p q?>`, `<![CDATA[]]>`, `<use xlink:href="#a"/>`, `<a xmlns=""><b/></a>`,
		`<p:a xmlns:p="urn:p" xmlns:q="urn:p" p:k="1" xml:lang="en"><q:b/></p:a>`,
	}
	names = []string{"x", "x", "fill", "xlink:href", "{urn:m}k", "é"}
	words = []string{"", "x", "x", "word ", "🌍", "é<&\"", "]]>", "--"}
)

// eachHistory runs a subtest for each seed, and stops at the first that fails.
func eachHistory(t *testing.T, history func(*testing.T, *rand.Rand)) {
	t.Helper()
	for seed := *firstSeed; seed < *firstSeed+*histories; seed++ {
		if !t.Run(strconv.FormatUint(seed, 10), func(t *testing.T) { history(t, rand.New(rand.NewPCG(seed, 0))) }) {
			return
		}
	}
}

func pick[T any](random *rand.Rand, from []T) T { return from[random.IntN(len(from))] }

// clientIDs are distinct, of every size on the wire, and in random order, since they break ties.
func clientIDs(random *rand.Rand) []uint64 {
	ids := []uint64{1, 2, 127, 128, 70_000, 1<<32 - 1, 1 << 32, 1<<53 - 1}
	random.Shuffle(len(ids), func(i, j int) { ids[i], ids[j] = ids[j], ids[i] })
	return ids
}

// reader is the client ID of replicas that do not edit.
const reader = 999

// randomEdit makes one transaction of up to four operations, and returns them with its update.
func randomEdit(t *testing.T, random *rand.Rand, d *doc.Doc) (batch []args, update []byte) {
	t.Helper()
	update, err := d.Update(func(tx *doc.Tx) error {
		for range pick(random, []int{1, 1, 2, 4}) {
			op := randomOp(random, tx.View)
			batch = append(batch, op)
			text, err := json.Marshal([]args{op})
			if err != nil {
				return err
			}
			parsed, err := ops.Parse(text)
			if err != nil {
				return err
			}
			if err := ops.ApplyTx(tx, parsed...); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		t.Fatalf("%v: %v", batch, err)
	}
	return batch, update
}

// A spot is a node and its path.
type spot struct {
	node tree.Node
	path []int
}

// randomOp returns an operation that is valid in the view.
func randomOp(random *rand.Rand, v *tree.View) args {
	var elements, texts, movable []spot
	for queue := []spot{{v.Root().Node, []int{}}}; len(queue) > 0; queue = queue[1:] {
		at := queue[0]
		if at.node.Kind() == tree.KindText {
			texts = append(texts, at)
		}
		ordinary := at.node.Kind() == tree.KindElement
		if ordinary {
			elements = append(elements, at)
		}
		for i, child := range slices.Collect(v.Children(at.node)) {
			queue = append(queue, spot{child, append(slices.Clone(at.path), i)})
			if ordinary {
				movable = append(movable, queue[len(queue)-1])
			}
		}
	}

	element := pick(random, elements)
	index := random.IntN(v.NumChildren(element.node) + 1)
	switch n := random.IntN(14); {
	case n < 3 && len(movable) > 0:
		path := pick(random, movable).path
		if len(element.path) < len(path) || !slices.Equal(element.path[:len(path)], path) {
			return args{"op": "move", "path": path, "new_parent": element.path, "index": index}
		}
	case n == 3 && len(movable) > 0:
		return args{"op": "remove", "path": pick(random, movable).path}
	case n == 4 || n == 5:
		return args{"op": "insert", "parent": element.path, "index": index, "xml": pick(random, fragments)}
	case n == 6:
		return args{"op": "remove_attr", "path": element.path, "name": pick(random, names)}
	case n > 8 && len(texts) > 0:
		at := pick(random, texts)
		text, _ := at.node.Text()
		offset := random.IntN(v.Len(text) + 1)
		if n < 12 {
			return args{"op": "insert_text", "path": at.path, "offset": offset, "text": pick(random, words)}
		}
		return args{"op": "delete_text", "path": at.path, "offset": offset, "len": random.IntN(v.Len(text) - offset + 1)}
	}
	return args{"op": "set_attr", "path": element.path, "name": pick(random, names), "value": pick(random, words)}
}

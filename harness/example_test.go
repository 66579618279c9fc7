package harness_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/harness"
)

func ExampleConverge() {
	start, err := doc.Import(strings.NewReader(`<svg/>`))
	if err != nil {
		log.Fatal(err)
	}
	updates := [][]byte{start.State()}
	for i, shape := range []string{`<rect/>`, `<circle/>`} {
		client, err := doc.Load(start.State(), doc.WithClient(uint64(i+1)))
		if err != nil {
			log.Fatal(err)
		}
		update, err := client.Update(func(tx *doc.Tx) error {
			_, err := tx.InsertXML(tx.Root(), 0, shape)
			return err
		})
		if err != nil {
			log.Fatal(err)
		}
		updates = append(updates, update)
	}

	merged, err := harness.Converge(updates, harness.Options{}, nil)
	if err != nil {
		log.Fatal(err) // names the order, the seed and the first difference
	}
	if err := merged.WriteCanonical(os.Stdout); err != nil {
		log.Fatal(err)
	}
	// Output: <svg><rect/><circle/></svg>
}

// ReadFile does the same for a file, such as those in the repository's vectors folder.
func ExampleVector_Run() {
	v, err := harness.Read(strings.NewReader(`{
		"name": "two-groups-are-moved-into-each-other",
		"operation": "script",
		"seed": "<svg><a/><b/></svg>",
		"peers": {"Ana": 1, "Ben": 2},
		"steps": [
			{"do": "edit", "peer": "Ana", "ops": [{"op": "move", "path": [0], "new_parent": [1], "index": 0}]},
			{"do": "edit", "peer": "Ben", "ops": [{"op": "move", "path": [1], "new_parent": [0], "index": 0}]}
		],
		"expect": {"canonical": "<svg/>"},
		"known_gap": {"reason": "both groups are lost", "ideal_canonical": "<svg><a><b/></a></svg>"}
	}`))
	if err != nil {
		log.Fatal(err)
	}
	report, err := v.Run(harness.Options{})
	fmt.Println(report.KnownGaps, err)
	// Output: [both groups are lost] <nil>
}

func ExampleFuzz() {
	report, err := harness.Fuzz(context.Background(), harness.FuzzOptions{
		Options: harness.Options{Seed: 1, Orders: 20},
		Count:   5,
		XML:     []byte(`<list><item>milk</item></list>`),
	})
	fmt.Println(report.Orders, err)
	// Output: 100 <nil>
}

func ExampleRunDemo() {
	demo, err := harness.RunDemo(strings.NewReader(`<svg><g id="a"><rect id="r"/></g><g id="b"><line id="l"/></g></svg>`), harness.Options{Orders: 10})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(strings.Join(demo.Outcome, "\n"))
	// Output:
	// moved while restyled: <line id="l"> is in <g id="a">, with fill="gold" stroke="black"
	// moved into each other: <g id="b"> is in <g id="a">; <g id="a"> is in <svg>
	// removed and undone: <rect id="r"> is in <g id="a">
}

func ExampleExhaust() {
	report, err := harness.Exhaust(context.Background(), harness.ExhaustOptions{Nodes: 3, Edits: 2})
	fmt.Println(report.Histories, "histories:", err)
	// Output: 932 histories: <nil>
}

// This runs in a checkout, with the JavaScript module's dependencies installed.
func ExampleAdaptor() {
	v, err := harness.ReadFile("vectors/moves/two-groups-are-moved-into-each-other.json")
	if err != nil {
		log.Fatal(err)
	}
	adaptor := &harness.Adaptor{Command: []string{"node", "js/driver/main.js"}, Stderr: os.Stderr}
	defer adaptor.Close()
	report, err := v.Run(harness.Options{Adaptor: adaptor})
	fmt.Println(report.LeftOut, report.KnownDifference, err)
}

func ExampleServe() {
	requests := `{"do": "import", "id": 1, "profile": "plain", "xml": "<a></a>"}
		{"do": "show", "id": 1}`
	if err := harness.Serve(strings.NewReader(requests), os.Stdout); err != nil {
		log.Fatal(err)
	}
	// Output:
	// {"update":"01010000070105786d65736803016100"}
	// {"canonical":"<a/>"}
}

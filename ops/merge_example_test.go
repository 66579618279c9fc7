package ops_test

import (
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/xtxp/xtxp/ops"
)

func ExampleMerger() {
	conflicts, err := ops.Merger{MarkerSize: 3}.Merge(os.Stdout,
		strings.NewReader("not XML\n"),
		strings.NewReader("plain text\n"),
		strings.NewReader("a note\n"))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(conflicts[0].Kind, "at", conflicts[0].Path)
	// Output:
	// <<< ours
	// plain text
	// ===
	// a note
	// >>> theirs
	// lines at line 1
}

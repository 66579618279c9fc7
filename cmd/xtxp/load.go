package main

import (
	"fmt"
	"math"
	"slices"

	"github.com/spf13/cobra"

	"github.com/xtxp/xtxp/doc"
)

const defaultRoot = "xmesh"

// unlimitedPending lets files be given in any order, however large they are.
var unlimitedPending = doc.WithPendingLimit(math.MaxInt)

// addRootFlag adds the flag that loadDoc reads.
func addRootFlag(cmd *cobra.Command) {
	cmd.Flags().String("root", defaultRoot, "use the root fragment `NAME`, such as default or prosemirror")
}

// loadDoc applies the UPDATE... arguments to a new replica. It warns if some
// of them wait for updates that were not given.
func loadDoc(cmd *cobra.Command, names []string, options ...doc.Option) (*doc.Doc, error) {
	root, _ := cmd.Flags().GetString("root") // the command declares it
	options = append([]doc.Option{unlimitedPending, doc.WithRoot(root)}, options...)
	d := doc.New(options...)
	if err := eachUpdate(cmd, names, d.Apply); err != nil {
		return nil, err
	}
	if p := d.Pending(); !p.IsZero() {
		fmt.Fprintf(cmd.ErrOrStderr(), "%s: warning: some edits are pending and not shown; they wait for client:clock %v\n",
			cmd.CommandPath(), p.Missing[:min(len(p.Missing), 5)])
	} else if !slices.Contains(d.Roots(), root) {
		return doc.Load(d.State(), options...) // its error names the roots
	}
	return d, nil
}

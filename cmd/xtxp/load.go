package main

import (
	"fmt"
	"math"

	"github.com/spf13/cobra"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/roots"
)

const defaultRoot = "xmesh"

// unlimitedPending lets files be given in any order, however large they are.
var unlimitedPending = doc.WithPendingLimit(math.MaxInt)

// addRootFlag adds the flag that loadDoc reads.
func addRootFlag(cmd *cobra.Command) {
	cmd.Flags().String("root", defaultRoot, "use the root `NAME`, such as default or prosemirror")
}

// loadDoc applies the UPDATE... arguments to a new replica. It warns if some
// of them wait for updates that were not given.
func loadDoc(cmd *cobra.Command, names []string, options ...doc.Option) (*doc.Doc, error) {
	root, _ := cmd.Flags().GetString("root") // the command declares it
	d := doc.New(append([]doc.Option{unlimitedPending, doc.WithRoot(root)}, options...)...)
	if err := eachUpdate(cmd, names, d.Apply); err != nil {
		return nil, err
	}
	if p := d.Pending(); !p.IsZero() {
		fmt.Fprintf(cmd.ErrOrStderr(), "%s: warning: some edits are pending and not shown; they wait for client:clock %v\n",
			cmd.CommandPath(), p.Missing[:min(len(p.Missing), 5)])
	}
	return d, nil
}

// needXML fails, with advice, if d holds something else than XML. That may yet come with what is pending.
func needXML(d *doc.Doc, advice string) error {
	err := roots.CheckXML(d)
	if err == nil || !d.Pending().IsZero() && !roots.OnlyData(d) {
		return nil
	}
	if code := errcode.Of(err); code != errcode.NoRoot && code != errcode.WrongKind {
		return err
	}
	return fmt.Errorf("%w (%s)", err, advice)
}

package main

import (
	"bytes"
	"fmt"
	"io"
	"runtime"
	"runtime/debug"
	"sync"

	"github.com/spf13/cobra"

	"github.com/xtxp/xtxp/internal/file/atomicfile"
	"github.com/xtxp/xtxp/ops"
)

func diffCommand() *cobra.Command {
	return filesCommand(&cobra.Command{
		Use:   "diff OLD NEW",
		Short: "Write the XML Patch that turns one XML file into another",
		Long: `Write the XML Patch (RFC 5261) that turns OLD into NEW. Elements are
recognised by id, then by content and position. Equal files give a patch with no
operations; the exit status is 0 either way.`,
		Example: "  xtxp diff v1.svg v2.svg > change.xml",
	}, 2, func(_ *cobra.Command, w io.Writer, in []io.Reader) (int, error) {
		return 0, ops.Diff(w, in[0], in[1])
	})
}

func patchCommand() *cobra.Command {
	return filesCommand(&cobra.Command{
		Use:   "patch FILE PATCH",
		Short: "Apply an XML Patch to an XML file",
		Long: `Write FILE with the XML Patch (RFC 5261) in PATCH applied. If any operation
fails, nothing is written.`,
		Example: "  xtxp patch v1.svg change.xml > v2.svg",
	}, 2, func(_ *cobra.Command, w io.Writer, in []io.Reader) (int, error) {
		return 0, ops.Patch(w, in[0], in[1])
	})
}

// A filesBody makes one XML file from several.
type filesBody func(*cobra.Command, io.Writer, []io.Reader) (conflicts int, err error)

// run has closed the inputs when it returns, since Windows cannot replace an open file.
func (body filesBody) run(cmd *cobra.Command, w io.Writer, names []string) (conflicts int, err error) {
	if err := stdinOnce(names...); err != nil {
		return 0, err
	}
	var in []io.Reader
	for _, name := range names {
		f, err := openInput(cmd, name)
		if err != nil {
			return 0, err
		}
		defer f.Close()
		in = append(in, f) // a file tells its name, and its size, which spares copies
	}
	delayCollection()
	return body(cmd, w, in)
}

// delayCollection puts off the first garbage collection until the heap has 64 MB, and leaves the later
// ones as they were. Earlier ones would free little, since a tool keeps its trees until it ends.
var delayCollection = sync.OnceFunc(func() {
	usual := debug.SetGCPercent(1600)
	runtime.AddCleanup(new(*byte), func(percent int) { debug.SetGCPercent(percent) }, usual)
})

// filesCommand completes a command that runs body. The output is written only
// once body has succeeded, so it may be one of the inputs.
func filesCommand(cmd *cobra.Command, inputs int, body filesBody) *cobra.Command {
	output := cmd.Flags().StringP("output", "o", "-", "write the result to `FILE`, which may be one of the inputs")
	cmd.Args = cobra.ExactArgs(inputs)
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		var result bytes.Buffer
		conflicts, err := body.run(cmd, &result, names)
		if err != nil {
			return err
		}
		if *output == "-" {
			_, err = result.WriteTo(cmd.OutOrStdout())
		} else {
			err = atomicfile.Write(*output, result.Bytes())
		}
		if err == nil && conflicts > 0 {
			err = fmt.Errorf("the result is written, but has conflicts: %d", conflicts)
		}
		return err
	}
	return cmd
}

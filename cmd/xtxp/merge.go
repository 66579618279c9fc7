package main

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/xtxp/xtxp/internal/file/atomicfile"
	"github.com/xtxp/xtxp/ops"
)

func mergeCommand() *cobra.Command {
	var merger ops.Merger
	cmd := &cobra.Command{
		Use:   "merge BASE OURS THEIRS",
		Short: "Merge two changed versions of an XML file",
		Long: `Write BASE with the changes of both OURS and THEIRS.

Each conflict is listed with both values, and the exit status is then 1. The
result is written all the same, and is well-formed: it has our value where both
changed one, and keeps what one side removed and the other changed. A comment
there holds both versions, between git's conflict markers.

Files that are not well-formed XML are merged line by line, as git does. An
empty BASE means that both sides created the file.`,
		Example: `  xtxp merge base.svg mine.svg yours.svg > merged.svg

  # To have git merge with it:
  xtxp git-setup`,
		Args: cobra.ExactArgs(3),
	}
	output := cmd.Flags().StringP("output", "o", "-", "write the result to `FILE`, which may be one of the inputs")
	path := cmd.Flags().String("path", "", "call the file `PATH` in messages")
	cmd.Flags().IntVar(&merger.MarkerSize, "marker-size", 7, "make conflict markers `N` characters long")
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		fromGit := strings.HasPrefix(filepath.Base(names[1]), gitTemporary)
		var result bytes.Buffer
		conflicts, err := mergeFiles(cmd, merger, &result, names, *path != "" || fromGit)
		if *path == "" && fromGit && (err != nil || conflicts != nil) {
			*path = pathInGit(cmd.Context(), names[1])
		}
		prefix := ""
		if *path != "" {
			prefix = *path + ": "
		}
		if err != nil {
			return fmt.Errorf("%s%w", prefix, err)
		}
		messages := bufio.NewWriter(cmd.ErrOrStderr())
		for _, c := range conflicts {
			fmt.Fprintf(messages, "conflict: %s%v\n", prefix, c)
		}
		_ = messages.Flush() // the result is written all the same
		if *output == "-" {
			_, err = result.WriteTo(cmd.OutOrStdout())
		} else {
			err = atomicfile.Write(*output, result.Bytes())
		}
		if err == nil && conflicts != nil {
			err = fmt.Errorf("%sthe result is written, but has conflicts: %d", prefix, len(conflicts))
		}
		return err
	}
	return cmd
}

// mergeFiles has closed the inputs when it returns, since Windows cannot replace
// an open file. If they are temporary, errors call them base, ours and theirs.
func mergeFiles(cmd *cobra.Command, merger ops.Merger, w io.Writer, names []string, temporary bool) ([]ops.Conflict, error) {
	if err := stdinOnce(names...); err != nil {
		return nil, err
	}
	var in []io.Reader
	for _, name := range names {
		f, err := openInput(cmd, name)
		if err != nil {
			return nil, err
		}
		defer f.Close()
		if temporary {
			f = io.NopCloser(f) // which has no name
		}
		in = append(in, f)
	}
	delayCollection()
	return merger.Merge(w, in[0], in[1], in[2])
}

package main

import (
	"bytes"
	"io"

	"github.com/spf13/cobra"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/internal/file/atomicfile"
	"github.com/xtxp/xtxp/ops"
)

type exportFlags struct {
	canonical, json     bool
	like, output, xpath string
}

func exportCommand() *cobra.Command {
	var f exportFlags
	cmd := &cobra.Command{
		Use:   "export [--canonical | --like FILE | --json | --select XPATH] UPDATE...",
		Short: "Write the document as XML or JSON",
		Long: `Export applies the updates and writes the document as well-formed XML in UTF-8,
with the author's prefixes and attribute order.

With --like it has the bytes of FILE wherever the document agrees with that file,
encoding and line ends included, and new nodes are laid out as their neighbours
are. To write over FILE, use --output: the shell's > would empty it first.

Canonical form is what the document hash is computed from. It has no final
newline and is not always well-formed.

With --json it writes what Yjs's toJSON gives: of the root that --root names, or
else an object of all roots. Maps, arrays and texts have no other form.

With --select it writes each match and a line end: an element as XML that can
stand alone, an attribute or a text as its value. A number, a string or a boolean
is written likewise.`,
		Example: `  xtxp export drawing.update alice.update bob.update > merged.svg
  xtxp export --like drawing.svg --output drawing.svg drawing.update alice.update
  xtxp export --json --root shapes board.update
  xtxp export --select '//rect/@fill' drawing.update`,
		Args: cobra.MinimumNArgs(1),
		RunE: f.run,
	}
	flags := cmd.Flags()
	flags.BoolVar(&f.canonical, "canonical", false, "write canonical form v0")
	flags.StringVar(&f.like, "like", "", "keep the bytes of the XML `FILE` wherever nothing changed")
	flags.StringVarP(&f.output, "output", "o", "-", "write the result to `FILE`, which may be the one for --like")
	flags.BoolVar(&f.json, "json", false, "write JSON")
	flags.StringVar(&f.xpath, "select", "", "write what the `XPATH` 1.0 expression gives")
	cmd.MarkFlagsMutuallyExclusive("canonical", "like", "json", "select")
	addRootFlag(cmd)
	return cmd
}

func (f *exportFlags) run(cmd *cobra.Command, args []string) error {
	if cmd.Flags().Changed("like") && f.like == "" {
		return usagef("--like needs the name of a file")
	}
	if err := stdinOnce(append([]string{f.like}, args...)...); err != nil {
		return err
	}
	d, err := loadDoc(cmd, args)
	if err != nil {
		return err
	}
	if f.output == "-" {
		return f.write(cmd, d, cmd.OutOrStdout())
	}
	var result bytes.Buffer
	if err := f.write(cmd, d, &result); err != nil {
		return err
	}
	return atomicfile.Write(f.output, result.Bytes())
}

func (f *exportFlags) write(cmd *cobra.Command, d *doc.Doc, w io.Writer) error {
	if f.json {
		return printRoot(d, w, chosenRoot(cmd))
	}
	if err := needXML(d, "--root chooses an XML root, and --json writes any"); err != nil {
		return err
	}
	switch {
	case cmd.Flags().Changed("select"):
		return printSelection(d, w, cmd.ErrOrStderr(), f.xpath)
	case f.canonical:
		return d.WriteCanonical(w)
	case f.like == "":
		return d.Export(w)
	}
	file, err := openInput(cmd, f.like)
	if err != nil {
		return err
	}
	defer file.Close()
	return ops.ExportLike(w, d, file)
}

// chosenRoot returns the value of --root, if that was given. Yjs allows the empty name.
func chosenRoot(cmd *cobra.Command) *string {
	if flag := cmd.Flag("root"); flag.Changed {
		return new(flag.Value.String())
	}
	return nil
}

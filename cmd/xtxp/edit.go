package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/internal/xml/xmlread"
	"github.com/xtxp/xtxp/ops"
)

func editCommand() *cobra.Command {
	var client uint64
	var opsFile string
	cmd := &cobra.Command{
		Use:   "edit [--client N] --ops FILE [UPDATE...]",
		Short: "Turn JSON operations into one update",
		Long: `Edit applies the updates, runs a JSON array of operations as one transaction,
and writes the update that it makes. If any operation fails, it writes nothing.
With no UPDATE it starts from an empty document.

  {"op": "insert", "parent": PATH, "index": 0, "xml": "<rect/>"}
  {"op": "remove", "path": PATH}
  {"op": "move", "path": PATH, "new_parent": PATH, "index": 0}
  {"op": "set_attr", "path": PATH, "name": "fill", "value": "red"}
  {"op": "remove_attr", "path": PATH, "name": "fill"}
  {"op": "insert_text", "path": PATH, "offset": 0, "text": "Hi"}
  {"op": "delete_text", "path": PATH, "offset": 0, "len": 2}
  {"op": "wrap", "path": PATH, "offset": 0, "len": 2, "name": "b"}

  {"op": "set", "path": PATH, "key": "title", "value": "Hi", "as": "text"}
  {"op": "delete", "path": PATH, "key": "title"}
  {"op": "insert_values", "path": PATH, "index": 0, "values": [1, 2]}
  {"op": "append", "path": PATH, "values": [{"x": 1}], "as": "map"}
  {"op": "delete_values", "path": PATH, "index": 0, "len": 2}
  {"op": "apply_delta", "path": PATH, "delta": [{"retain": 2}, {"insert": "!"}]}
  {"op": "assign", "path": PATH, "value": {"x": 1}}

A PATH lists child indexes from the root element, which is []. Text nodes count,
also those of white space alone. Offsets count UTF-16 code units. With --root,
[] is the fragment itself. Or a PATH is the name of any root, then keys and
indexes: ["cells", 0, "source"]. Or it is an XPath that matches one node, or with
"all": true any number.

A value is plain JSON unless "as" makes it a shared "map", "array" or "text", or
"shared" at every depth.

Concurrent edits need different clients. To use a client again, include all of
its earlier updates.`,
		Example: `  echo '[{"op":"set_attr","path":[],"name":"width","value":"80"}]' |
    xtxp edit --ops - drawing.update > alice.update
  echo '[{"op":"set","path":["shapes"],"key":"a","value":{"x":1},"as":"map"}]' |
    xtxp edit --ops - > board.update`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := stdinOnce(append([]string{opsFile}, args...)...); err != nil {
				return err
			}
			var options []doc.Option
			if cmd.Flags().Changed("client") {
				if err := doc.New().SetClient(client); err != nil {
					return usagef("--client: %w", err)
				}
				options = append(options, doc.WithClient(client))
			}
			batch, err := readOps(cmd, opsFile)
			if err != nil {
				return err
			}
			d, err := loadDoc(cmd, args, options...)
			if err != nil {
				return err
			}
			if cmd.Flags().Changed("root") {
				if err := needXML(d, `--root is for XML; a path such as ["name"] reaches any root`); err != nil {
					return err
				}
			}
			update, err := ops.Apply(d, batch...)
			if err != nil {
				return fmt.Errorf("%s: %w", inputName(opsFile), err)
			}
			if update == nil {
				update = doc.New().State() // nothing changed: the empty update
			}
			_, err = cmd.OutOrStdout().Write(update)
			return err
		},
	}
	cmd.Flags().Uint64Var(&client, "client", 0, "write as client `N`, from 1 to 2^53-1 (default: a random one)")
	cmd.Flags().StringVar(&opsFile, "ops", "", "read the operations from `FILE` (required)")
	cobra.CheckErr(cmd.MarkFlagRequired("ops"))
	addRootFlag(cmd)
	return cmd
}

// readOps reads a file of JSON operations, or standard input if name is "-".
func readOps(cmd *cobra.Command, name string) ([]ops.Op, error) {
	in, err := openInput(cmd, name)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	data, err := xmlread.ReadAll(in)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", inputName(name), err)
	}
	batch, err := ops.Parse([]byte(data))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", inputName(name), err)
	}
	return batch, nil
}

package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/errcode"
	"github.com/xtxp/xtxp/internal/crdt/framing"
)

// standardInput has a name, as a file does, for the errors of package ops.
type standardInput struct{ io.ReadCloser }

func (standardInput) Name() string { return inputName("-") }

// openInput opens a file, or standard input if name is "-".
func openInput(cmd *cobra.Command, name string) (io.ReadCloser, error) {
	if name == "-" {
		return standardInput{io.NopCloser(cmd.InOrStdin())}, nil
	}
	return os.Open(name)
}

// readInput reads a whole file, or standard input if name is "-".
func readInput(cmd *cobra.Command, name string) ([]byte, error) {
	if name == "-" {
		return io.ReadAll(cmd.InOrStdin())
	}
	return os.ReadFile(name)
}

// inputName returns what messages call an input.
func inputName(name string) string {
	if name == "-" {
		return "standard input"
	}
	return name
}

// stdinOnce refuses a command line that names standard input twice.
func stdinOnce(names ...string) error {
	if first := slices.Index(names, "-"); first >= 0 && slices.Contains(names[first+1:], "-") {
		return usagef(`"-" can be given only once`)
	}
	return nil
}

func isV2(update []byte) bool {
	_, err := doc.FromV2(update)
	return err == nil
}

// eachUpdate calls fn on every update in the UPDATE... arguments, in order.
// Its errors say which update failed.
func eachUpdate(cmd *cobra.Command, names []string, fn func(update []byte) error) error {
	if err := stdinOnce(names...); err != nil {
		return err
	}
	for _, name := range names {
		data, err := readInput(cmd, name)
		if err != nil {
			return err
		}
		if !strings.HasSuffix(name, framing.Ext) {
			if err := fn(data); errors.Is(err, errcode.MalformedUpdate) && bytes.HasPrefix(data, []byte("<")) {
				return fmt.Errorf("%s: %w (if this is XML, run xtxp import on it first)", inputName(name), err)
			} else if errors.Is(err, errcode.MalformedUpdate) && isV2(data) {
				return fmt.Errorf("%s: %w (this is format v2: run xtxp compact --from v2 on it first)", inputName(name), err)
			} else if err != nil {
				return fmt.Errorf("%s: %w", inputName(name), err)
			}
			continue
		}
		updates, err := framing.Split(data)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		for i, update := range updates {
			if err := fn(update); err != nil {
				return fmt.Errorf("%s: update %d: %w", name, i+1, err)
			}
		}
	}
	return nil
}

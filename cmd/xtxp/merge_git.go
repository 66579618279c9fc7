package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/xtxp/xtxp/internal/file/atomicfile"
)

const (
	// gitDriver is the command by which git merges a file. Git quotes %P itself.
	gitDriver = "xtxp merge --marker-size %L --path %P --output %A %O %A %B"
	// gitTemporary starts the names of the files that git hands to a driver.
	gitTemporary = ".merge_file_"
)

func gitSetupCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "git-setup [PATTERN...]",
		Short: "Have git merge this repository's XML files with xtxp",
		Long: `Make xtxp the merge driver for files that match the PATTERNs, or for *.xml and
*.svg. The driver goes into the repository's git config, and the patterns into
the .gitattributes at its top; commit that file.

Run it once in each clone. With no PATTERN, it leaves a .gitattributes that
already names the driver as it is.`,
		Example: "  xtxp git-setup '*.svg' '*.csproj'",
		RunE: func(cmd *cobra.Command, patterns []string) error {
			for _, p := range patterns {
				if p == "" || strings.ContainsAny(p, "\r\n") || strings.HasPrefix(p, "!") {
					return usagef("%q is not a pattern that .gitattributes can hold", p)
				}
			}
			top, err := runGit(cmd.Context(), "rev-parse", "--show-toplevel")
			if err != nil {
				return fmt.Errorf("run this in the working tree of a git repository: %w", err)
			}
			file := filepath.Join(top, ".gitattributes")
			old, err := os.ReadFile(file)
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
			for _, setting := range [][2]string{{"name", "xtxp's merge of XML"}, {"driver", gitDriver}} {
				if _, err := runGit(cmd.Context(), "config", "--local", "--replace-all", "merge.xtxp."+setting[0], setting[1]); err != nil {
					return err
				}
			}
			fmt.Fprintln(cmd.ErrOrStderr(), "set merge.xtxp.driver in this clone")
			if _, err := exec.LookPath("xtxp"); err != nil {
				fmt.Fprintln(cmd.ErrOrStderr(), "warning: xtxp is not on the PATH, where git will look for it")
			}
			updated := withDriver(string(old), patterns)
			if updated == string(old) {
				return nil
			}
			if err := atomicfile.Write(file, []byte(updated)); err != nil {
				return err
			}
			fmt.Fprintf(cmd.ErrOrStderr(), "changed %s: commit it\n", file)
			return nil
		},
	}
}

// withDriver returns a .gitattributes that gives each pattern the driver.
func withDriver(attributes string, patterns []string) string {
	const attribute = "merge=xtxp"
	var marked []string // the lines that name the driver
	for line := range strings.Lines(attributes) {
		if fields := strings.Fields(line); slices.Contains(fields, attribute) && !strings.HasPrefix(fields[0], "#") {
			marked = append(marked, strings.Join(fields, " "))
		}
	}
	if len(patterns) == 0 && marked == nil {
		patterns = []string{"*.xml", "*.svg"}
	}
	lineEnd := "\n"
	if strings.Contains(attributes, "\r\n") {
		lineEnd = "\r\n"
	}
	for _, p := range patterns {
		if strings.ContainsAny(p, " \t\"") || strings.HasPrefix(p, "#") {
			p = strconv.Quote(p)
		}
		if slices.ContainsFunc(marked, func(line string) bool { return strings.HasPrefix(line, p+" ") }) {
			continue
		}
		if attributes != "" && !strings.HasSuffix(attributes, "\n") {
			attributes += lineEnd
		}
		marked = append(marked, p+" "+attribute)
		attributes += p + " " + attribute + lineEnd
	}
	return attributes
}

// pathInGit returns the path at which git's index has the content of a
// temporary file, or "". It serves a driver that is not given the path.
func pathInGit(ctx context.Context, temporary string) string {
	blob, err := runGit(ctx, "hash-object", "--no-filters", "--", temporary)
	if err != nil {
		return ""
	}
	index, err := runGit(ctx, "ls-files", "--stage", "-z")
	if err != nil {
		return ""
	}
	var paths []string
	for entry := range strings.SplitSeq(index, "\x00") {
		if about, path, _ := strings.Cut(entry, "\t"); strings.Contains(about, blob) {
			paths = append(paths, path)
		}
	}
	return strings.Join(slices.Compact(paths), " or ")
}

// runGit returns what git prints, or an error with its message.
func runGit(ctx context.Context, args ...string) (string, error) {
	out, err := exec.CommandContext(ctx, "git", args...).Output()
	if failed, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("git %s: %s", args[0], strings.TrimSpace(string(failed.Stderr)))
	}
	return strings.TrimRight(string(out), "\r\n"), err
}

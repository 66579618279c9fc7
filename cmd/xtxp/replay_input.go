package main

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/xtxp/xtxp/harness"
	"github.com/xtxp/xtxp/internal/scenario"
)

// A replayCase is a vector, or the reason why a file or a scenario gives none.
type replayCase struct {
	name    string
	vector  *harness.Vector
	err     error
	explain func(error) error // restates a failure in the steps of a scenario; nil for a vector's file
}

// replayFiles returns the arguments, with each folder replaced by the vectors and feature files below it.
func replayFiles(args []string) (files []string, err error) {
	for _, arg := range args {
		found, err := filesBelow(arg)
		if err != nil {
			return nil, err
		}
		files = append(files, found...)
	}
	return files, stdinOnce(args...)
}

// isWholeSuite reports whether path is the folder of all the vectors, and not a part of it.
func isWholeSuite(path string) bool {
	_, err := os.Stat(filepath.Join(path, "COVERAGE.md"))
	return err == nil
}

func filesBelow(path string) (files []string, err error) {
	if path == "-" {
		return []string{path}, nil
	}
	info, err := os.Stat(path)
	if err != nil || !info.IsDir() {
		return []string{path}, err
	}
	err = fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
		if ext := filepath.Ext(name); err == nil && !entry.IsDir() && (ext == ".json" || ext == ".feature") {
			files = append(files, filepath.Join(path, name))
		}
		return err
	})
	if len(files) == 0 {
		err = cmp.Or(err, fmt.Errorf("%s holds no .json or .feature file", path))
	}
	return files, err
}

func readCases(cmd *cobra.Command, file string) []replayCase {
	if filepath.Ext(file) != ".feature" {
		v, err := readVector(cmd, file)
		return []replayCase{{name: inputName(file), vector: v, err: err}}
	}
	scenarios, err := readScenarios(file)
	if err != nil {
		return []replayCase{{name: file, err: err}}
	}
	var cases []replayCase
	for _, s := range scenarios {
		cases = append(cases, replayCase{file + ": " + s.Name, s.Vector, s.Err, s.Explain})
	}
	return cases
}

func readVector(cmd *cobra.Command, file string) (*harness.Vector, error) {
	in, err := openInput(cmd, file)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	return harness.Read(in)
}

func readScenarios(file string) ([]scenario.Scenario, error) {
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	return scenario.Compile(file, text)
}

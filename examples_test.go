package xtxp_test

import (
	"errors"
	"fmt"
	"go/ast"
	"go/doc"
	"go/format"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// TestExamplesStandAlone copies each example of each public package into
// another module, and vets and runs it there. Each becomes a package and not a
// command, so that only one program is linked.
func TestExamplesStandAlone(t *testing.T) {
	fset := token.NewFileSet()
	files := map[string]string{}
	var imports, calls strings.Builder
	for _, path := range publicTestFiles(t) {
		file, err := parser.ParseFile(fset, path, nil, parser.ParseComments)
		if err != nil {
			t.Fatal(err)
		}
		for _, example := range doc.Examples(file) {
			name := filepath.ToSlash(filepath.Dir(path)) + "/Example" + example.Name
			program, err := standAlone(fset, example)
			if err != nil {
				t.Errorf("%s: %v", name, err)
				continue
			}
			files[name+"/example.go"] = strings.Replace(program, "package main", "package example", 1) + "\nvar Main = main\n"
			if example.Output != "" {
				id := strings.ReplaceAll(name, "/", "_")
				output := strings.ReplaceAll(strings.TrimSpace(example.Output), "\n", "\n// ")
				fmt.Fprintf(&imports, "import %s %q\n", id, "example.com/user/"+name)
				fmt.Fprintf(&calls, "func Example_%s() {\n%[1]s.Main()\n// Output:\n// %s\n}\n", id, output)
			}
		}
	}
	if calls.Len() == 0 {
		t.Fatal("found no examples")
	}
	files["run_test.go"] = "package user\n" + imports.String() + calls.String()
	goTool := userModule(t, files)
	goTool("vet", "./...")
	goTool("test", "-vet=off", "-ldflags=-s -w", ".")
}

// publicTestFiles returns the test files of the packages that another module can import.
func publicTestFiles(t *testing.T) (paths []string) {
	err := filepath.WalkDir(".", func(path string, d fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case d.IsDir() && slices.Contains([]string{"internal", "testdata", "node_modules", ".git"}, d.Name()):
			return fs.SkipDir
		case strings.HasSuffix(path, "_test.go"):
			paths = append(paths, path)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return paths
}

// standAlone returns an example as the program that a reader would copy.
func standAlone(fset *token.FileSet, example *doc.Example) (string, error) {
	if example.Play == nil {
		return "", errors.New("it is no whole program: it uses a name from another file, or is not in a _test package")
	}
	_, wholeFile := example.Code.(*ast.File)
	helpers := -1 // main is none
	for _, decl := range example.Play.Decls {
		if gen, ok := decl.(*ast.GenDecl); !ok || gen.Tok != token.IMPORT {
			helpers++
		}
	}
	if helpers > 0 && !wholeFile {
		return "", errors.New("it uses a helper, but is not a whole-file example")
	}
	var program strings.Builder
	if err := format.Node(&program, fset, example.Play); err != nil {
		return "", err
	}
	if internalImport.MatchString(program.String()) {
		return "", errors.New("it imports an internal package")
	}
	return program.String(), nil
}

var internalImport = regexp.MustCompile(`"` + regexp.QuoteMeta(module) + `(/\w+)*/internal["/]`)

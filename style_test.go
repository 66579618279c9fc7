package xtxp_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// The header of an if or a switch may declare, but not call for effect or assign.
func TestHeadersOnlyDeclare(t *testing.T) {
	files := token.NewFileSet()
	err := filepath.WalkDir(".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == "node_modules" {
			return filepath.SkipDir
		}
		if err != nil || filepath.Ext(path) != ".go" {
			return err
		}
		file, err := parser.ParseFile(files, path, nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		for node := range ast.Preorder(file) {
			var header ast.Stmt
			switch node := node.(type) {
			case *ast.IfStmt:
				header = node.Init
			case *ast.SwitchStmt:
				header = node.Init
			}
			if assign, ok := header.(*ast.AssignStmt); header != nil && (!ok || assign.Tok != token.DEFINE) {
				t.Errorf("%s: put this statement on a line of its own", files.Position(header.Pos()))
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestDocCompilesNoNetworkStorageOrTestLibrary(t *testing.T) {
	out, err := exec.Command("go", "list", "-deps", "./doc").Output()
	if err != nil {
		t.Fatal(err)
	}
	for pkg := range strings.FieldsSeq(string(out)) {
		host, _, _ := strings.Cut(pkg, "/")
		expected := !strings.Contains(host, ".") || strings.Contains(pkg, "/xtxp/") ||
			pkg == "github.com/beevik/etree" || pkg == "github.com/antchfx/xpath" || strings.HasPrefix(pkg, "golang.org/x/text/") ||
			strings.HasPrefix(pkg, "github.com/klauspost/compress")
		if !expected || pkg == "net" || pkg == "testing" || pkg == "runtime/cgo" {
			t.Errorf("package doc compiles %s", pkg)
		}
	}
}

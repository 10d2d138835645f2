// Package vet has an analyzer for packages that have or import kernel code, for use
// with "go vet -vettool" and other drivers of golang.org/x/tools/go/analysis.
//
// Of this module, it imports only the generator and what lies below it.
package vet

import (
	"context"
	"errors"
	"go/token"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/gen"
	"github.com/lockstep-go/lockstep/internal/sources"
)

// Analyzer reports what the kernel compiler or "lockstep gen" would refuse, and
// generated files that are stale or missing. It reads the files on disk.
var Analyzer = &analysis.Analyzer{
	Name:      "lockstep",
	Doc:       "check that kernels compile, and that their generated files are current",
	Run:       run,
	FactTypes: []analysis.Fact{new(kernelCode)},
}

// kernelCode is what an importer needs of a package: its kernel files, and
// those of all that it imports.
type kernelCode struct{ Packages []sources.Package }

func (*kernelCode) AFact()         {}
func (*kernelCode) String() string { return "has kernel code" }

func run(pass *analysis.Pass) (any, error) {
	files := map[string]*token.File{} // by name within the package
	dir, hasKernelCode := "", false
	for _, f := range pass.Files {
		file := pass.Fset.File(f.Pos())
		files[filepath.Base(file.Name())] = file
		if !hasKernelCode && !strings.HasSuffix(file.Name(), "_test.go") {
			dir, hasKernelCode = filepath.Dir(file.Name()), gen.Concerns(file.Name())
		}
	}
	code := imported(pass)
	if dir == "" || !hasKernelCode && len(code.Packages) == 0 || gen.BuiltIn(pass.Pkg.Path()) {
		return nil, nil
	}
	pkg, err := gen.Open(pass.Pkg.Path(), dir, code.Packages)
	if err != nil {
		return nil, err
	}
	if hasKernelCode {
		code.Packages = append(code.Packages, sources.Package{Path: pkg.ImportPath, Files: pkg.Kernel})
		pass.ExportPackageFact(code)
	}

	err = pkg.Vet(context.Background())
	problems, ok := errors.AsType[*backend.SourceError](err)
	if !ok {
		return nil, err
	}
	for _, d := range problems.Diagnostics {
		file := files[filepath.Base(d.File)]
		if path, _ := filepath.Abs(d.File); file != nil && filepath.Dir(path) == dir && d.Line <= file.LineCount() {
			pass.Reportf(file.LineStart(d.Line)+token.Pos(max(d.Column, 1)-1), "%s", d.Message)
		} else { // in a helper of another package, or a file that this build leaves out
			pass.Reportf(pass.Files[0].Package, "%s", d)
		}
	}
	return nil, nil
}

func imported(pass *analysis.Pass) *kernelCode {
	all := &kernelCode{}
	for _, imp := range pass.Pkg.Imports() {
		var code kernelCode
		pass.ImportPackageFact(imp, &code)
		for _, p := range code.Packages {
			if !slices.ContainsFunc(all.Packages, func(q sources.Package) bool { return q.Path == p.Path }) {
				all.Packages = append(all.Packages, p)
			}
		}
	}
	return all
}

package frontend

import (
	"errors"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"runtime"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/sources"
)

// parse parses the files of p on all cores. Positions and diagnostics are as if it took
// them in turn. The trees are of no use if it reports an error.
func (ld *loader) parse(p sources.Package) []*ast.File {
	parsed := make([]parsedFile, len(p.Files))
	var g errgroup.Group
	g.SetLimit(runtime.GOMAXPROCS(0))
	base := ld.fset.Base()
	for i, f := range p.Files {
		source := sourceFile{base, p.Path, f.Text}
		ld.files, base = append(ld.files, source), base+len(f.Text)+1
		g.Go(func() error {
			parsed[i] = parseFile(f, source.base)
			return nil
		})
	}
	_ = g.Wait() // the errors are in parsed, in order

	files := make([]*ast.File, len(parsed))
	for i, f := range parsed {
		files[i] = f.syntax
		ld.fset.AddExistingFiles(f.lines)
		for _, d := range f.errors {
			ld.reportAt(d.Position, d.Message)
		}
		if f.tooDeep.IsValid() && ld.err() == nil {
			ld.report(f.tooDeep, "code is nested more than %d deep; use variables or helper functions", MaxSyntaxDepth)
		}
		if ld.builtin && ld.err() == nil {
			dropNativeBodies(f.lines.Name(), f.syntax)
		}
	}
	return files
}

type parsedFile struct {
	syntax  *ast.File
	lines   *token.File
	errors  []backend.Diagnostic
	tooDeep token.Pos // of the first node past MaxSyntaxDepth
}

// parseFile parses a file whose positions start at base.
func parseFile(f sources.File, base int) (p parsedFile) {
	fset := token.NewFileSet()
	if base > fset.Base() {
		fset.AddFile("", base-1, 0) // the parser puts its file after the last
	}
	if strings.HasPrefix(f.Text, "\xff\xfe") || strings.HasPrefix(f.Text, "\xfe\xff") {
		d := backend.Diagnostic{Position: backend.Position{File: f.Name, Line: 1, Column: 1}, Message: "the file is UTF-16; save Go source as UTF-8"}
		return parsedFile{lines: fset.AddFile(f.Name, base, len(f.Text)), errors: []backend.Diagnostic{d}}
	}
	var err error
	p.syntax, err = parser.ParseFile(fset, f.Name, f.Text, parser.ParseComments|parser.SkipObjectResolution)
	p.lines = fset.File(token.Pos(base))
	if list, ok := errors.AsType[scanner.ErrorList](err); ok {
		for _, e := range list {
			p.errors = append(p.errors, backend.Diagnostic{Position: position(e.Pos), Message: e.Msg})
		}
		return p
	}
	ast.PreorderStack(p.syntax, nil, func(n ast.Node, stack []ast.Node) bool {
		if len(stack) > MaxSyntaxDepth && !p.tooDeep.IsValid() {
			p.tooDeep = n.Pos()
		}
		return len(stack) <= MaxSyntaxDepth
	})
	return p
}

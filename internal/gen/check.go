package gen

import (
	"errors"
	"fmt"
	"go/ast"
	"go/build/constraint"
	"go/parser"
	"go/scanner"
	"go/token"
	"go/types"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lockstep-go/lockstep/backend"
)

// A survey is a whole package as the Go compiler sees it. A device sees the
// kernel files alone, and the survey finds where that changes their meaning.
//
// Host code calls launchers that may not exist yet, and the survey reads no
// package but for kernel code, so it ignores type errors. What it needs, the
// declaration that each name refers to, survives them.
type survey struct {
	fset                *token.FileSet
	ws                  workspace
	kernel, host, tests []*ast.File

	pkg      *types.Package
	info     *types.Info
	imported map[string]*types.Package
	problems []backend.Diagnostic
}

func (p *Package) newSurvey() *survey {
	return &survey{fset: token.NewFileSet(), ws: p.ws, imported: map[string]*types.Package{}, info: &types.Info{
		Types:      map[ast.Expr]types.TypeAndValue{},
		Uses:       map[*ast.Ident]types.Object{},
		Selections: map[*ast.SelectorExpr]*types.Selection{},
	}}
}

// survey parses p and resolves its names.
func (p *Package) survey() (*survey, error) {
	s := p.newSurvey()
	s.kernel = s.parseKernel(p)
	if err := s.err(); err != nil {
		return nil, err
	}
	for _, path := range p.host {
		s.addHostFile(path)
	}
	if err := s.err(); err != nil {
		return nil, err
	}
	s.pkg = s.resolve(p.ImportPath, slices.Concat(s.kernel, s.host, s.tests), s.info)
	return s, nil
}

// addHostFile takes the file if some build makes it part of the package.
func (s *survey) addHostFile(path string) {
	f := s.parse(path, nil)
	if f == nil {
		return
	}
	name, line, isTest := s.kernel[0].Name.Name, buildLine(f), strings.HasSuffix(path, "_test.go")
	switch {
	case f.Name.Name != name && line == nil && !isTest:
		s.errorf(f.Name.Pos(), "this is package %s, and the kernel files are package %s", f.Name.Name, name)
	case f.Name.Name != name || ignored(f):
	case isTest:
		s.tests = append(s.tests, f)
	default:
		s.host = append(s.host, f)
	}
}

func (s *survey) parseKernel(p *Package) []*ast.File {
	var files []*ast.File
	for _, f := range p.Kernel {
		if parsed := s.parse(f.Name, f.Text); parsed != nil {
			files = append(files, parsed)
		}
	}
	return files
}

// parse takes the arguments of [parser.ParseFile]. It returns nil for a file
// with a problem.
func (s *survey) parse(path string, src any) *ast.File {
	f, err := parser.ParseFile(s.fset, path, src, parser.ParseComments|parser.SkipObjectResolution)
	if err == nil {
		return f
	}
	if list, ok := errors.AsType[scanner.ErrorList](err); ok {
		s.report(list[0].Pos, list[0].Msg)
	} else {
		s.report(token.Position{}, err.Error())
	}
	return nil
}

func (s *survey) resolve(path string, files []*ast.File, info *types.Info) *types.Package {
	conf := types.Config{Importer: s, FakeImportC: true, IgnoreFuncBodies: info == nil, Error: func(error) {}}
	pkg, _ := conf.Check(path, s.fset, files, info)
	return pkg
}

// Import implements [types.Importer] with the kernel code of a package.
func (s *survey) Import(path string) (*types.Package, error) {
	if _, seen := s.imported[path]; !seen {
		s.imported[path] = nil // ends an import cycle
		if _, ok := s.ws.lookup(path); ok {
			s.imported[path] = s.resolve(path, s.parseKernel(s.ws[path]), nil)
		}
	}
	if s.imported[path] == nil {
		return nil, errors.ErrUnsupported
	}
	return s.imported[path], nil
}

// check refuses what would make the package mean one thing to Go and another
// to a device.
func (s *survey) check() error {
	for _, f := range s.kernel {
		if line := buildLine(f); line != nil {
			s.errorf(line.Pos(), "a kernel file is part of every build: remove its build constraint")
		}
		s.checkReferences(f)
		s.checkWrites(f)
	}
	for _, f := range slices.Concat(s.host, s.tests) {
		s.checkNoDirectives(f)
	}
	for _, f := range s.host {
		s.checkWrites(f)
		s.checkAliases(f)
	}
	return s.err()
}

// checkReferences refuses each use of something that a host file declares.
func (s *survey) checkReferences(f *ast.File) {
	seen := map[types.Object]bool{}
	for n := range ast.Preorder(f) {
		id, _ := n.(*ast.Ident)
		obj := s.info.Uses[id]
		if obj == nil || obj.Pkg() != s.pkg || s.inKernelFile(obj) || seen[obj] {
			continue
		}
		seen[obj] = true
		if obj.Parent() == s.pkg.Scope() && types.Universe.Lookup(id.Name) != nil {
			s.errorf(id.Pos(), "%s shadows the builtin %s, which a device would use instead: rename it", s.where(obj), id.Name)
		} else {
			s.errorf(id.Pos(), "%s is declared at %s, and a device sees only files named *%s: move it to one", id.Name, s.where(obj), kernelSuffix)
		}
	}
}

// checkMethods refuses a host file's method that hides a promoted one. Generic
// code can call it without naming it. The argument is the device's view.
func (s *survey) checkMethods(device *types.Package) {
	for _, name := range device.Scope().Names() {
		whole, ok := s.pkg.Scope().Lookup(name).Type().(*types.Named)
		if !ok || whole.Obj().Name() != name {
			continue
		}
		for m := range whole.Methods() {
			hidden, _, _ := types.LookupFieldOrMethod(device.Scope().Lookup(name).Type(), true, device, m.Name())
			if hidden != nil && !s.inKernelFile(m) {
				s.errorf(m.Pos(), "%s.%s hides an embedded type's %s, which a device would use instead: move it to a file named *%s", name, m.Name(), m.Name(), kernelSuffix)
			}
		}
	}
}

func (s *survey) checkNoDirectives(f *ast.File) {
	for _, group := range f.Comments {
		for _, c := range group.List {
			if strings.HasPrefix(c.Text, "//lockstep:") {
				s.errorf(c.Pos(), "%s works only in a file named *%s", strings.Fields(c.Text)[0], kernelSuffix)
			}
		}
	}
}

// buildLine returns f's //go:build comment, or nil.
func buildLine(f *ast.File) *ast.Comment {
	for _, group := range f.Comments {
		for _, c := range group.List {
			if c.Pos() < f.Package && constraint.IsGoBuild(c.Text) {
				return c
			}
		}
	}
	return nil
}

// ignored reports whether f is part of no build.
func ignored(f *ast.File) bool {
	line := buildLine(f)
	return line != nil && line.Text == "//go:build ignore"
}

func (s *survey) inKernelFile(obj types.Object) bool {
	return strings.HasSuffix(s.fset.File(obj.Pos()).Name(), kernelSuffix)
}

// where returns the file and line that declare obj.
func (s *survey) where(obj types.Object) string {
	p := s.fset.Position(obj.Pos())
	return fmt.Sprintf("%s:%d", filepath.Base(p.Filename), p.Line)
}

func (s *survey) errorf(pos token.Pos, format string, args ...any) {
	s.report(s.fset.Position(pos), fmt.Sprintf(format, args...))
}

func (s *survey) report(p token.Position, message string) {
	at := backend.Position{File: p.Filename, Line: p.Line, Column: p.Column}
	s.problems = append(s.problems, backend.Diagnostic{Position: at, Message: message})
}

func (s *survey) err() error { return refusal(s.problems) }

package frontend

import (
	"errors"
	"fmt"
	"go/ast"
	"go/constant"
	"go/parser"
	"go/scanner"
	"go/token"
	"go/types"
	"maps"
	"regexp"
	"strings"
	"sync"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/sources"
)

// Config says what to load.
type Config struct {
	Package sources.Package
	// Import finds the packages other than kernel, math and math/bits. Nil
	// means [sources.Lookup].
	Import func(path string) (sources.Package, bool)
	// Defines overrides constants marked //lockstep:const. Defaults does too,
	// but yields to Defines, and may hold names that the package lacks.
	Defines, Defaults map[string]constant.Value
}

// A Package is type-checked kernel code, with all that it imports. It is safe
// for concurrent use.
type Package struct {
	Types     *types.Package
	Decls     []*Decl                   // the kernels, in source order
	Constants map[string]constant.Value // those marked //lockstep:const

	fset   *token.FileSet
	files  []sourceFile
	units  map[*types.Package]*unit
	ctxt   *types.Context
	tables sync.Map // *types.Var to []byte
}

// A unit is one type-checked package.
type unit struct {
	*types.Info
	types   *types.Package
	files   []*ast.File
	funcs   map[*types.Func]*ast.FuncDecl
	builtin bool // its positions mean nothing to the user
}

type loader struct {
	fset        *token.FileSet
	files       []sourceFile
	lookup      func(string) (sources.Package, bool)
	units       map[string]*unit // by import path; nil while being loaded
	builtin     bool
	diagnostics []backend.Diagnostic
}

// Load parses and checks a package. Its errors are [backend.SourceError].
func Load(cfg Config) (*Package, error) {
	ld := &loader{fset: token.NewFileSet(), lookup: cfg.Import, units: maps.Clone(builtins())}
	if ld.lookup == nil {
		ld.lookup = sources.Lookup
	}
	ld.units[cfg.Package.Path] = nil
	u := ld.load(cfg.Package)
	if ld.err() != nil {
		return nil, ld.err()
	}
	marked := u.markedConstants()
	if ld.override(u, marked, cfg) && ld.err() == nil {
		u = ld.check(cfg.Package.Path, u.files)
	}
	if ld.err() != nil {
		return nil, ld.err()
	}
	ld.units[cfg.Package.Path] = u

	p := &Package{
		Types: u.types, Decls: ld.kernels(u), Constants: map[string]constant.Value{},
		fset: ld.fset, files: ld.files, units: map[*types.Package]*unit{}, ctxt: types.NewContext(),
	}
	for _, m := range marked {
		p.Constants[m.name.Name] = u.Defs[m.name].(*types.Const).Val()
	}
	ld.checkParameterTypes(u, p)
	for _, u := range ld.units {
		if u != nil {
			p.units[u.types] = u
		}
	}
	if ld.err() != nil {
		return nil, ld.err()
	}
	return p, nil
}

// load returns nil after reporting an error in the syntax.
func (ld *loader) load(p sources.Package) *unit {
	size := 0
	for _, f := range p.Files {
		size += len(f.Text)
	}
	switch {
	case len(p.Files) == 0:
		ld.report(token.NoPos, "no source files: kernel code lives in files named *_kernel.go")
		return nil
	case size > MaxSourceBytes:
		ld.reportAt(backend.Position{File: p.Files[0].Name, Line: 1, Column: 1},
			fmt.Sprintf("the package has %d bytes of kernel source, and the limit is %d; split it", size, MaxSourceBytes))
		return nil
	}
	// Only this package's errors count, so that one bad import does not spoil the next.
	earlier := ld.diagnostics
	ld.diagnostics = nil
	defer func() {
		ld.diagnostics = append(earlier, ld.diagnostics[:min(len(ld.diagnostics), maxDiagnostics-len(earlier))]...)
	}()
	var files []*ast.File
	for _, f := range p.Files {
		ld.files = append(ld.files, sourceFile{ld.fset.Base(), p.Path, f.Text})
		files = append(files, ld.parse(f))
	}
	if ld.err() == nil {
		ld.checkExpansion(files)
	}
	if ld.err() != nil {
		return nil
	}
	return ld.check(p.Path, files)
}

func (ld *loader) parse(f sources.File) *ast.File {
	if strings.HasPrefix(f.Text, "\xff\xfe") || strings.HasPrefix(f.Text, "\xfe\xff") {
		ld.reportAt(backend.Position{File: f.Name, Line: 1, Column: 1}, "the file is UTF-16; save Go source as UTF-8")
		return nil
	}
	file, err := parser.ParseFile(ld.fset, f.Name, f.Text, parser.ParseComments|parser.SkipObjectResolution)
	if list, ok := errors.AsType[scanner.ErrorList](err); ok {
		for _, e := range list {
			ld.reportAt(position(e.Pos), e.Msg)
		}
		return nil
	}
	ast.PreorderStack(file, nil, func(n ast.Node, stack []ast.Node) bool {
		if len(stack) > MaxSyntaxDepth && ld.err() == nil {
			ld.report(n.Pos(), "code is nested more than %d deep; use variables or helper functions", MaxSyntaxDepth)
		}
		return len(stack) <= MaxSyntaxDepth
	})
	if ld.builtin {
		dropNativeBodies(f.Name, file)
	}
	return file
}

func (ld *loader) check(path string, files []*ast.File) *unit {
	u := &unit{files: files, builtin: ld.builtin, funcs: map[*types.Func]*ast.FuncDecl{}, Info: &types.Info{
		Types:      map[ast.Expr]types.TypeAndValue{},
		Instances:  map[*ast.Ident]types.Instance{},
		Defs:       map[*ast.Ident]types.Object{},
		Uses:       map[*ast.Ident]types.Object{},
		Implicits:  map[ast.Node]types.Object{},
		Selections: map[*ast.SelectorExpr]*types.Selection{},
	}}
	conf := types.Config{Importer: ld, Sizes: types.SizesFor("gc", "amd64"), Error: ld.typeError}
	u.types, _ = conf.Check(path, ld.fset, files, u.Info) // typeError has seen every error
	for _, f := range files {
		for _, d := range f.Decls {
			fn, ok := d.(*ast.FuncDecl)
			if !ok {
				continue
			}
			if fn.Name.Name == "init" && fn.Recv == nil {
				ld.report(fn.Pos(), "init does not run on a device; give each table an initializer, such as var table = makeTable()")
			}
			if obj, ok := u.Defs[fn.Name].(*types.Func); ok {
				u.funcs[obj] = fn
			}
		}
	}
	return u
}

// badAtomicType matches the type checker's refusals of an atomic's operands: of a target
// that is no fitting integer, and of a float for one that is.
var badAtomicType = regexp.MustCompile(`does not satisfy \S*AtomicInteger|\.Atomic[A-Z].*float|float.* to \S+\.Atomic[A-Z]`)

const atomicAdvice = "; atomics take only 32- and 64-bit integers, so to sum floats in any order " +
	"use a buffer of parallel.Accumulator32 or Accumulator64, from " + parallelPath

func (ld *loader) typeError(err error) {
	e, _ := errors.AsType[types.Error](err)
	if ld.builtin && e.Soft {
		return // missing bodies, and the imports that they used
	}
	if name, ok := strings.CutPrefix(e.Msg, "undefined: "); ok && token.IsIdentifier(name) {
		e.Msg += " (kernel code sees only what is declared in *_kernel.go files)"
	}
	if badAtomicType.MatchString(e.Msg) {
		e.Msg += atomicAdvice
	}
	ld.report(e.Pos, "%s", strings.TrimSpace(e.Msg))
}

// Import implements [types.Importer].
func (ld *loader) Import(path string) (*types.Package, error) {
	u, seen := ld.units[path]
	if !seen {
		p, ok := ld.lookup(path)
		if !ok {
			return nil, errors.New("kernel code can import kernel, math, math/bits, and packages made with lockstep gen that the program links")
		}
		ld.units[path] = nil
		u = ld.load(p)
		ld.units[path] = u
	}
	if u == nil {
		return nil, errors.New("it has errors, or is part of an import cycle")
	}
	return u.types, nil
}

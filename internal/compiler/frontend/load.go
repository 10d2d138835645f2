package frontend

import (
	"errors"
	"fmt"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"iter"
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
	// Lazy is for source that the Go compiler has accepted. It leaves the body of a
	// function to be checked when a kernel first uses it, unless Defines or Defaults
	// could have broken it.
	Lazy bool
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

	deferred map[*types.Func]func() (definition, error) // the funcs whose bodies Info lacks
}

type loader struct {
	fset        *token.FileSet
	files       []sourceFile
	lookup      func(string) (sources.Package, bool)
	units       map[string]*unit        // by import path; nil while being loaded
	builtins    func() map[string]*unit // nil if builtin is set
	builtin     bool                    // it loads those packages
	lazy        bool
	diagnostics []backend.Diagnostic

	adding sync.Mutex // guards the loader and its packages after Load, while a deferred body is checked
}

// Load parses and checks a package. Its errors are [backend.SourceError].
func Load(cfg Config) (*Package, error) {
	p, err := load(cfg)
	if err != nil && cfg.Lazy { // the deferred bodies may have more errors
		cfg.Lazy = false
		return load(cfg)
	}
	return p, err
}

func load(cfg Config) (*Package, error) {
	go builtins() // the first load of a process parses its package meanwhile
	ld := &loader{fset: token.NewFileSet(), lookup: cfg.Import, units: map[string]*unit{}, builtins: builtins, lazy: cfg.Lazy}
	if ld.lookup == nil {
		ld.lookup = sources.Lookup
	}
	ld.units[cfg.Package.Path] = nil
	u := ld.load(cfg.Package)
	if ld.err() != nil {
		return nil, ld.err()
	}
	marked := u.markedConstants()
	if changed := ld.override(u, marked, cfg); changed != nil && ld.err() == nil {
		u = ld.check(cfg.Package.Path, u.files, u.dependentsOf(changed))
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
	for _, units := range []map[string]*unit{builtins(), ld.units} {
		for _, u := range units {
			if u != nil {
				p.units[u.types] = u
			}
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
	files := ld.parse(p)
	if ld.err() == nil {
		ld.checkExpansion(files)
	}
	if ld.err() != nil {
		return nil
	}
	return ld.check(p.Path, files, nil)
}

// check type-checks a package. A lazy load defers the bodies in which nothing changed appears.
func (ld *loader) check(path string, files []*ast.File, changed dependents) *unit {
	u := &unit{
		Info: newInfo(), types: types.NewPackage(path, ""), files: files, builtin: ld.builtin,
		funcs: map[*types.Func]*ast.FuncDecl{}, deferred: map[*types.Func]func() (definition, error){},
	}
	deferred := map[*ast.FuncDecl]bool{}
	for _, fn := range funcDecls(files) {
		deferred[fn] = ld.lazy && fn.Body != nil && !changed.appearIn(fn)
	}
	ld.checkFiles(u, withoutBodies(files, deferred))
	for file, fn := range funcDecls(files) {
		if fn.Name.Name == "init" && fn.Recv == nil {
			ld.report(fn.Pos(), "init does not run on a device; give each table an initializer, such as var table = makeTable()")
		}
		if obj, ok := u.Defs[fn.Name].(*types.Func); ok {
			if u.funcs[obj] = fn; deferred[fn] {
				u.deferred[obj] = ld.deferBody(u, file, fn)
			}
		}
	}
	return u
}

// checkFiles adds files to u.
func (ld *loader) checkFiles(u *unit, files []*ast.File) {
	conf := &types.Config{Importer: ld, Sizes: types.SizesFor("gc", "amd64"), Error: ld.typeError, DisableUnusedImportCheck: ld.lazy}
	_ = types.NewChecker(conf, ld.fset, u.types, u.Info).Files(files) // typeError has seen every error
}

func newInfo() *types.Info {
	return &types.Info{
		Types:      map[ast.Expr]types.TypeAndValue{},
		Instances:  map[*ast.Ident]types.Instance{},
		Defs:       map[*ast.Ident]types.Object{},
		Uses:       map[*ast.Ident]types.Object{},
		Implicits:  map[ast.Node]types.Object{},
		Selections: map[*ast.SelectorExpr]*types.Selection{},
	}
}

// funcDecls yields the functions and methods of files, each with its file.
func funcDecls(files []*ast.File) iter.Seq2[*ast.File, *ast.FuncDecl] {
	return func(yield func(*ast.File, *ast.FuncDecl) bool) {
		for _, f := range files {
			for _, d := range f.Decls {
				if fn, ok := d.(*ast.FuncDecl); ok && !yield(f, fn) {
					return
				}
			}
		}
	}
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
	if !seen && !ld.builtin {
		u, seen = ld.builtins()[path]
	}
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

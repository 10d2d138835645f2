package gen

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"go/constant"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lockstep-go/lockstep/internal/compiler"
	"github.com/lockstep-go/lockstep/internal/sources"
	"github.com/lockstep-go/lockstep/registry"
)

// A Package is a Go package on disk.
type Package struct {
	ImportPath string
	// Kernel is its kernel code. The files' names are paths from the working
	// directory, so that editors can follow diagnostics.
	Kernel []sources.File

	dir  string
	host []string // the paths of its other Go files, but for generated ones
	ws   workspace
}

// A workspace holds packages by import path.
type workspace map[string]*Package

var errNoKernelCode = errors.New("found no file named *" + kernelSuffix)

// listing is what "go list" says of a package.
type listing struct {
	ImportPath, Dir   string
	GoFiles           []string
	DepOnly, Standard bool
	Error             *struct{ Err string }
}

// looseFiles is the import path that the go command gives to files named on
// its command line.
const looseFiles = "command-line-arguments"

// Find returns the packages that match the go command's patterns. It builds
// nothing, so it works while generated files are stale or missing. A pattern
// that names Go files makes them the kernel code of one package.
func Find(ctx context.Context, patterns ...string) ([]*Package, error) {
	args := []string{"list", "-e", "-deps", "-json=ImportPath,Dir,GoFiles,DepOnly,Standard,Error", "--"}
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "go", append(args, patterns...)...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); err != nil {
		return nil, errors.New(strings.TrimSpace(fmt.Sprintf("go list: %v\n%s", err, &stderr)))
	}

	ws := workspace{}
	var matched []*Package
	for dec := json.NewDecoder(&stdout); dec.More(); {
		var l listing
		if err := dec.Decode(&l); err != nil {
			return nil, fmt.Errorf("go list: %w", err)
		}
		if l.Dir == "" && !l.DepOnly && l.Error != nil {
			return nil, errors.New(l.Error.Err)
		}
		if l.Dir == "" || l.Standard || BuiltIn(l.ImportPath) {
			continue
		}
		p, err := ws.read(l)
		if err != nil {
			return nil, err
		}
		if !l.DepOnly {
			matched = append(matched, p)
		}
	}
	return matched, nil
}

// BuiltIn reports whether the compiler has its own copy of a package's kernel code.
func BuiltIn(importPath string) bool { return importPath == rootPath+"/kernel" }

// Concerns reports whether a file is kernel code, or was generated from some.
func Concerns(path string) bool {
	return strings.HasSuffix(path, kernelSuffix) || filepath.Base(path) == codeFile
}

// read adds a package to the workspace. It takes every Go file that some build
// might, whatever this machine's system and tags are.
func (ws workspace) read(l listing) (*Package, error) {
	p := &Package{ImportPath: l.ImportPath, dir: shortPath(l.Dir), ws: ws}
	entries, err := os.ReadDir(l.Dir)
	if err != nil {
		return nil, err
	}
	for _, e := range entries {
		name, path := e.Name(), filepath.Join(p.dir, e.Name())
		if e.IsDir() || filepath.Ext(name) != ".go" || name[0] == '.' || name[0] == '_' {
			continue
		}
		isKernel := strings.HasSuffix(name, kernelSuffix)
		if l.ImportPath == looseFiles {
			isKernel = slices.Contains(l.GoFiles, name)
		}
		if isKernel {
			text, err := os.ReadFile(path)
			if err != nil {
				return nil, err
			}
			p.Kernel = append(p.Kernel, sources.File{Name: path, Text: string(text)})
		} else if !slices.Contains(generatedFiles, name) {
			p.host = append(p.host, path)
		}
	}
	ws[p.ImportPath] = p
	return p, nil
}

// shortPath returns dir as seen from the working directory, if it lies below.
func shortPath(dir string) string {
	if wd, err := os.Getwd(); err == nil {
		if rel, err := filepath.Rel(wd, dir); err == nil && filepath.IsLocal(rel) {
			return rel
		}
	}
	return dir
}

func (ws workspace) lookup(path string) (sources.Package, bool) {
	p := ws[path]
	if p == nil || len(p.Kernel) == 0 {
		return sources.Package{}, false
	}
	return sources.Package{Path: path, Files: p.Kernel}, true
}

// Load gives the package's kernel code to the compiler, with that of the
// packages it imports.
func (p *Package) Load(defines map[string]constant.Value) (*compiler.Package, error) {
	src, ok := p.ws.lookup(p.ImportPath)
	if !ok {
		return nil, fmt.Errorf("%s: %w", p.ImportPath, errNoKernelCode)
	}
	return compiler.Load(compiler.Config{Package: src, Import: p.ws.lookup, Defines: defines})
}

// Register does for the matching packages, and those they import, what their
// generated files do in a program. It returns the names of the matching ones.
func Register(ctx context.Context, patterns ...string) ([]string, error) {
	pkgs, err := Find(ctx, patterns...)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, p := range pkgs {
		if len(p.Kernel) > 0 {
			names = append(names, p.ImportPath)
		}
	}
	if names == nil {
		return nil, errNoKernelCode
	}
	for path, p := range pkgs[0].ws {
		if len(p.Kernel) == 0 {
			continue
		}
		prog := &registry.Program{Name: path, Likely: p.marks().Likely}
		for _, f := range p.Kernel {
			prog.Files = append(prog.Files, registry.File{Name: filepath.Base(f.Name), Text: f.Text})
		}
		registry.RegisterProgram(prog)
	}
	return names, nil
}

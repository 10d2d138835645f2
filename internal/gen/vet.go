package gen

import (
	"bytes"
	"context"
	"errors"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/sources"
)

// Open reads the package in dir, whose kernels may import those given.
func Open(importPath, dir string, imports []sources.Package) (*Package, error) {
	ws := workspace{}
	for _, p := range imports {
		ws[p.Path] = &Package{ImportPath: p.Path, Kernel: p.Files, ws: ws}
	}
	return ws.read(listing{ImportPath: importPath, Dir: dir})
}

// Vet returns what [Run] would refuse p for, or else a diagnostic for each
// generated file that it would change. It writes nothing.
func (p *Package) Vet(ctx context.Context) error {
	if p.ImportPath == looseFiles {
		return errWholePackages
	}
	want, err := p.generate(ctx, p.marks())
	if err != nil {
		return err
	}
	stale := &backend.SourceError{Diagnostics: p.ungenerated()}
	for _, name := range []string{codeFile, testFile} {
		at, problem := backend.Position{File: filepath.Join(p.dir, name), Line: 1, Column: 1}, "is stale"
		old, err := os.ReadFile(at.File)
		switch {
		case errors.Is(err, fs.ErrNotExist) && want[name] != nil:
			at.File, problem = p.Kernel[0].Name, "is missing"
		case err != nil && !errors.Is(err, fs.ErrNotExist):
			return err
		case want[name] == nil && !bytes.Contains(old, []byte(header)), bytes.Equal(asGenerated(old), want[name]):
			continue
		}
		stale.Diagnostics = append(stale.Diagnostics, backend.Diagnostic{Position: at, Message: name + " " + problem + `: run "go generate"`})
	}
	if stale.Diagnostics == nil {
		return nil
	}
	return stale
}

// ungenerated reports the imports of p's kernel code that have no generated file.
// Their text is on disk, and would be missing from the executable.
func (p *Package) ungenerated() (missing []backend.Diagnostic) {
	s := &survey{fset: token.NewFileSet()}
	for _, f := range s.parseKernel(p) {
		for _, spec := range f.Imports {
			path, _ := strconv.Unquote(spec.Path.Value)
			if helper, ok := p.ws.lookup(path); ok {
				if _, err := os.Stat(filepath.Join(filepath.Dir(helper.Files[0].Name), codeFile)); err != nil {
					s.errorf(spec.Pos(), `%s has no %s: run "lockstep gen" there too`, path, codeFile)
				}
			}
		}
	}
	return s.problems
}

// asGenerated undoes what a checkout or an editor on Windows does to a file.
func asGenerated(text []byte) []byte {
	return bytes.ReplaceAll(bytes.TrimPrefix(text, []byte("\ufeff")), []byte("\r\n"), []byte("\n"))
}

// marks returns the options that p was last generated with. A package that has
// no generated file yet has none.
func (p *Package) marks() Options {
	text, _ := os.ReadFile(filepath.Join(p.dir, codeFile))
	return Options{Likely: bytes.Contains(text, []byte("\n\tLikely:")), Library: bytes.Contains(text, []byte("\n\tLibrary:"))}
}

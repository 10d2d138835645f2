package gen

import (
	"bytes"
	"context"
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
	changes, err := p.outdated(ctx, p.marks())
	if err != nil {
		return err
	}
	problems := p.ungenerated()
	for _, c := range changes {
		path, problem := c.path, " is stale"
		if c.missing {
			path, problem = p.Kernel[0].Name, " is missing"
		}
		problems = append(problems, about(path, filepath.Base(c.path)+problem+`: run "go generate"`))
	}
	return refusal(problems)
}

// ungenerated reports the imports of p's kernel code that have no generated file.
// Their text is on disk, and would be missing from the executable.
func (p *Package) ungenerated() (missing []backend.Diagnostic) {
	s := p.newSurvey()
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

// marks returns the options that p was last generated with. A package that has
// no generated file yet has none.
func (p *Package) marks() Options {
	text, _ := os.ReadFile(filepath.Join(p.dir, codeFile))
	return Options{Likely: bytes.Contains(text, []byte("\n\tLikely:")), Library: bytes.Contains(text, []byte("\n\tLibrary:"))}
}

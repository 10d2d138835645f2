package lockstep

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/runtime/errs"
	"github.com/lockstep-go/lockstep/internal/runtime/export"
	"github.com/lockstep-go/lockstep/internal/runtime/launch"
	"github.com/lockstep-go/lockstep/internal/runtime/program"
	"github.com/lockstep-go/lockstep/internal/runtime/recipe"
	"github.com/lockstep-go/lockstep/registry"
)

// A Source is what [Device.Build] makes a program from. If it could not be
// read, Build returns the error.
type Source struct {
	candidates []program.Candidate
}

func sourceOf(r recipe.Recipe, err error) Source {
	return Source{[]program.Candidate{{Recipe: r, Err: err}}}
}

func textSource(language backend.Language, name, text string) Source {
	return sourceOf(recipe.Text(language, name, text), nil)
}

// GoSource returns a file of Go kernels. The name is for diagnostics and faults.
// The text may import any kernel package that the executable links.
func GoSource(name, text string) Source { return textSource(backend.Go, name, text) }

// OpenCLSource returns hand-written OpenCL C, for an OpenCL device.
func OpenCLSource(name, text string) Source { return textSource(backend.OpenCLC, name, text) }

// PTXSource returns hand-written PTX, for a CUDA device.
func PTXSource(name, text string) Source { return textSource(backend.PTX, name, text) }

// CUDASource returns CUDA C++, for a CUDA device on a machine that has NVRTC.
func CUDASource(name, text string) Source { return textSource(backend.CUDA, name, text) }

// SourceFile reads one native file, or the files of one Go package. The language
// follows from the extension: .go, .cl, .ptx or .cu. What native source includes
// in quotes is read too, from the including file's folder or the first file's.
func SourceFile(paths ...string) Source {
	names := make([]string, len(paths))
	for i, p := range paths {
		names[i] = filepath.ToSlash(p)
	}
	return sourceOf(recipe.Read(func(name string) (fs.File, error) { return os.Open(name) }, names))
}

// SourceFS is like [SourceFile], but reads from fsys.
func SourceFS(fsys fs.FS, names ...string) Source {
	if fsys == nil {
		return sourceOf(recipe.Recipe{}, errs.Nil("file system"))
	}
	return sourceOf(recipe.Read(fsys.Open, names))
}

// Exported returns the source of a program that [Program.Export] gave. It builds
// from the binary if that suits the device, and otherwise from the source.
// A binary is code that the device will run: load only what you trust.
func Exported(data []byte) Source {
	r, binary, err := export.Decode(data)
	return Source{[]program.Candidate{{Recipe: r, Exported: &binary, Err: err}}}
}

// Programs lists the names of the programs that generated files have
// registered: their packages' import paths.
func Programs() []string {
	var names []string
	for _, p := range registry.Programs() {
		names = append(names, p.Name)
	}
	return names
}

// Registered returns the source of one of [Programs].
func Registered(name string) Source {
	p, err := lookup(name)
	if err != nil {
		return sourceOf(recipe.Recipe{}, err)
	}
	return sourceOf(recipe.Registered(p), nil)
}

func lookup(name string) (*registry.Program, error) {
	p, ok := registry.LookupProgram(name)
	if !ok {
		return nil, errs.Invalid("no program %q is registered: import its package", name)
	}
	return p, nil
}

// FirstOf returns a source that builds as the first of its candidates that can.
// At its turn an [Exported] candidate offers only its binary; the source inside
// it is tried after all the others.
func FirstOf(candidates ...Source) Source {
	var all Source
	for _, s := range candidates {
		all.candidates = append(all.candidates, s.candidates...)
	}
	return all
}

// Signatures compiles Go source, with no device, and describes its kernels.
func Signatures(ctx context.Context, src Source, opts ...BuildOption) ([]Signature, error) {
	switch {
	case ctx == nil:
		return nil, errs.Nil("context")
	case len(src.candidates) != 1:
		return nil, errs.Invalid("Signatures takes one source, not %d", len(src.candidates))
	case src.candidates[0].Err != nil:
		return nil, src.candidates[0].Err
	}
	r := src.candidates[0].Recipe
	if err := apply(&r.Own, opts); err != nil {
		return nil, err
	}
	if r.Language != backend.Go {
		return nil, errs.Invalid("only a driver knows the signatures of %s: build it", r.Language)
	}
	pkg, err := r.Load()
	if err != nil {
		return nil, err
	}
	module, err := pkg.Compile(ctx, pkg.Kernels()...)
	if err != nil {
		return nil, err
	}
	var sigs []Signature
	for _, sig := range module.Signatures() {
		sigs = append(sigs, launch.PublicSignature(&sig))
	}
	return sigs, nil
}

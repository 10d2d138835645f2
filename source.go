package lockstep

import (
	"cmp"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/sources"
	"github.com/lockstep-go/lockstep/registry"
)

// maxSourceBytes bounds one file of source. The Go compiler has a lower limit.
const maxSourceBytes = 64 << 20

// A Source is what [Device.Build] makes a program from. If it could not be
// read, Build returns the error.
type Source struct {
	candidates []candidate
}

// A candidate is one way to get a program.
type candidate struct {
	recipe
	exported *exportedBinary // not nil if it comes from an export
	err      error
}

// A recipe is all that a program is built from. Exports store it by field name.
type recipe struct {
	Language backend.Language
	Package  sources.Package // native source is one file, with no path
	Library  bool
	Own      settings
	Defaults settings // the device's
}

func (r *recipe) name() string {
	if r.Package.Path == "" && len(r.Package.Files) > 0 {
		return r.Package.Files[0].Name
	}
	return r.Package.Path
}

func sourceOf(r recipe, err error) Source { return Source{[]candidate{{recipe: r, err: err}}} }

func textSource(language backend.Language, name, text string) Source {
	return sourceOf(recipe{Language: language, Package: sources.Package{Files: []sources.File{{Name: name, Text: text}}}}, nil)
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

var extensions = map[string]backend.Language{".go": backend.Go, ".cl": backend.OpenCLC, ".ptx": backend.PTX, ".cu": backend.CUDA}

// SourceFile reads one native file, or the files of one Go package. The language
// follows from the extension: .go, .cl, .ptx or .cu. What native source includes
// in quotes is read too, from the including file's folder or the first file's.
func SourceFile(paths ...string) Source {
	names := make([]string, len(paths))
	for i, p := range paths {
		names[i] = filepath.ToSlash(p)
	}
	return readSource(func(name string) (fs.File, error) { return os.Open(name) }, names)
}

// SourceFS is like [SourceFile], but reads from fsys.
func SourceFS(fsys fs.FS, names ...string) Source {
	if fsys == nil {
		return sourceOf(recipe{}, invalid("the file system is nil"))
	}
	return readSource(fsys.Open, names)
}

// An opener opens files by slash-separated path.
type opener func(name string) (fs.File, error)

func (open opener) read(name string) (string, error) {
	f, err := open(name)
	if err != nil {
		return "", err
	}
	defer f.Close()
	text, err := io.ReadAll(io.LimitReader(f, maxSourceBytes+1))
	if err != nil {
		return "", err
	}
	return cleanText(name, string(text))
}

func readSource(open opener, names []string) Source {
	var r recipe
	for _, name := range names {
		language, ok := extensions[strings.ToLower(path.Ext(name))]
		if !ok {
			return sourceOf(r, invalid("%s: the name must end in .go, .cl, .ptx or .cu", name))
		}
		if r.Language = cmp.Or(r.Language, language); len(names) > 1 && language != backend.Go {
			return sourceOf(r, invalid("%s: only Go programs have several files; include the others", name))
		}
		text, err := open.read(name)
		if err == nil && isC(language) {
			text, r.Own.Headers, err = gatherIncludes(open, name, text)
		}
		if err != nil {
			return sourceOf(r, err)
		}
		r.Package.Files = append(r.Package.Files, sources.File{Name: name, Text: text})
	}
	if len(names) == 0 {
		return sourceOf(r, invalid("no files"))
	}
	return sourceOf(r, nil)
}

// cleanText returns source as a compiler should see it.
func cleanText(name, text string) (string, error) {
	if len(text) > maxSourceBytes {
		return "", invalid("%s is longer than %d MiB", name, maxSourceBytes>>20)
	}
	if strings.Contains(text, "\x00") {
		return "", invalid("%s holds a NUL byte: save it as UTF-8, not UTF-16", name)
	}
	return strings.TrimPrefix(text, "\uFEFF"), nil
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
		return sourceOf(recipe{}, err)
	}
	return sourceOf(recipeOf(p), nil)
}

func lookup(name string) (*registry.Program, error) {
	p, ok := registry.LookupProgram(name)
	if !ok {
		return nil, fmt.Errorf("%w: no program %q is registered: import its package", ErrArgument, name)
	}
	return p, nil
}

func recipeOf(p *registry.Program) recipe {
	r := recipe{Language: backend.Go, Package: sources.Package{Path: p.Name}, Library: p.Library}
	for _, f := range p.Files {
		r.Package.Files = append(r.Package.Files, sources.File(f))
	}
	return r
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

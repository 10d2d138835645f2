package recipe

import (
	"cmp"
	"io"
	"io/fs"
	"path"
	"strings"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/runtime/errs"
	"github.com/lockstep-go/lockstep/internal/runtime/include"
	"github.com/lockstep-go/lockstep/internal/sources"
)

// maxSourceBytes bounds one file of source. The Go compiler has a lower limit.
const maxSourceBytes = 64 << 20

var extensions = map[string]backend.Language{".go": backend.Go, ".cl": backend.OpenCLC, ".ptx": backend.PTX, ".cu": backend.CUDA}

// An Opener opens files by slash-separated path.
type Opener func(name string) (fs.File, error)

func (open Opener) read(name string) (string, error) {
	f, err := open(name)
	if err != nil {
		return "", err
	}
	defer f.Close()
	text, err := io.ReadAll(io.LimitReader(f, maxSourceBytes+1))
	if err != nil {
		return "", err
	}
	return CleanText(name, string(text))
}

// Read reads one native file with what it includes, or the files of one Go package.
func Read(open Opener, names []string) (Recipe, error) {
	var r Recipe
	for _, name := range names {
		language, ok := extensions[strings.ToLower(path.Ext(name))]
		if !ok {
			return r, errs.Invalid("%s: the name must end in .go, .cl, .ptx or .cu", name)
		}
		if r.Language = cmp.Or(r.Language, language); len(names) > 1 && language != backend.Go {
			return r, errs.Invalid("%s: only Go programs have several files; include the others", name)
		}
		text, err := open.read(name)
		if err == nil && isC(language) {
			text, r.Own.Headers, err = include.Gather(open.read, name, text)
		}
		if err != nil {
			return r, err
		}
		r.Package.Files = append(r.Package.Files, sources.File{Name: name, Text: text})
	}
	if len(names) == 0 {
		return r, errs.Invalid("no files")
	}
	return r, nil
}

// CleanText returns source as a compiler should see it.
func CleanText(name, text string) (string, error) {
	if len(text) > maxSourceBytes {
		return "", errs.Invalid("%s is longer than %d MiB", name, maxSourceBytes>>20)
	}
	if strings.Contains(text, "\x00") {
		return "", errs.Invalid("%s holds a NUL byte: save it as UTF-8, not UTF-16", name)
	}
	return strings.TrimPrefix(text, "\uFEFF"), nil
}

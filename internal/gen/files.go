package gen

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"

	"github.com/lockstep-go/lockstep/backend"
)

// A change is what one generated file needs to be up to date.
type change struct {
	path    string
	text    []byte // nil to remove the file
	missing bool
}

// changes compares p's generated files with those that it should have, by name.
func (p *Package) changes(want map[string][]byte) (all []change, _ error) {
	for _, name := range generatedFiles {
		path := filepath.Join(p.dir, name)
		old, err := os.ReadFile(path)
		missing, generated := errors.Is(err, fs.ErrNotExist), bytes.Contains(old, []byte(header))
		switch {
		case err != nil && !missing:
			return nil, err
		case want[name] == nil && !generated, bytes.Equal(asGenerated(old), want[name]):
		case len(old) > 0 && !generated:
			return nil, &backend.SourceError{Diagnostics: []backend.Diagnostic{
				about(path, name+" is not a generated file, and gen needs its name: rename it"),
			}}
		default:
			all = append(all, change{path, want[name], missing})
		}
	}
	return all, nil
}

// asGenerated undoes what a checkout or an editor on Windows does to a file.
func asGenerated(text []byte) []byte {
	return bytes.ReplaceAll(bytes.TrimPrefix(text, []byte("\ufeff")), []byte("\r\n"), []byte("\n"))
}

func (c change) apply() error {
	if c.text == nil {
		return os.Remove(c.path)
	}
	return os.WriteFile(c.path, c.text, 0o666)
}

// badName finds what a module's files may not have in their names: the devices of
// Windows, and all characters but letters, digits and some punctuation.
var badName = regexp.MustCompile(`^(?i:con|prn|aux|nul|com[1-9]|lpt[1-9])\.|[^\pL0-9!#$%&()+,\-.=@\[\]^_{}~ ]`)

// checkEmbeddable refuses the kernel files that go:embed would.
func (p *Package) checkEmbeddable() error {
	var problems []backend.Diagnostic
	for _, f := range p.Kernel {
		info, err := os.Lstat(f.Name)
		if err != nil {
			return err
		}
		if !info.Mode().IsRegular() {
			problems = append(problems, about(f.Name, "go:embed takes no symbolic link or other special file: copy the file here, or import its package"))
		} else if bad := badName.FindString(info.Name()); bad != "" {
			problems = append(problems, about(f.Name, fmt.Sprintf("go:embed refuses the %q in this file's name: rename it", bad)))
		}
	}
	return refusal(problems)
}

// about returns a diagnostic for a file as a whole.
func about(path, message string) backend.Diagnostic {
	return backend.Diagnostic{Position: backend.Position{File: path, Line: 1, Column: 1}, Message: message}
}

// refusal returns the problems as an error, or nil if there are none.
func refusal(problems []backend.Diagnostic) error {
	if len(problems) == 0 {
		return nil
	}
	return &backend.SourceError{Diagnostics: problems}
}

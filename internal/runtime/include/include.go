// Package include resolves the #include lines of OpenCL C and CUDA C++.
//
// Of this module, it imports only errs.
package include

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"strconv"
	"strings"

	"github.com/lockstep-go/lockstep/internal/runtime/errs"
)

// maxIncludes bounds the files that one source includes, for links can make
// endless paths.
const maxIncludes = 4096

// directive matches an #include line, and captures the name unless a macro gives it.
var directive = regexp.MustCompile(`(?m)^[ \t]*#[ \t]*include[ \t]*(?:["<]([^">\n]+)[">])?`)

// An includer reads what a file includes in quotes. Drivers know no folders, so
// each header gets a plain name of its own, and a #line that keeps its real one
// in logs. A name that is not found is left for a header option or the driver to supply.
type includer struct {
	read    func(name string) (string, error)
	root    string            // the folder of the first file
	aliases map[string]string // by path
	headers map[string]string // by alias
	err     error
}

// Gather returns a file's text, and by name the headers that it then needs. It
// reads files by slash-separated path.
func Gather(read func(name string) (string, error), name, text string) (string, map[string]string, error) {
	in := includer{read: read, root: path.Dir(name), aliases: map[string]string{}, headers: map[string]string{}}
	text = in.rewrite(name, text)
	return text, in.headers, in.err
}

func (in *includer) rewrite(name, text string) string {
	return directive.ReplaceAllStringFunc(text, func(line string) string {
		if !strings.HasSuffix(line, `"`) {
			return line
		}
		target := strings.ReplaceAll(directive.FindStringSubmatch(line)[1], `\`, "/")
		for _, dir := range []string{path.Dir(name), in.root} {
			if alias := in.alias(path.Join(dir, target)); alias != "" {
				return `#include "` + alias + `"`
			}
		}
		return line
	})
}

// alias returns the header that stands for a file, or "" if there is no such file.
func (in *includer) alias(name string) string {
	if in.err != nil || in.aliases[name] != "" {
		return in.aliases[name]
	}
	text, err := in.read(name)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrInvalid) {
		return ""
	}
	if in.err = err; len(in.aliases) == maxIncludes {
		in.err = errs.Invalid("more than %d files are included", maxIncludes)
	}
	alias := fmt.Sprintf("lockstep_include_%d.h", len(in.aliases))
	in.aliases[name] = alias
	in.headers[alias] = FirstLine(name) + in.rewrite(name, text)
	return alias
}

// FirstLine returns a directive that makes the next line the first of a file.
func FirstLine(name string) string { return "#line 1 " + strconv.Quote(name) + "\n" }

// Names returns what text includes, with an empty name where a macro gives it.
func Names(text string) (names []string) {
	for _, match := range directive.FindAllStringSubmatch(text, -1) {
		names = append(names, match[1])
	}
	return names
}

package lockstep

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/lockstep-go/lockstep/backend"
)

// maxIncludes bounds the files that one source includes, for links can make
// endless paths.
const maxIncludes = 4096

// include matches an #include line, and captures the name unless a macro gives it.
var include = regexp.MustCompile(`(?m)^[ \t]*#[ \t]*include[ \t]*(?:["<]([^">\n]+)[">])?`)

func isC(l backend.Language) bool { return l == backend.OpenCLC || l == backend.CUDA }

// An includer reads what a file includes in quotes. Drivers know no folders, so
// each header gets a plain name of its own, and a #line that keeps its real one
// in logs. A name that is not found is left for a [Header] or the driver to supply.
type includer struct {
	open    opener
	root    string            // the folder of the first file
	aliases map[string]string // by path
	headers map[string]string // by alias
	err     error
}

// gatherIncludes returns a file's text, and the headers that it then needs.
func gatherIncludes(open opener, name, text string) (string, map[string]string, error) {
	in := includer{open: open, root: path.Dir(name), aliases: map[string]string{}, headers: map[string]string{}}
	text = in.rewrite(name, text)
	return text, in.headers, in.err
}

func (in *includer) rewrite(name, text string) string {
	return include.ReplaceAllStringFunc(text, func(line string) string {
		if !strings.HasSuffix(line, `"`) {
			return line
		}
		target := strings.ReplaceAll(include.FindStringSubmatch(line)[1], `\`, "/")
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
	text, err := in.open.read(name)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrInvalid) {
		return ""
	}
	if in.err = err; len(in.aliases) == maxIncludes {
		in.err = invalid("more than %d files are included", maxIncludes)
	}
	alias := fmt.Sprintf("lockstep_include_%d.h", len(in.aliases))
	in.aliases[name] = alias
	in.headers[alias] = firstLine(name) + in.rewrite(name, text)
	return alias
}

// firstLine returns a directive that makes the next line the first of a file.
func firstLine(name string) string { return "#line 1 " + strconv.Quote(name) + "\n" }

// nativeSource puts a native program together for the driver. Definitions go
// into the text, where they need no quoting for a command line.
func (r *recipe) nativeSource() (backend.Source, error) {
	file := r.Package.Files[0]
	text, err := cleanText(file.Name, file.Text)
	src := backend.Source{Language: r.Language, Name: file.Name, Text: text, Options: r.Own.Flags}
	if err != nil {
		return src, err
	}
	if !isC(r.Language) {
		if len(r.Own.Defines)+len(r.Own.Headers)+len(r.Own.Prelude) > 0 {
			return src, invalid("%s has no preprocessor, and takes no Define, Header or Prelude", r.Language)
		}
		return src, nil
	}

	all := r.Own.over(r.Defaults)
	var b strings.Builder
	for _, name := range slices.Sorted(maps.Keys(all.Defines)) {
		fmt.Fprintf(&b, "#define %s %s\n", name, all.Defines[name].cText())
	}
	if all.Prelude != "" {
		b.WriteString(firstLine("prelude") + all.Prelude + "\n")
	}
	src.Text, src.Options = b.String()+firstLine(file.Name)+text, all.Flags
	for _, name := range slices.Sorted(maps.Keys(all.Headers)) {
		src.Headers = append(src.Headers, backend.Header{Name: name, Text: all.Headers[name]})
	}
	return src, nil
}

// cText spells l in C.
func (l literal) cText() string {
	var text string
	switch l.Kind {
	case reflect.String:
		return l.Text
	case reflect.Bool:
		text = strconv.FormatUint(l.Bits, 10)
	case reflect.Uint:
		text = strconv.FormatUint(l.Bits, 10) + "u"
	case reflect.Int:
		if text = strconv.FormatInt(int64(l.Bits), 10); l.Bits == 1<<63 {
			text = "-9223372036854775807 - 1" // C negates a literal that must fit by itself
		}
	case reflect.Float32:
		text = strconv.FormatFloat(math.Float64frombits(l.Bits), 'e', -1, 32) + "f"
	default:
		text = strconv.FormatFloat(math.Float64frombits(l.Bits), 'e', -1, 64)
	}
	if text[0] == '-' {
		return "(" + text + ")"
	}
	return text
}

// selfContained reports whether src holds all the text that the driver will
// read. Otherwise a cached binary could outlive a change to a header.
func selfContained(src backend.Source) bool {
	if !isC(src.Language) || src.Module != nil {
		return true
	}
	texts, known := []string{src.Text}, map[string]bool{}
	for _, h := range src.Headers {
		texts, known[h.Name] = append(texts, h.Text), true
	}
	for _, text := range texts {
		for _, match := range include.FindAllStringSubmatch(text, -1) {
			if !known[match[1]] {
				return false
			}
		}
	}
	return !slices.ContainsFunc(src.Options, func(o string) bool {
		return strings.Contains(o, "include") || strings.Contains(o, "imacros")
	})
}

package recipe

import (
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/fpmode"
	"github.com/lockstep-go/lockstep/internal/runtime/errs"
	"github.com/lockstep-go/lockstep/internal/runtime/include"
)

func isC(l backend.Language) bool { return l == backend.OpenCLC || l == backend.CUDA }

// NativeSource puts a native program together for the driver. Definitions go
// into the text, where they need no quoting for a command line.
func (r *Recipe) NativeSource() (backend.Source, error) {
	file := r.Package.Files[0]
	text, err := CleanText(file.Name, file.Text)
	src := backend.Source{Language: r.Language, Name: file.Name, Text: text, Options: r.Own.Flags}
	if err != nil {
		return src, err
	}
	if !isC(r.Language) {
		if len(r.Own.Defines)+len(r.Own.Headers)+len(r.Own.Prelude) > 0 {
			return src, errs.Invalid("%s has no preprocessor, and takes no Define, Header or Prelude", r.Language)
		}
		return src, nil
	}

	all := r.Own.Over(r.Defaults)
	var b strings.Builder
	for _, name := range slices.Sorted(maps.Keys(all.Defines)) {
		fmt.Fprintf(&b, "#define %s %s\n", name, fpmode.Get(all.Defines[name].cText))
	}
	if all.Prelude != "" {
		b.WriteString(include.FirstLine("prelude") + all.Prelude + "\n")
	}
	src.Text, src.Options = b.String()+include.FirstLine(file.Name)+text, all.Flags
	for _, name := range slices.Sorted(maps.Keys(all.Headers)) {
		src.Headers = append(src.Headers, backend.Header{Name: name, Text: all.Headers[name]})
	}
	return src, nil
}

// cText spells l in C.
func (l Literal) cText() string {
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

// SelfContained reports whether src holds all the text that the driver will
// read. Otherwise a cached binary could outlive a change to a header.
func SelfContained(src backend.Source) bool {
	if !isC(src.Language) || src.Module != nil {
		return true
	}
	texts, known := []string{src.Text}, map[string]bool{}
	for _, h := range src.Headers {
		texts, known[h.Name] = append(texts, h.Text), true
	}
	for _, text := range texts {
		for _, name := range include.Names(text) {
			if !known[name] {
				return false
			}
		}
	}
	return !slices.ContainsFunc(src.Options, func(o string) bool {
		return strings.Contains(o, "include") || strings.Contains(o, "imacros")
	})
}

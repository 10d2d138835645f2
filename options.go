package lockstep

import (
	"go/constant"
	"go/token"
	"io/fs"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/lockstep-go/lockstep/backend"
)

// A BuildOption is a setting for building a program: a [Definition], or for
// native programs a [Header], [Prelude] or [Flags].
type BuildOption interface {
	applyTo(*settings) error
}

// settings are the sum of some BuildOptions. Exports store them by field name.
type settings struct {
	Defines map[string]literal
	Headers map[string]string
	Prelude string
	Flags   []string
}

func (s *settings) apply(opts []BuildOption) error {
	for _, opt := range opts {
		if opt == nil {
			continue
		}
		if err := opt.applyTo(s); err != nil {
			return err
		}
	}
	return nil
}

// over returns s on top of base, sharing nothing with either.
func (s settings) over(base settings) settings {
	return settings{
		Defines: union(base.Defines, s.Defines),
		Headers: union(base.Headers, s.Headers),
		Prelude: base.Prelude + s.Prelude,
		Flags:   slices.Concat(base.Flags, s.Flags),
	}
}

func union[V any](base, top map[string]V) map[string]V {
	all := make(map[string]V, len(base)+len(top))
	maps.Copy(all, base)
	maps.Copy(all, top)
	return all
}

// A Definition gives a constant a value at build time.
type Definition struct {
	name  string
	value literal
}

// A literal is a constant in a form that takes no allocation to make or compare.
type literal struct {
	Kind reflect.Kind
	Bits uint64 // of a bool, an integer, or a float widened to 64 bits
	Text string
}

// Define sets a constant. In a Go program that is a package-level const marked
// //lockstep:const. In OpenCL C and CUDA C++ it is a macro, as -D would give,
// and a string is its replacement text.
func Define[T interface {
	~bool | ~string | ~float32 | ~float64 |
		~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64
}](name string, value T) Definition {
	v := reflect.ValueOf(&value).Elem()
	lit := literal{Kind: v.Kind()}
	switch {
	case v.CanInt():
		lit.Kind, lit.Bits = reflect.Int, uint64(v.Int())
	case v.CanUint():
		lit.Kind, lit.Bits = reflect.Uint, v.Uint()
	case v.CanFloat():
		lit.Bits = math.Float64bits(v.Float())
	case lit.Kind == reflect.String:
		lit.Text = v.String()
	case v.Bool():
		lit.Bits = 1
	}
	return Definition{name, lit}
}

func (d Definition) applyTo(s *settings) error {
	switch {
	case !token.IsIdentifier(d.name) && !token.IsKeyword(d.name):
		return invalid("Define: %q is not a name", d.name)
	case d.value.constant().Kind() == constant.Unknown:
		return invalid("Define: %s is not finite", d.name)
	case strings.ContainsAny(d.value.Text, "\r\n\x00") || strings.Contains(d.value.Text, "/*") ||
		strings.HasSuffix(strings.TrimSpace(d.value.Text), `\`):
		return invalid("Define: the text of %s must stay on one line, and start no comment", d.name)
	}
	s.Defines = union(s.Defines, map[string]literal{d.name: d.value})
	return nil
}

func (l literal) constant() constant.Value {
	switch l.Kind {
	case reflect.Bool:
		return constant.MakeBool(l.Bits != 0)
	case reflect.Int:
		return constant.MakeInt64(int64(l.Bits))
	case reflect.Uint:
		return constant.MakeUint64(l.Bits)
	case reflect.String:
		return constant.MakeString(l.Text)
	default:
		return constant.MakeFloat64(math.Float64frombits(l.Bits))
	}
}

func constants(defines map[string]literal) map[string]constant.Value {
	values := make(map[string]constant.Value, len(defines))
	for name, lit := range defines {
		values[name] = lit.constant()
	}
	return values
}

// Header gives native source a file to #include by name.
func Header(name, text string) BuildOption { return headerOption{Name: name, Text: text} }

type headerOption backend.Header

func (h headerOption) applyTo(s *settings) error {
	if !fs.ValidPath(h.Name) || strings.ContainsAny(h.Name, "\\\"\r\n\x00") {
		return invalid("Header: %q is not a clean relative path", h.Name)
	}
	text, err := cleanText(h.Name, h.Text)
	s.Headers = union(s.Headers, map[string]string{h.Name: text})
	return err
}

// Prelude puts text ahead of OpenCL C or CUDA C++ source, after the definitions.
// Line numbers in a build log are not affected. Give it to [Defaults] to share
// it among all of a device's programs.
func Prelude(text string) BuildOption { return preludeOption(text) }

type preludeOption string

func (p preludeOption) applyTo(s *settings) error {
	text, err := cleanText("the prelude", string(p))
	s.Prelude += text + "\n"
	return err
}

// Flags passes arguments to the driver's compiler of a native program, such as
// "-cl-fast-relaxed-math".
func Flags(args ...string) BuildOption { return flagsOption(slices.Clone(args)) }

type flagsOption []string

func (f flagsOption) applyTo(s *settings) error {
	s.Flags = slices.Concat(s.Flags, f)
	return nil
}

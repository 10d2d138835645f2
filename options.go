package lockstep

import (
	"reflect"
	"slices"

	"github.com/lockstep-go/lockstep/internal/runtime/recipe"
)

// A BuildOption is a setting for building a program: a [Definition], or for
// native programs a [Header], [Prelude] or [Flags].
type BuildOption interface {
	applyTo(*recipe.Settings) error
}

func apply(s *recipe.Settings, opts []BuildOption) error {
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

// A Definition gives a constant a value at build time.
type Definition struct{ def recipe.Definition }

// Define sets a constant. In a Go program that is a package-level const marked
// //lockstep:const. In OpenCL C and CUDA C++ it is a macro, as -D would give,
// and a string is its replacement text.
func Define[T interface {
	~bool | ~string | ~float32 | ~float64 |
		~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64
}](name string, value T) Definition {
	return Definition{recipe.Definition{Name: name, Value: recipe.LiteralOf(reflect.ValueOf(&value).Elem())}}
}

func (d Definition) applyTo(s *recipe.Settings) error { return s.Define(d.def) }

func appendDefinitions(to []recipe.Definition, defs []Definition) []recipe.Definition {
	for _, d := range defs {
		to = append(to, d.def)
	}
	return to
}

type optionFunc func(*recipe.Settings) error

func (f optionFunc) applyTo(s *recipe.Settings) error { return f(s) }

// Header gives native source a file to #include by name.
func Header(name, text string) BuildOption {
	return optionFunc(func(s *recipe.Settings) error { return s.AddHeader(name, text) })
}

// Prelude puts text ahead of OpenCL C or CUDA C++ source, after the definitions.
// Line numbers in a build log are not affected. Give it to [Defaults] to share
// it among all of a device's programs.
func Prelude(text string) BuildOption {
	return optionFunc(func(s *recipe.Settings) error { return s.AddPrelude(text) })
}

// Flags passes arguments to the driver's compiler of a native program, such as
// "-cl-fast-relaxed-math".
func Flags(args ...string) BuildOption {
	args = slices.Clone(args)
	return optionFunc(func(s *recipe.Settings) error {
		s.Flags = slices.Concat(s.Flags, args)
		return nil
	})
}

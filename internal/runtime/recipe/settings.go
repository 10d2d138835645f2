package recipe

import (
	"go/constant"
	"go/token"
	"io/fs"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/lockstep-go/lockstep/internal/fpmode"
	"github.com/lockstep-go/lockstep/internal/runtime/errs"
)

// Settings are the sum of some build options. Adding to a copy leaves the original alone.
type Settings struct {
	Defines map[string]Literal
	Headers map[string]string
	Prelude string
	Flags   []string
}

// Over returns s on top of base.
func (s Settings) Over(base Settings) Settings {
	return Settings{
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

// A Definition gives a constant or a macro a value.
type Definition struct {
	Name  string
	Value Literal
}

// Define adds d.
func (s *Settings) Define(d Definition) error {
	switch text := d.Value.Text; {
	case !token.IsIdentifier(d.Name) && !token.IsKeyword(d.Name):
		return errs.Invalid("Define: %q is not a name", d.Name)
	case d.Value.constant().Kind() == constant.Unknown:
		return errs.Invalid("Define: %s is not finite", d.Name)
	case strings.ContainsAny(text, "\r\n\x00") || strings.Contains(text, "/*") || strings.HasSuffix(strings.TrimSpace(text), `\`):
		return errs.Invalid("Define: the text of %s must stay on one line, and start no comment", d.Name)
	}
	s.Defines = union(s.Defines, map[string]Literal{d.Name: d.Value})
	return nil
}

// AddHeader adds a file for native source to include.
func (s *Settings) AddHeader(name, text string) error {
	if !fs.ValidPath(name) || strings.ContainsAny(name, "\\\"\r\n\x00") {
		return errs.Invalid("Header: %q is not a clean relative path", name)
	}
	text, err := CleanText(name, text)
	s.Headers = union(s.Headers, map[string]string{name: text})
	return err
}

// AddPrelude adds text to go ahead of native source.
func (s *Settings) AddPrelude(text string) error {
	text, err := CleanText("the prelude", text)
	s.Prelude += text + "\n"
	return err
}

// Constants returns the values of the definitions.
func (s Settings) Constants() map[string]constant.Value {
	values := make(map[string]constant.Value, len(s.Defines))
	for name, lit := range s.Defines {
		values[name] = lit.constant()
	}
	return values
}

// A Literal is a constant in a form that takes no allocation to make or compare.
type Literal struct {
	Kind reflect.Kind // Bool, Int, Uint, Float32, Float64 or String
	Bits uint64       // of a bool, an integer, or a float widened to 64 bits
	Text string
}

// LiteralOf returns the literal for a bool, an integer, a float or a string.
func LiteralOf(v reflect.Value) Literal {
	lit := Literal{Kind: v.Kind()}
	switch {
	case v.CanInt():
		lit.Kind, lit.Bits = reflect.Int, uint64(v.Int())
	case v.CanUint():
		lit.Kind, lit.Bits = reflect.Uint, v.Uint()
	case v.CanFloat():
		lit.Bits = math.Float64bits(fpmode.Get(v.Float))
	case lit.Kind == reflect.String:
		lit.Text = v.String()
	case v.Bool():
		lit.Bits = 1
	}
	return lit
}

func (l Literal) constant() constant.Value {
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
		return fpmode.Get(func() constant.Value { return constant.MakeFloat64(math.Float64frombits(l.Bits)) })
	}
}

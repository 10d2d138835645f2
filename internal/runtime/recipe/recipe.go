// Package recipe holds all that a program is built from, and turns that into a
// checked Go package or into text for a driver.
//
// Of this module, it imports backend, registry, sources, fpmode, the compiler, errs
// and include.
package recipe

import (
	"fmt"
	"go/constant"
	"reflect"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/compiler"
	"github.com/lockstep-go/lockstep/internal/runtime/errs"
	"github.com/lockstep-go/lockstep/internal/sources"
	"github.com/lockstep-go/lockstep/registry"
)

// A Recipe is a program's source and settings.
type Recipe struct {
	Language backend.Language
	Package  sources.Package // native source is one file, with no path
	Library  bool            // the device's defaults do not reach it
	Own      Settings
	Defaults Settings // the device's
}

// Text returns the recipe of one file.
func Text(language backend.Language, name, text string) Recipe {
	return Recipe{Language: language, Package: sources.Package{Files: []sources.File{{Name: name, Text: text}}}}
}

// Registered returns the recipe of a generated package.
func Registered(p *registry.Program) Recipe {
	r := Recipe{Language: backend.Go, Package: sources.Package{Path: p.Name}, Library: p.Library}
	for _, f := range p.Files {
		r.Package.Files = append(r.Package.Files, sources.File(f))
	}
	return r
}

// Name returns the import path of a registered program, or else its file's name.
func (r *Recipe) Name() string {
	if r.Package.Path == "" && len(r.Package.Files) > 0 {
		return r.Package.Files[0].Name
	}
	return r.Package.Path
}

// SetDefaults gives r the defaults of a device, if it takes any.
func (r *Recipe) SetDefaults(defaults Settings) {
	if !r.Library {
		r.Defaults = defaults
	}
}

// Macros returns the values of the macros that are defined for a native program.
func (r *Recipe) Macros() map[string]constant.Value {
	if !isC(r.Language) {
		return nil
	}
	return r.Own.Over(r.Defaults).Constants()
}

// Load parses and type-checks a Go program.
func (r *Recipe) Load() (*compiler.Package, error) { return r.load(false) }

// LoadLazily is Load for a generated package, which the Go compiler has checked. It leaves
// each function to the first kernel that uses it.
func (r *Recipe) LoadLazily() (*compiler.Package, error) { return r.load(true) }

func (r *Recipe) load(lazy bool) (*compiler.Package, error) {
	if len(r.Own.Headers)+len(r.Own.Prelude)+len(r.Own.Flags) > 0 {
		return nil, errs.Invalid("Header, Prelude and Flags are for native programs, and %s is Go", r.Name())
	}
	defaults := r.Defaults.Constants()
	for name, lit := range r.Defaults.Defines {
		if lit.Kind == reflect.String { // a macro's text
			delete(defaults, name)
		}
	}
	cfg := compiler.Config{Package: r.Package, Defines: r.Own.Constants(), Defaults: defaults, Lazy: lazy}
	pkg, err := compiler.Load(cfg)
	if err != nil && len(cfg.Defines) > 0 {
		cfg.Defines = nil
		if _, without := compiler.Load(cfg); without == nil { // the source is not to blame
			err = fmt.Errorf("%w: %w", errs.ErrArgument, err)
		}
	}
	return pkg, err
}

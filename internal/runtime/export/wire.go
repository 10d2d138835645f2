package export

import (
	"reflect"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/runtime/recipe"
	"github.com/lockstep-go/lockstep/internal/sources"
)

// These types are version 1. A gob knows fields by name, so none may be renamed.
type (
	wireFile struct {
		Recipe wireRecipe
		Binary wireBinary
	}
	wireRecipe struct {
		Language      string // "Go", "OpenCL C", "PTX" or "CUDA C++"
		Package       wirePackage
		Library       bool
		Own, Defaults wireSettings
	}
	wirePackage struct {
		Path  string
		Files []wireSource
	}
	wireSource   struct{ Name, Text string }
	wireSettings struct {
		Defines map[string]wireLiteral
		Headers map[string]string
		Prelude string
		Flags   []string
	}
	wireLiteral struct {
		Kind uint // a reflect.Kind, whose values Go keeps
		Bits uint64
		Text string
	}
	wireBinary struct {
		Format string
		Key    [32]byte
		Binary []byte
	}
)

func toWire(r recipe.Recipe, b Binary) wireFile {
	pkg := wirePackage{Path: r.Package.Path}
	for _, f := range r.Package.Files {
		pkg.Files = append(pkg.Files, wireSource{Name: f.Name, Text: f.Text})
	}
	return wireFile{
		Recipe: wireRecipe{Language: string(r.Language), Package: pkg, Library: r.Library, Own: settingsToWire(r.Own), Defaults: settingsToWire(r.Defaults)},
		Binary: wireBinary{Format: b.Format, Key: b.Key, Binary: b.Code},
	}
}

func fromWire(file wireFile) (recipe.Recipe, Binary) {
	w := file.Recipe
	pkg := sources.Package{Path: w.Package.Path}
	for _, f := range w.Package.Files {
		pkg.Files = append(pkg.Files, sources.File{Name: f.Name, Text: f.Text})
	}
	return recipe.Recipe{Language: backend.Language(w.Language), Package: pkg, Library: w.Library, Own: settingsFromWire(w.Own), Defaults: settingsFromWire(w.Defaults)},
		Binary{Format: file.Binary.Format, Key: file.Binary.Key, Code: file.Binary.Binary}
}

func settingsToWire(s recipe.Settings) wireSettings {
	w := wireSettings{Defines: map[string]wireLiteral{}, Headers: s.Headers, Prelude: s.Prelude, Flags: s.Flags}
	for name, l := range s.Defines {
		w.Defines[name] = wireLiteral{Kind: uint(l.Kind), Bits: l.Bits, Text: l.Text}
	}
	return w
}

func settingsFromWire(w wireSettings) recipe.Settings {
	s := recipe.Settings{Defines: map[string]recipe.Literal{}, Headers: w.Headers, Prelude: w.Prelude, Flags: w.Flags}
	for name, l := range w.Defines {
		s.Defines[name] = recipe.Literal{Kind: reflect.Kind(l.Kind), Bits: l.Bits, Text: l.Text}
	}
	return s
}

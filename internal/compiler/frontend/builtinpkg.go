package frontend

import (
	_ "embed"
	"go/ast"
	"go/token"
	"strings"
	"sync"

	"github.com/lockstep-go/lockstep/internal/fmod"
	"github.com/lockstep-go/lockstep/internal/sources"
	_ "github.com/lockstep-go/lockstep/kernel" // registers its source
)

// Import paths of the packages that are built in.
const (
	kernelPath  = "github.com/lockstep-go/lockstep/kernel"
	fmodPath    = "github.com/lockstep-go/lockstep/internal/fmod"
	fpmodePath  = "github.com/lockstep-go/lockstep/internal/fpmode"
	supportPath = "lockstep support" // no import can spell it
)

// What kernels get in place of the standard library's packages, and of fpmode. A
// function without a body is an intrinsic, or is refused.
var (
	//go:embed std/math.go
	mathText string
	//go:embed std/bits.go
	bitsText string
	//go:embed std/support.go
	supportText string
	//go:embed std/fpmode.go
	fpmodeText string
)

// builtins returns the built-in packages, by import path. All loads share them.
var builtins = sync.OnceValue(func() map[string]*unit {
	texts := map[string]string{
		"math": mathText, "math/bits": bitsText, supportPath: supportText, fmodPath: fmod.Source, fpmodePath: fpmodeText,
		// The imports of package kernel's native bodies.
		"github.com/lockstep-go/lockstep/internal/native": "package native; type Thread struct{}",
		"strconv": "package strconv",
		"github.com/lockstep-go/lockstep/internal/bounds": "package bounds",
		"sync/atomic": "package atomic",
		"unsafe":      "package unsafe",
	}
	ld := &loader{fset: token.NewFileSet(), units: map[string]*unit{}, builtin: true}
	ld.lookup = func(path string) (sources.Package, bool) {
		if text, ok := texts[path]; ok {
			return sources.Package{Path: path, Files: []sources.File{{Name: "std_kernel.go", Text: text}}}, true
		}
		return sources.Lookup(path)
	}
	visible := map[string]*unit{}
	for _, path := range []string{kernelPath, "math", "math/bits", supportPath, fmodPath, fpmodePath} {
		if _, err := ld.Import(path); err != nil || ld.err() != nil {
			panic("frontend: built-in package " + path + " is broken: " + ld.err().Error())
		}
		visible[path] = ld.units[path]
	}
	return visible
})

// dropNativeBodies leaves only the declarations of a built-in file that is not
// kernel code.
func dropNativeBodies(name string, file *ast.File) {
	if strings.HasSuffix(name, "_kernel.go") {
		return
	}
	for _, d := range file.Decls {
		if fn, ok := d.(*ast.FuncDecl); ok {
			fn.Body = nil
		}
	}
}

// Package prelude is the kernel package that random kernels import. Its types
// are those that the host can pass to them.
//
// Twins call it as it stands, so it does nothing that Go leaves open.
//
// Of this module, it imports only kernel and internal/sources.
package prelude

import (
	_ "embed"

	"github.com/lockstep-go/lockstep/internal/sources"
)

// Path is the package's import path.
const Path = "github.com/lockstep-go/lockstep/internal/testing/randkernel/prelude"

//go:embed prelude_kernel.go
var text string

func init() {
	sources.Register(sources.Package{Path: Path, Files: []sources.File{{Name: "prelude_kernel.go", Text: text}}})
}

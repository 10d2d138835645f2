// Package kernel is what kernel code imports: the thread's position, group
// memory and barriers, subgroup operations, products of tiles, atomics,
// exact float functions and 16-bit float storage.
//
// A kernel is a function in a file named *_kernel.go, marked with a directive:
//
//	//lockstep:kernel
//	func saxpy(t kernel.Thread, a float32, x, y []float32) {
//		i := t.X()
//		y[i] = a*x[i] + y[i]
//	}
//
// Everything here also works in ordinary Go. Functions that take a [Thread]
// need one from package kerneltest.
//
// Of this module, the package imports only leaves of internal/.
package kernel

import (
	"embed"

	"github.com/lockstep-go/lockstep/internal/sources"
)

// The compiler reads the files below. It compiles those named *_kernel.go like
// any user's. From the others it takes the declarations alone, and supplies
// the meaning itself.
//
//go:embed thread.go group.go atomic.go float.go half.go matrix.go view.go *_kernel.go
var text embed.FS

func init() {
	p := sources.Package{Path: "github.com/lockstep-go/lockstep/kernel"}
	entries, _ := text.ReadDir(".") // embedded files cannot fail to read
	for _, e := range entries {
		b, _ := text.ReadFile(e.Name())
		p.Files = append(p.Files, sources.File{Name: e.Name(), Text: string(b)})
	}
	sources.Register(p)
}

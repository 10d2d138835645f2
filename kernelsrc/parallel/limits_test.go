package parallel_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lockstep-go/lockstep/internal/compiler"
	"github.com/lockstep-go/lockstep/internal/sources"
)

// TestKernelsFitSmallGPUs holds each kernel, on 8-byte elements, to the limits that many OpenCL devices have.
func TestKernelsFitSmallGPUs(t *testing.T) {
	const maxThreads, maxShared = 256, 32 << 10
	var source sources.Package
	for _, name := range must(filepath.Glob("*_kernel.go")) {
		source.Files = append(source.Files, sources.File{Name: name, Text: string(must(os.ReadFile(name)))})
	}
	p, widen := must(compiler.Load(compiler.Config{Package: source})), strings.NewReplacer("[float32", "[float64", "[uint32", "[uint64")
	for _, name := range p.Kernels() {
		k := must(p.Compile(t.Context(), widen.Replace(name))).Signatures()[0]
		threads, shared := k.Group[0]*k.Group[1]*k.Group[2], k.SharedBytes
		if threads > 1 {
			shared += 16 // for a barrier's votes
		}
		if k.UsesSubgroups {
			shared += 8 * threads // through which most drivers exchange words
		}
		if threads > maxThreads || shared > maxShared {
			t.Errorf("%s has groups of %d threads, with %d bytes of shared memory", k.Name, threads, shared)
		}
	}
}

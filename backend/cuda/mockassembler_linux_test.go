package cuda

import (
	"slices"
	"strings"
	"testing"
	"unsafe"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/ffi"
	"github.com/lockstep-go/lockstep/internal/testing/drivertest"
)

const mockAssembled = "// by the assembler\n"

// assemblerFunctions returns the mock's nvPTXCompiler, which needs no context.
func assemblerFunctions() map[string]any {
	const errCompilation status = 3
	return map[string]any{
		"nvPTXCompilerCreate": func(job *word, size int, text *byte) {
			*job = mock.add(&mockObject{bytes: slices.Concat([]byte(mockCubin+mockAssembled), unsafe.Slice(text, size), []byte{0}), log: []byte{}})
		},
		"nvPTXCompilerCompile": func(job word, n int32, options **byte) {
			require(n > 0 && ffi.GoString(*options) == "--gpu-name=sm_86", errCompilation)
			require(!ptxMistake.Match(mock.objects[job].bytes), errCompilation)
		},
		"nvPTXCompilerGetCompiledProgramSize": func(job word, size *int) { *size = len(mock.objects[job].bytes) },
		"nvPTXCompilerGetCompiledProgram": func(job word, p *byte) {
			cubin := mock.objects[job].bytes
			copy(unsafe.Slice(p, len(cubin)), cubin)
		},
		"nvPTXCompilerGetInfoLogSize": func(_ word, size *int) { *size = 0 },
		"nvPTXCompilerGetInfoLog":     func(_ word, p *byte) { *p = 0 },
		"nvPTXCompilerDestroy":        func(job *word) { delete(mock.objects, *job) },
	}
}

func TestLinkerStandsInForTheAssembler(t *testing.T) {
	for name, c := range map[string]struct {
		changes   map[string]uintptr
		assembled bool
	}{
		"present":  {nil, true},
		"missing":  {map[string]uintptr{"nvPTXCompilerCreate": 0}, false},
		"refusing": {map[string]uintptr{"nvPTXCompilerCompile": mock.export(func() { panic(status(7)) }, false)}, false},
	} {
		t.Run(name, func(t *testing.T) {
			r := drivertest.Open(t, mocked(c.changes), 0, backend.Options{})
			cubin, err := r.Build(kernels).Binary()
			r.Check(err)
			if got := strings.Contains(string(cubin), mockAssembled); got != c.assembled {
				t.Errorf("made by the assembler: %v, want %v", got, c.assembled)
			}
			r.CheckAdd(r.Kernel(kernels, "add"))
			manyBuilds(r)
		})
	}
}

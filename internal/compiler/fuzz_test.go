package compiler_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/testing/devicetest"
)

// FuzzBuild wants any text either refused with a position, or built for the CPU
// and emitted for both GPU targets.
func FuzzBuild(f *testing.F) {
	seeds, _ := filepath.Glob("testdata/*/*.go")
	for _, path := range seeds {
		text, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(string(text))
	}
	dev := devicetest.Open(f, "cpu")
	f.Fuzz(func(t *testing.T, text string) {
		prog, err := dev.Build(t.Context(), lockstep.GoSource("k.go", text))
		if refusal, ok := errors.AsType[*lockstep.SourceError](err); ok {
			if first := refusal.Diagnostics[0]; first.Line == 0 {
				t.Fatalf("no position: %s", first)
			}
			return
		}
		if errors.Is(err, lockstep.ErrUnsupported) || errors.Is(err, lockstep.ErrArgument) {
			return // past a limit of the device, or no kernel at all
		} else if err != nil {
			t.Fatal(err)
		}
		if err := prog.Close(); err != nil {
			t.Fatal(err)
		}
		compileForAll(t, text)
	})
}

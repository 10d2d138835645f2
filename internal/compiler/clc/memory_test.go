package clc_test

import (
	"strings"
	"testing"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/compiler"
	"github.com/lockstep-go/lockstep/internal/sources"
)

func TestRestrictOnlyWhereNoWrittenBufferIsRead(t *testing.T) {
	for last, want := range map[string]bool{"table[i+1]": true, "table[i+1] + data[i+2]": false} {
		text := `package p
import "github.com/lockstep-go/lockstep/kernel"
//lockstep:kernel
func k(t kernel.Thread, table, data, out []int32) { i := t.X(); data[i] = table[i]; out[i] = ` + last + ` }`
		p, err := compiler.Load(compiler.Config{Package: sources.Package{Files: []sources.File{{Name: "k.go", Text: text}}}})
		if err != nil {
			t.Fatal(err)
		}
		m, err := p.Compile(t.Context(), "k")
		if err == nil {
			err = m.AddGPUVariants(t.Context())
		}
		if err == nil {
			text, err = m.OpenCL(backend.OpenCLTarget{})
		}
		if err != nil {
			t.Fatal(err)
		}
		if got := strings.Contains(text, "restrict"); got != want {
			t.Errorf("with %s, restrict is there: %t", last, got)
		}
	}
}

// Package opengl has the conformance cases for sharing with OpenGL. Each makes a context
// through EGL, and is skipped where there can be none.
//
// Of this module, it imports only check and internal/linked.
package opengl

import (
	"github.com/lockstep-go/lockstep/conformance/internal/check"
	"github.com/lockstep-go/lockstep/internal/linked"
)

// Cases returns the cases.
func Cases() (cases []check.Case) {
	for _, name := range []string{"buffers", "textures"} {
		cases = append(cases, check.Case{Name: "opengl/" + name, Run: func(t *check.T) {
			if linked.OpenGL == nil {
				t.Skipf("not linked: build with -tags cuda or opencl")
			}
			t.Must(linked.OpenGL(t.Ctx, name, t.Device.Info().ID, func(what string, got, want []byte) { check.Equal(t, what, got, want) }))
		}})
	}
	return cases
}

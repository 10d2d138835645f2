package cpu

import (
	"errors"

	"github.com/lockstep-go/lockstep/internal/compiler"
	"github.com/lockstep-go/lockstep/internal/cpu/exec"
	"github.com/lockstep-go/lockstep/internal/cpu/interp"
)

// An engine makes kernels runnable.
type engine struct {
	name    string
	compile func(*compiler.Kernel) (exec.Code, error)
}

var interpreter = engine{"interpreter", func(k *compiler.Kernel) (exec.Code, error) {
	return interp.New(k.Plain), nil
}}

// bestEngine returns the JIT, or else the interpreter and the reason: a
// processor that the JIT does not know, or a host that refuses executable memory.
func bestEngine() (engine, error) {
	return interpreter, errors.New("no JIT")
}

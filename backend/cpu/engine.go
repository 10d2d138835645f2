package cpu

import (
	"github.com/lockstep-go/lockstep/internal/compiler"
	"github.com/lockstep-go/lockstep/internal/cpu/exec"
	"github.com/lockstep-go/lockstep/internal/cpu/interp"
	"github.com/lockstep-go/lockstep/internal/cpu/jit"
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
	isa, err := jit.Available()
	if err != nil {
		return interpreter, err
	}
	return engine{isa + " JIT", func(k *compiler.Kernel) (exec.Code, error) {
		return jit.Compile(k.Optimized)
	}}, nil
}

package jit

import (
	"fmt"
	"runtime"
	"sync"

	"github.com/lockstep-go/lockstep/internal/cpu/jit/emit"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/execmem"
)

// A Set names an instruction set.
type Set string

// The instruction sets.
const (
	AVX512 Set = "AVX512"
	AVX2   Set = "AVX2"
	NEON   Set = "NEON"
)

// Sets lists the instruction sets of all processors, each before the slower ones.
var Sets = [...]Set{AVX512, AVX2, NEON}

// Best returns the fastest instruction set that this host can run, or why there is none.
func Best() (Set, error) {
	err := fmt.Errorf("there is no JIT for %s", runtime.GOARCH)
	for _, s := range Sets {
		if _, ok := hostSets[s]; ok {
			if err = s.Check(); err == nil {
				return s, nil
			}
		}
	}
	return "", err
}

// Check returns why this host cannot run s, or nil if it can.
func (s Set) Check() error {
	h, ok := hostSets[s]
	switch {
	case !ok:
		return fmt.Errorf("there is no %s on %s", s, runtime.GOARCH)
	case !h.present:
		return fmt.Errorf("the processor or the system lacks %s", h.needs)
	default:
		return mayExecute()
	}
}

// A hostSet is an instruction set of the host's architecture.
type hostSet struct {
	isa     emit.ISA
	scalar  emit.ISA // if not nil, for batches of one lane, to which wide vectors are only a burden
	present bool
	needs   string
}

var mayExecute = sync.OnceValue(func() error {
	probe, err := execmem.Map([]byte{0})
	if err != nil {
		return err
	}
	return probe.Close()
})

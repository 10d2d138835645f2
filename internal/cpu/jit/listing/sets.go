package listing

import (
	"strconv"

	"github.com/lockstep-go/lockstep/internal/cpu/jit"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/amd64"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/arm64"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/emit"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/lir"
)

// An instructionSet is an ISA, and the names of its registers.
type instructionSet struct {
	emit.ISA
	scalar, vector, mask func(n int32) string
}

var instructionSets = map[jit.Set]instructionSet{
	jit.AVX512: {amd64.AVX512{}, amd64Scalar, numbered("zmm"), numbered("k")},
	jit.AVX2:   {amd64.AVX2{}, amd64Scalar, numbered("ymm"), numbered("ymm")},
	jit.NEON:   {arm64.NEON{}, numbered("x"), numbered("v"), numbered("v")},
}

func numbered(prefix string) func(int32) string {
	return func(n int32) string { return prefix + strconv.Itoa(int(n)) }
}

func amd64Scalar(n int32) string {
	if n < 8 {
		return [...]string{"rax", "rcx", "rdx", "rbx", "rsp", "rbp", "rsi", "rdi"}[n]
	}
	return numbered("r")(n)
}

func (s instructionSet) register(t lir.Type, n int32) string {
	switch {
	case t.IsScalar():
		return s.scalar(n)
	case t.IsMask():
		return s.mask(n)
	default:
		return s.vector(n)
	}
}

package kmath

import (
	"github.com/lockstep-go/lockstep/internal/fmod"
	"github.com/lockstep-go/lockstep/internal/fpmode"
	"github.com/lockstep-go/lockstep/kernel"
)

// Mod returns the remainder of x/y, exactly. It has the sign of x and is less
// than y in magnitude.
//
//	Mod(±Inf, y) = NaN
//	Mod(x, ±0) = NaN
//	Mod(x, ±Inf) = x
func Mod[F kernel.Float](x, y F) F { return fpmode.Get(func() F { return mod(x, y) }) }

func mod[F kernel.Float](x, y F) F {
	if inDomain := kernel.Abs(x) < inf[F]() && kernel.Abs(y) > 0; !inDomain {
		return nan[F]()
	}
	return kernel.Copysign(fmod.Mod(kernel.Abs(x), kernel.Abs(y), kernel.FMA[F], kernel.Trunc[F]), x)
}

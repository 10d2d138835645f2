package parallel

import (
	"math"
	"reflect"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/kernelsrc/internal/job"
)

// groups returns the grid of n groups.
func groups(n int) lockstep.Shape { return lockstep.Grid(n * groupSize) }

// divide shares n elements among groups. A long share spreads the
// cost of a group's result, but every unit of the device should have work.
func divide(s *lockstep.Stream, n int) (shares, size int) {
	const groupsPerUnit = 8
	units := 1
	if dev := s.Device(); dev != nil {
		units = max(dev.Info().Units, 1)
	}
	size = batch * min(n/(batch*groupsPerUnit*units)+1, maxBatches)
	return job.Pieces(n, size), size
}

// orderOf returns the ascending order of T. For floats it is IEEE 754's totalOrder.
func orderOf[T Number]() order {
	o := order{sign: 1 << (reflect.TypeFor[T]().Bits() - 1), infinity: math.MaxUint64}
	switch reflect.TypeFor[T]().Kind() {
	case reflect.Float32:
		o.negative, o.infinity = o.sign-1, uint64(math.Float32bits(float32(math.Inf(1))))
	case reflect.Float64:
		o.negative, o.infinity = o.sign-1, math.Float64bits(math.Inf(1))
	}
	if zero := T(0); zero-1 < 0 {
		o.flip = o.sign
	}
	return o
}

// byWord picks the version of a function for the widest word that makes up a T.
// For a number that is a word of its own size.
func byWord[T, F any](for8, for16, for32, for64 F) F {
	return map[int]F{1: for8, 2: for16, 4: for32, 8: for64}[reflect.TypeFor[T]().Align()]
}

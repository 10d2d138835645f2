package parallel

import (
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/job"
)

// groups returns the grid of n groups.
func groups(n int) lockstep.Shape { return lockstep.Grid(n * groupSize) }

// units returns how many multiprocessors or cores the stream's device has.
func units(s *lockstep.Stream) int { return max(s.Device().Info().Units, 1) }

// byCores reports whether to prefer the kernels in which a core takes a share alone. The
// interpreters run the GPU's, so that those are checked on any machine.
func byCores(s *lockstep.Stream) bool {
	info := s.Device().Info()
	return info.Kind == backend.CPU && !slices.Contains(interpreters, info.ID)
}

// shufflesVectors is byCores for the CPU backend alone, whose JIT shuffles in registers. OpenCL has a barrier for each shuffle.
func shufflesVectors(s *lockstep.Stream) bool {
	return byCores(s) && strings.HasPrefix(s.Device().Info().ID, "cpu")
}

var interpreters = []string{"cpu:reference", "cpu:check"}

const (
	groupsPerUnit = 8       // that keep a multiprocessor busy
	sharesPerCore = 4       // so that a slow core holds nobody up
	leastForCore  = 1 << 12 // elements that are worth waking a core for
)

// divide shares n elements among groups. A long share spreads the
// cost of a group's result, but every unit of the device should have work.
func divide(s *lockstep.Stream, n int) (shares, size int) {
	size = batch * min(n/(batch*groupsPerUnit*units(s))+1, maxBatches)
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
	if o.negative != 0 {
		o.nans = o.negative - o.infinity
	}
	if zero := T(0); zero-1 < 0 {
		o.flip = o.sign
	}
	return o
}

// byWord picks the version of a function for the widest word that makes up a T.
// For a number that is a word of its own size.
func byWord[T, F any](for8, for16, for32, for64 F) F {
	return [...]F{1: for8, 2: for16, 4: for32, 8: for64}[reflect.TypeFor[T]().Align()]
}

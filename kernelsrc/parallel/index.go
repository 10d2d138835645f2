package parallel

import (
	"math"
	"reflect"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/job"
)

// none returns an empty buffer, for a parameter that a launch does not use.
func none[T any](j *job.Job) *lockstep.Buffer[T] { return job.Empty[T](j) }

// asIndexes returns b as kernels take it.
func asIndexes[I Index](j *job.Job, b *lockstep.Buffer[I]) indexesBuffers {
	if reflect.TypeFor[I]().Bits() == 32 {
		return indexesBuffers{job.As[uint32](j, b), none[int](j)}
	}
	return indexesBuffers{none[uint32](j), job.As[int](j, b)}
}

// greatestIndex returns the greatest int that an I holds.
func greatestIndex[I Index]() int {
	switch reflect.TypeFor[I]().Kind() {
	case reflect.Int32:
		return math.MaxInt32
	case reflect.Uint32:
		return math.MaxUint32
	default:
		return math.MaxInt
	}
}

// requireIndexes checks that an I can hold the positions of n elements.
func requireIndexes[I Index](j *job.Job, n int) bool {
	return j.Require(n <= greatestIndex[I](), "%v is too narrow for the indexes of %d elements", reflect.TypeFor[I](), n)
}

// requireOne checks a buffer for a single result.
func requireOne[T any](j *job.Job, name string, b *lockstep.Buffer[T]) bool {
	return j.Require(b.Len() == 1, "%s has %d elements, and must have one", name, b.Len())
}

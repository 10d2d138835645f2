package fft

import (
	"context"
	"fmt"
	"math"
	"strings"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/job"
)

// A target is what a plan's schedule depends on. None of it affects a result.
type target struct {
	numberBytes int
	// lanes is the float32s in a vector of the CPU's JIT. It is zero for other devices,
	// which run the GPU's kernel. The interpreters do too, so that any machine checks it.
	lanes                         int
	units, sharedBytes, groupSize int
	// worthBuilding is the numbers in a buffer from which any length gets a specialised form of the GPU's kernel.
	worthBuilding int
}

const never = math.MaxInt

func targetOf(info backend.DeviceInfo, numberBytes int) target {
	t := target{numberBytes: numberBytes, units: max(info.Units, 1), sharedBytes: info.MaxSharedBytes, groupSize: info.MaxGroupSize, worthBuilding: 1 << 16}
	if info.Kind == backend.CPU {
		t.worthBuilding = never
	}
	switch {
	case strings.HasSuffix(info.Name, " AVX512 JIT"):
		t.lanes = 16
	case strings.HasSuffix(info.Name, " JIT"):
		t.lanes = lanes
	}
	return t
}

func (t target) tooSmall() error {
	return fmt.Errorf("%w: groups of %d threads and %d bytes of shared memory are too small", lockstep.ErrUnsupported, t.groupSize, t.sharedBytes)
}

// chunk returns about how many numbers of a batch to take through all launches at once.
// On the CPU they then stay in the cache. Elsewhere it only bounds scratch and indexes.
func (t target) chunk() int {
	if t.lanes > 0 {
		return t.units << 20 / t.numberBytes
	}
	return 1 << 27
}

// A builder makes the tables of one plan.
type builder struct {
	*job.Job
	target
	ctx         context.Context
	bufferBytes int // the most in one of the device's buffers
	tables      []lockstep.AnyBuffer
}

// running reports whether to go on: nothing has failed, and the context has not ended.
func (b *builder) running() bool { return b.Note(b.ctx.Err()) }

// newTable returns n zeros, or nil if the plan has failed or the device could not hold them.
func newTable[F Float](b *builder, n int) []number[F] {
	if n*b.numberBytes > b.bufferBytes {
		b.Note(fmt.Errorf("%w: the plan needs a table of %d bytes", lockstep.ErrOutOfMemory, n*b.numberBytes))
	}
	if !b.running() {
		return nil
	}
	return make([]number[F], n)
}

// upload returns a table that lasts as long as the plan.
func upload[T any](b *builder, data []T) *lockstep.Buffer[T] {
	if !b.running() {
		return nil
	}
	table, err := lockstep.Upload(b.Stream, data)
	if b.Note(err) {
		table.SetLabel("fft")
		b.tables = append(b.tables, table)
	}
	return table
}

// uploadEach is upload for n numbers that f computes.
func uploadEach[F Float](b *builder, n int, f func(i int) number[F]) *numbers[F] {
	const between = 1 << 16 // numbers, from one look at the context to the next
	table := newTable[F](b, n)
	for i := 0; i < len(table) && (i%between != 0 || b.running()); i++ {
		table[i] = f(i)
	}
	return upload(b, table)
}

// A targetChooser is [targetOf], except in tests.
type targetChooser func(info backend.DeviceInfo, numberBytes int) target

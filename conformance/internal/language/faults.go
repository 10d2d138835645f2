package language

import (
	"errors"
	"fmt"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/conformance/internal/check"
	"github.com/lockstep-go/lockstep/kernel"
)

var faultCases = feature("faults",
	entry{"badIndexes", func(t trial) {
		for form := range indexForms {
			// The large ones are in range once cut to fewer bits, or multiplied by a size.
			tryForm(t, "badIndexes", badIndexes, form, []int{0, 4, 5, 6, -1, 1<<8 + 2, 1<<32 + 2, 1<<61 + 1, math.MinInt})
		}
	}},
	entry{"badArithmetic", func(t trial) {
		for form := range arithmeticForms {
			tryForm(t, "badArithmetic", badArithmetic, form, []int{0, -1, 4, 1 << 7, 1 << 16, 1 << 31, 1 << 32, math.MinInt})
		}
	}},
	entry{"affineIndex", func(t trial) {
		const n = 100
		try := func(up, down, step, wrap int) {
			t.mayFault("affineIndex", affineIndex, grid(threads), up, down, step, wrap, given(noisy[int32](n)), zeros[int32](threads))
		}
		for _, x := range []int{-1, 0, 2, 3, 5, 35, 36, n - threads, n - threads + 1, n - 1, n, 1 << 32, 1<<32 - 3, 1 << 62, math.MaxInt - 3, math.MinInt} {
			try(x, 50, 1, 0)
			try(0, x, 1, 0)
			try(0, 50, x, 0)
			try(0, 50, 1, x)
		}
	}},
	entry{"nothingStrays", func(t trial) {
		const margin = 200
		for _, shift := range []int{1, 30, -1, -30} {
			whole := check.Alloc[uint8](t.T, margin+threads+margin)
			middle, err := whole.Slice(margin, margin+threads)
			t.Must(err)
			t.Must(t.kernel("stray").Launch(t.Stream, lockstep.Grid(threads), shift, middle))
			t.expectFault("stray", native(stray, grid(threads), shift, zeros[uint8](threads)))
			got := remains(t, whole)
			check.Equal(t.T, "the margins", slices.Delete(got, margin, margin+threads), make([]uint8, 2*margin))
		}
	}},
	entry{"guarded", func(t trial) {
		t.twin("guarded", guarded, grid(threads), 0, 1<<40, zeros[int](0), given(small(threads)), zeros[int](threads))
	}},
	entry{"lowestThread", func(t trial) {
		const early, late = 1, 2
		for _, c := range []struct {
			grid  []int
			marks map[int]uint8
		}{
			{[]int{threads}, map[int]uint8{3: late, 4: early, 5: late}},
			{[]int{threads}, map[int]uint8{threads - 1: late}},
			{[]int{20011}, map[int]uint8{9000: late, 9001: early, 15000: early, 20010: early}},
			{[]int{70, 65}, map[int]uint8{69: late, 70: early, 141: early}},
			{[]int{9, 7, 5}, map[int]uint8{9*7*2 + 9*3 + 8: early, 9 * 7 * 3: early}},
		} {
			marks := tabulate(volume(c.grid), func(i int) uint8 { return c.marks[i] })
			t.mustFault("faultAt", faultAt, grid(c.grid...), given(marks))
		}
		t.mustFault("faultAt", faultAt, grid(20011), given(slices.Repeat([]uint8{early}, 20011)))
	}},
	entry{"groupLeavesTogether", func(t trial) {
		const width, height = 24, 16 // in whole groups
		for _, rounds := range []map[[2]int]int{
			{{3, 1}: 3, {5, 2}: 1},            // the lower thread leaves before its turn
			{{3, 1}: 2, {5, 6}: 1},            // even from another subgroup
			{{3, 1}: 3, {5, 2}: 1, {9, 1}: 6}, // another group goes on
			{{22, 14}: 2},                     // outside the grid
		} {
			marks := tabulate(width*height, func(i int) int { return rounds[[2]int{i % width, i / width}] })
			for _, shuffle := range []bool{false, true} {
				t.mustFault("faultInGroup", faultInGroup, grid(20, 13).fixed(8, 8), shuffle, 6, given(marks))
			}
		}
	}},
	entry{"faultEndsLoop", func(t trial) {
		data := make([]int, 100)
		data[20] = 1
		t.mustFault("endlessAfterFault", endlessAfterFault, grid(threads), given(data), zeros[int](threads))
	}},
	entry{"firstFaultWins", func(t trial) {
		marks := given([]uint8{0, 0, 0, 2})
		t.start(t.kernel("faultAt"), grid(4), zeros[uint8](4))
		t.start(t.kernel("faultAt"), grid(4), marks)
		t.start(t.kernel("stray"), grid(4), -1, zeros[uint8](4))
		t.start(t.kernel("faultAt"), grid(4), given([]uint8{1, 0, 0, 0}))
		t.Must(t.NewStream().Sync(t.Ctx))
		t.expectFault("faultAt", native(faultAt, grid(4), marks))
		t.Must(t.Stream.Sync(t.Ctx))
		t.twin("stray", stray, grid(4), 1, zeros[uint8](5))
	}},
)

// remains returns what a launch that faulted has left in b.
func remains[E any](t trial, b *lockstep.Buffer[E]) []E {
	host, err := lockstep.AllocHost[E](t.Device, b.Len())
	t.Must(err)
	defer host.Close()
	t.Must(lockstep.ReadAsync(t.Stream, host, b))
	err = t.Stream.Sync(t.Ctx)
	if _, ok := errors.AsType[*lockstep.FaultError](err); !ok {
		t.Fatalf("reading what a faulting launch wrote gives %v, want its fault", err)
	}
	return host.Data()
}

// tryForm runs one form of a kernel with each value in two of its threads.
// Some value must fault, and then the thread must store nothing more.
func tryForm(t trial, name string, fn func(kernel.Thread, int, []int, []int, []int32, []int32), form int, values []int) {
	faults := 0
	for _, x := range values {
		in := tabulate(threads, func(i int) int { return 1 + i%3 })
		in[21], in[threads-1] = x, x
		args := []any{form, given(in), given([]int{1, 2, 3, 4, 5}), zeros[int32](5 * threads)}
		done, want := check.Alloc[int32](t.T, threads), make([]int32, threads)
		err := native(fn, grid(threads), append(args, want)...)
		verify := t.start(t.kernel(name), grid(threads), append(args, done)...)
		what := fmt.Sprintf("done, for form %d with %d,", form, x)
		if err == nil {
			verify()
			check.Holds(t.T, what, done, want)
			continue
		}
		faults++
		thread := t.expectFault(name, err).Thread[0]
		check.Equal(t.T, what, remains(t, done)[thread:][:1], []int32{0})
	}
	if faults == 0 {
		t.Errorf("no value makes form %d fault", form)
	}
}

// mayFault is like twin, but if the native run faults the device must do the same.
func (t trial) mayFault(name string, fn any, s shape, args ...any) (faulted bool) {
	err := native(fn, s, args...)
	verify := t.start(t.kernel(name), s, args...)
	if err == nil {
		verify()
	} else {
		t.expectFault(name, err)
	}
	return err != nil
}

func (t trial) mustFault(name string, fn any, s shape, args ...any) {
	if !t.mayFault(name, fn, s, args...) {
		t.Errorf("%s does not fault", name)
	}
}

// expectFault waits for the stream, which must report the fault that a native
// run gave. It returns the device's.
func (t trial) expectFault(kernel string, nativeErr error) lockstep.FaultError {
	want, ok := errors.AsType[*lockstep.FaultError](nativeErr)
	if !ok {
		t.Fatalf("%s natively gives %w, want a fault", kernel, nativeErr)
	}
	err := t.Stream.Sync(t.Ctx)
	got, ok := errors.AsType[*lockstep.FaultError](err)
	if !ok {
		t.Must(err)
		t.Fatalf("%s has no fault, want %w", kernel, want)
	}
	const format = "%s at %s:%d in thread %v"
	check.EqualText(t.T, "the fault", fmt.Sprintf(format, got.Kernel, got.File, got.Line, got.Thread),
		fmt.Sprintf(format, kernel, path.Base(want.File), want.Line, want.Thread))
	if kindOfFault(got.Cause) != kindOfFault(want.Cause) {
		t.Errorf("the cause is %q, and Go says %q", got.Cause, want.Cause)
	}
	if got, want := details(got, 0), details(want, 1); got != want {
		t.Errorf("%s faults with %s, and Go with %s", kernel, got, want)
	}
	return *got
}

// details returns what a fault says beside its place, as far as a native run knows it
// too. It leaves out so many calls at the end of the chain.
func details(f *lockstep.FaultError, skipped int) string {
	var calls []string
	for c := f.Caller; c != nil; c = c.Caller {
		calls = append(calls, fmt.Sprintf("%s at %s:%d", c.Function, path.Base(c.File), c.Line))
	}
	calls = calls[:max(len(calls)-skipped, 0)]
	if kind := kindOfFault(f.Cause); kind != "negative shift" && kind != "overflow" && kind != "nil pointer" {
		message := strings.Replace(f.Message, " for "+f.Name, "", 1)
		return fmt.Sprintf("%q, index %d, limit %d, value %T(%[4]v) and calls %q", message, f.Index, f.Limit, f.Value, calls)
	}
	return fmt.Sprintf("calls %q", calls)
}

// kindOfFault returns the words of a cause that Go's message has too. Those of
// a kernel's own panic are all of it.
func kindOfFault(cause string) string {
	for _, kind := range []string{
		"index out of range", "slice bounds out of range", "array", "divide by zero", "negative shift", "overflow", "nil pointer",
	} {
		if strings.Contains(cause, kind) {
			return kind
		}
	}
	return cause
}

package main

import (
	"fmt"
	"math/bits"
	"reflect"
	"unsafe"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/bench/peers"
	"github.com/lockstep-go/lockstep/bench/plain"
)

// A workload is one row's work: its data, and the ways to do it that several
// tables share.
type workload struct {
	name, size string
	arrays     []arraySpec

	ours     func(*dataset) error
	baseline func(*dataset, *peers.Baselines) error
	plain    func(*dataset)

	// How far each may be from ours: a baseline with the same arithmetic, one with its
	// compiler's default, and plain Go.
	baselineTolerance, defaultTolerance, plainTolerance tolerance
}

// An arraySpec describes an array as 32-bit words, which is how it is made,
// moved and compared.
type arraySpec struct {
	words   int
	fill    filler // nil if it is only written
	written bool
	wide    bool // its elements are float64s
	typed   func(*lockstep.Buffer[uint32]) (lockstep.AnyBuffer, error)
}

// An array names one of a workload's arrays, of which each side has a copy.
type array[T any] struct{ index, length int }

func declare[T any](w *workload, n int, fill filler, written bool) array[T] {
	var element T
	typed := func(words *lockstep.Buffer[uint32]) (lockstep.AnyBuffer, error) {
		return lockstep.Reinterpret[T](words)
	}
	_, wide := any(element).(float64)
	w.arrays = append(w.arrays, arraySpec{n * int(unsafe.Sizeof(element)) / 4, fill, written, wide, typed})
	return array[T]{len(w.arrays) - 1, n}
}

func input[T any](w *workload, n int, fill filler) array[T]   { return declare[T](w, n, fill, false) }
func updated[T any](w *workload, n int, fill filler) array[T] { return declare[T](w, n, fill, true) }
func output[T any](w *workload, n int) array[T]               { return declare[T](w, n, nil, true) }

// on returns a side's copy of a.
func (a array[T]) on(d *dataset) *lockstep.Buffer[T] { return d.typed[a.index].(*lockstep.Buffer[T]) }

// in returns the copy of a side that works in Go's memory.
func (a array[T]) in(d *dataset) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(&d.slices[a.index][0])), a.length)
}

// address returns where a side's copy of a starts, in Go's memory or on a CUDA device.
func (a array[T]) address(d *dataset) uintptr {
	if d.slices != nil {
		return uintptr(unsafe.Pointer(&a.in(d)[0]))
	}
	return peers.Address(a.on(d))
}

// copy sets a side's copy of a to that of src, in order with the side's work.
func (a array[T]) copy(d *dataset, src array[T]) error {
	if d.slices != nil {
		plain.Copy(a.in(d), src.in(d))
		return nil
	}
	return lockstep.Copy(d.stream, a.on(d), src.on(d))
}

// An anyArray is an array of any type.
type anyArray interface {
	buffer(*dataset) any
	slice(*dataset) any
	address(*dataset) uintptr
}

func (a array[T]) buffer(d *dataset) any { return a.on(d) }
func (a array[T]) slice(d *dataset) any  { return a.in(d) }

// calls completes a workload that is one launch, whose three forms take the same
// arguments: a generated launcher, a function of package plain, and the named
// baseline. The launcher gets the shape's grid, and leaves the groups to Lockstep.
func (w *workload) calls(launcher, inGo any, baseline string, shape peers.Shape, args ...any) *workload {
	resolve := func(d *dataset, as func(anyArray, *dataset) any, resolved ...any) []any {
		for _, arg := range args {
			if a, ok := arg.(anyArray); ok {
				arg = as(a, d)
			}
			resolved = append(resolved, arg)
		}
		return resolved
	}
	call := func(f any, args []any) []reflect.Value {
		values := make([]reflect.Value, len(args))
		for i, arg := range args {
			values[i] = reflect.ValueOf(arg)
		}
		return reflect.ValueOf(f).Call(values)
	}
	w.ours = func(d *dataset) error {
		err, _ := call(launcher, resolve(d, anyArray.buffer, d.stream, lockstep.Grid(shape[0], shape[1])))[0].Interface().(error)
		return err
	}
	w.baseline = func(d *dataset, t *peers.Baselines) error {
		return t.Launch(d.stream, baseline, shape, resolve(d, anyArray.buffer)...)
	}
	w.plain = func(d *dataset) { call(inGo, resolve(d, anyArray.slice)) }
	return w
}

// power formats n as a power of two, if it is one.
func power(n int) string {
	if n&(n-1) != 0 {
		return fmt.Sprint(n)
	}
	return fmt.Sprint("2^", bits.TrailingZeros(uint(n)))
}

func by(w, h int) string { return fmt.Sprint(w, "×", h) }

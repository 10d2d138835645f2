package language

import (
	"bytes"
	"math"
	"reflect"
	"slices"

	"github.com/lockstep-go/lockstep/conformance/internal/check"
	"github.com/lockstep-go/lockstep/internal/mismatch"
)

// A buffer is a slice argument: what it holds before a launch, and should hold after.
type buffer[E any] struct {
	before, after []E
	exact         bool // after needs no settling
}

// given returns a buffer that a launch leaves alone, unless the native run changes it.
func given[E any](data []E) buffer[E] {
	b := buffer[E]{before: slices.Clone(data), after: make([]E, len(data))}
	parts := mismatch.Parts(reflect.TypeFor[E]())
	for i := range data {
		clearPadding(parts, check.Bytes(b.before[i:i+1]))
	}
	copy(b.after, b.before)
	return b
}

func zeros[E any](n int) buffer[E] { return given(make([]E, n)) }

// yields returns a buffer of zeros that a launch must turn into want.
func yields[E any](want ...E) buffer[E] { return buffer[E]{before: make([]E, len(want)), after: want} }

// becomes returns a buffer whose bytes a launch must turn into exactly those of after.
func becomes[E any](before, after []E) buffer[E] { return buffer[E]{before, after, true} }

// anyBuffer is a buffer of any element type, or a [compound].
type anyBuffer interface {
	expected() reflect.Value
	// upload returns the argument for a launch, and a function that checks it afterwards.
	upload(t *check.T) (arg any, verify func(what string))
}

func (b buffer[E]) expected() reflect.Value { return reflect.ValueOf(b.after) }

func (b buffer[E]) upload(t *check.T) (any, func(string)) {
	dev := check.Upload(t, b.before)
	return dev, func(what string) {
		if !b.exact {
			b.settle()
		}
		check.Holds(t, what, dev, b.after)
	}
}

// settle applies to the expected elements that have changed what the promise
// adds to Go's stores: NaNs are canonical, and padding is zero.
func (b buffer[E]) settle() {
	parts := mismatch.Parts(reflect.TypeFor[E]())
	for i := range b.after {
		before, after := check.Bytes(b.before[i:i+1]), check.Bytes(b.after[i:i+1])
		if bytes.Equal(before, after) {
			continue
		}
		clearPadding(parts, after)
		for _, p := range parts {
			switch part := p.In(after); {
			case p.Kind == reflect.Float32 && math.IsNaN(float64(math.Float32frombits(le.Uint32(part)))):
				le.PutUint32(part, nan32)
			case p.Kind == reflect.Float64 && math.IsNaN(math.Float64frombits(le.Uint64(part))):
				le.PutUint64(part, nan64)
			}
		}
	}
}

func clearPadding(parts []mismatch.Part, value []byte) {
	for _, p := range parts {
		if p.Kind == reflect.Invalid {
			clear(p.In(value))
		}
	}
}

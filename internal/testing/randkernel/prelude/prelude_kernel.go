package prelude

import (
	"math/bits"

	"github.com/lockstep-go/lockstep/kernel"
)

// Mix folds x into the hash h. A change to either changes the result.
func Mix(h, x uint64) uint64 { return bits.RotateLeft64(h, 11)*3 + x }

// Signed is the set of signed integer types.
type Signed interface {
	~int8 | ~int16 | ~int32 | ~int64 | ~int
}

// Unsigned is the set of unsigned integer types.
type Unsigned interface {
	~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uint
}

// Number is the set of ordered numeric types.
type Number interface {
	Signed | Unsigned | kernel.Float
}

// A Pair holds two values.
type Pair[A, B any] struct {
	First  A
	Second B
}

// Flip returns the values of p in the other order.
func (p Pair[A, B]) Flip() Pair[B, A] { return Pair[B, A]{p.Second, p.First} }

// Replace sets the first value of p, and returns the old one.
func (p *Pair[A, B]) Replace(a A) A {
	p.First, a = a, p.First
	return a
}

// A Pixel has a size that is no power of two.
type Pixel struct{ R, G, B uint8 }

// Padded has padding between its fields, and after them.
type Padded struct {
	A uint8
	B float64
	C int16
	D float32
	E bool
}

// Nested has every kind of aggregate in it, and a blank field.
type Nested struct {
	P [2]Pixel
	_ uint8
	Q Pair[float32, int16]
	H kernel.Float16
	Z complex64
}

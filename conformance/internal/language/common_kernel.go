package language

import "github.com/lockstep-go/lockstep/kernel"

// This file is part of every program.

type integer interface {
	int8 | int16 | int32 | int64 | int | uint8 | uint16 | uint32 | uint64 | uint | uintptr
}

type number interface{ integer | float32 | float64 }

// results is what a piece of code computes from one small integer.
type results [12]int

// An outcome holds results for each kind of operand that compilers tell apart.
type outcome struct {
	Varying  results // unrelated from one thread to the next
	Affine   results // one more in each thread
	Uniform  results // the same in all threads
	Constant results
}

// vary applies f to each kind of operand. The grid has the length of in.
func vary(t kernel.Thread, in []int, out []outcome, f func(x int) results) {
	o := &out[t.X()]
	o.Varying = f(in[t.X()])
	o.Affine = f(t.X())
	for i, x := range in {
		if r := f(x); i == t.X() {
			o.Uniform = r
		}
	}
	o.Constant = f(7)
}

// order packs the six comparisons of a and b into a number.
func order[T number](a, b T) int {
	return bit(a == b) | bit(a != b)<<1 | bit(a < b)<<2 | bit(a <= b)<<3 | bit(a > b)<<4 | bit(a >= b)<<5
}

func bit(b bool) int {
	if b {
		return 1
	}
	return 0
}

// mix folds x into the hash h, so that the order of steps shows.
func mix(h, x int) int { return h*1000003 + x + 1 }

// hash folds a slice into a number.
func hash[T integer](s []T) (h int) {
	for _, x := range s {
		h = mix(h, int(x))
	}
	return h
}

// bump adds one to *p and returns the new value.
func bump(p *int) int {
	*p++
	return *p
}

// place numbers the threads of a grid, x fastest.
func place(t kernel.Thread) int { return t.X() + t.SizeX()*(t.Y()+t.SizeY()*t.Z()) }

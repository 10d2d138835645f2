package clc_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/lockstep-go/lockstep"
)

func TestExactDivisionAndSquareRoot(t *testing.T) {
	type row struct{ X, Y, Quotient, Root float32 }
	var rows []row
	add := func(x, y uint32) { rows = append(rows, row{X: math.Float32frombits(x), Y: math.Float32frombits(y)}) }

	// Small numerators over powers of two give the ties among subnormals.
	edges := []uint32{0, 1, 2, 3, 5, 6, 0x7fffff, 0x800000, 0x800001, 0xffffff, 0x3f000000, 0x3f7fffff, 0x3f800000,
		0x3f800001, 0x40000000, 0x40400000, 0x40800000, 0x4b000000, 0x7f000000, 0x7f7fffff, 0x7f800000, 0x7f800001}
	for _, x := range edges {
		for _, y := range edges {
			for signs := range uint32(4) {
				add(x|signs<<31, y|signs>>1<<31)
			}
		}
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 1 << 17 {
		add(random.Uint32(), random.Uint32())
		add(random.Uint32()>>random.IntN(32), 0x3c000000+random.Uint32N(0x10000000))
		root := float32(random.IntN(1 << 24))
		add(math.Float32bits(root*root)+random.Uint32N(3)-1, math.Float32bits(root))
	}

	dev := openBare(t)
	got, err := run(t, dev, build(t, dev, `
type row struct{ X, Y, Quotient, Root float32 }

//lockstep:kernel
func exact(t kernel.Thread, rows []row) {
	r := &rows[t.X()]
	r.Quotient, r.Root = r.X/r.Y, kernel.Sqrt(r.X)
}`), "exact", lockstep.Grid(len(rows)), rows)
	must(t, err)
	same := func(a, b float32) bool {
		return math.Float32bits(a) == math.Float32bits(b) || math.IsNaN(float64(a)) && math.IsNaN(float64(b))
	}
	for _, r := range got {
		if want := r.X / r.Y; !same(r.Quotient, want) {
			t.Fatalf("%x / %x = %x, want %x", r.X, r.Y, r.Quotient, want)
		}
		if want := float32(math.Sqrt(float64(r.X))); !same(r.Root, want) {
			t.Fatalf("sqrt(%x) = %x, want %x", r.X, r.Root, want)
		}
	}
}

func TestFaultsUnderTheLock(t *testing.T) {
	dev := openBare(t)
	program := build(t, dev, `
//lockstep:kernel
func backwards(t kernel.Thread, x []int32, first int) {
	if i := t.X() + t.Y()*t.SizeX(); i >= first {
		x[0] = x[(i+1)<<40+i]
	}
}`)
	// Thread numbers on both sides of 4096 differ in both halves of the key.
	for _, first := range []int{0, 1, 4095, 4096, 70001} {
		_, err := run(t, dev, program, "backwards", lockstep.Grid(1000, 100), make([]int32, 4), first)
		fault, ok := errors.AsType[*lockstep.FaultError](err)
		if want := [3]int{first % 1000, first / 1000, 0}; !ok || fault.Thread != want || fault.Index != (first+1)<<40+first || fault.Limit != 4 {
			t.Errorf("got %v, want a fault of thread %v, with its values", err, want)
		}
	}
}

// Package maths holds the conformance cases of kmath and crmath. A device must
// give the bits that the same functions give when Go compiles them.
//
// Of this module, it imports only the root package, check, kernel, kmath and mathtest.
package maths

import (
	"fmt"
	"slices"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/conformance/internal/check"
	"github.com/lockstep-go/lockstep/internal/testing/mathtest"
	"github.com/lockstep-go/lockstep/kernel/kmath"
)

// samples is the number of random arguments in a case, beside the special and
// the hard ones.
const samples = 1 << 13

// Cases returns a case for each function and type.
func Cases() []check.Case {
	return slices.Concat(cases[float32]("kmath"), cases[float64]("kmath"), cases[float32]("crmath"), []check.Case{
		{Name: "maths/float32/kmath.Sincos", Run: sincos[float32]},
		{Name: "maths/float64/kmath.Sincos", Run: sincos[float64]},
	})
}

// cases returns those of one package and type. They share a kernel, since some
// drivers take long over each one that they build.
func cases[F mathtest.Float](pkg string) []check.Case {
	functions := slices.DeleteFunc(mathtest.Functions[F](), func(f mathtest.Function[F]) bool { return f.Package() != pkg })
	area := fmt.Sprintf("maths/%T/", F(0))
	var list []check.Case
	for which, f := range functions {
		list = append(list, check.Case{Name: area + f.Name, Run: func(t *check.T) {
			k := t.Kernel(t.Program(area+pkg, lockstep.GoSource("apply.go", mathtest.Source(functions...))), "apply")
			x, y := f.Sample(1, samples)
			out := check.Alloc[F](t, len(x))
			t.Must(k.Launch(t.Stream, lockstep.Grid(len(x)), out, check.Upload(t, x), check.Upload(t, y), which))
			check.Holds(t, f.Name, out, f.Apply(x, y))
		}})
	}
	return list
}

const sincosSource = `package sincos

import (
	"github.com/lockstep-go/lockstep/kernel"
	"github.com/lockstep-go/lockstep/kernel/kmath"
)

//lockstep:kernel
func sincos(t kernel.Thread, sin, cos, x []%T) {
	i := t.X()
	sin[i], cos[i] = kmath.Sincos(x[i])
}
`

func sincos[F mathtest.Float](t *check.T) {
	x, _ := mathtest.Function[F]{}.Sample(2, samples)
	wantSin, wantCos := make([]F, len(x)), make([]F, len(x))
	for i, a := range x {
		wantSin[i], wantCos[i] = kmath.Sin(a), kmath.Cos(a)
	}
	src := lockstep.GoSource("sincos.go", fmt.Sprintf(sincosSource, F(0)))
	k := t.Kernel(t.Program(fmt.Sprintf("maths/%T/sincos", F(0)), src), "sincos")
	sin, cos := check.Alloc[F](t, len(x)), check.Alloc[F](t, len(x))
	t.Must(k.Launch(t.Stream, lockstep.Grid(len(x)), sin, cos, check.Upload(t, x)))
	check.Holds(t, "the sine", sin, wantSin)
	check.Holds(t, "the cosine", cos, wantCos)
}

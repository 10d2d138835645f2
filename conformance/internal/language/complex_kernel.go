//nolint:unused // cases launch kernels by name
package language

import "github.com/lockstep-go/lockstep/kernel"

type complexOps[C complex64 | complex128] struct {
	Add, Sub, Mul, Quo, Neg C
	Equal, Unequal          bool
}

func operateComplex[C complex64 | complex128](a, b C) complexOps[C] {
	return complexOps[C]{a + b, a - b, a * b, a / b, -a, a == b, a != b}
}

type complexPair[C complex64 | complex128] struct {
	Varying, Uniform, ByI, ByReal complexOps[C]
}

//lockstep:kernel types=complex64 types=complex128
func complexPairs[C complex64 | complex128](t kernel.Thread, in []C, out []complexPair[C]) {
	a, b, o := in[t.X()], in[t.Y()], &out[place(t)]
	o.Varying = operateComplex(a, b)
	o.Uniform = operateComplex(b, in[len(in)-1])
	o.ByI = operateComplex(a, 1i)
	o.ByReal = operateComplex(a, 3)
}

type complexParts struct {
	Real, Imag       float64
	Swapped          complex128
	Narrowed, Edited complex64
	Widened          complex128
}

//lockstep:kernel
func complexConversions(t kernel.Thread, in []complex128, out []complexParts) {
	z := in[t.X()]
	narrow := complex64(z)
	edited := complex(imag(narrow), 2)
	edited += 0.1 - 3i
	edited++
	out[t.X()] = complexParts{real(z), imag(z), complex(imag(z), real(z)), narrow, edited, complex128(narrow)}
}

package language

import "github.com/lockstep-go/lockstep/kernel"

// negateSmall widens negated small integers. Each result has an input of its
// own, so that a driver's compiler is free to negate in the narrow type.
//
//lockstep:kernel
func negateSmall[T int8 | int16](t kernel.Thread, in [][10]T, scratch []T, out [][10]int64) {
	x, s := &in[t.X()], &scratch[t.X()]
	abs := x[6]
	if abs < 0 {
		abs = -abs
	}
	*s = -x[9]
	out[t.X()] = [...]int64{
		int64(-x[0] % 3), int64(-x[1]), int64(x[2] * -1), int64(x[3] / -1), int64(^x[4] + 1),
		int64(max(x[5], -x[5])), int64(abs), int64(float32(-x[7])), int64(-x[8] >> 3), int64(*s),
	}
}

// updateInColumns changes an element in place after a subgroup operation.
//
//lockstep:kernel
func updateInColumns(t kernel.Thread, in []int32, out []int32) {
	v := kernel.Shuffle(t, in[1%len(in)], 3)
	out[place(t)*2:][:2:2][1] ^= v
}

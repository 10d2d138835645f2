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

// negatedExtremes has negated arguments inside nested minima and maxima.
//
//lockstep:kernel
func negatedExtremes(t kernel.Thread, in [][2]int32, out [][7]int32, n [7]int32, wide int) {
	a, b := in[t.X()][0], in[t.X()][1]
	branchy := -n[5]
	if a > branchy {
		branchy = a
	}
	if b > branchy {
		branchy = b
	}
	out[t.X()] = [...]int32{
		max(-n[0], a, b), min(a, -n[1], b), max(a, max(b, n[2]*-1)), min(n[3]/-1, a, b), max(a-n[4]-a, a, b),
		branchy, min(int32(-wide), b, a),
	}
}

// recurrences has loops in which one variable takes the old value of another that
// depends on it. All threads start alike, and leave at different times.
//
//lockstep:kernel
func recurrences(t kernel.Thread, in []int, out [][5]int, n int) {
	steps, o := in[t.X()], &out[t.X()]
	a, b := 0, 1
	for range steps {
		a, b = b, a+b
	}
	o[0] = a
	a, b = 0, 1
	for range steps {
		b += a
		a = b - a
	}
	o[1] = a
	a, b = n, 7
	for range t.X() {
		a, b = b, a%(b|1)
	}
	o[2] = a
	f, g := float32(0), float32(1)
	for range steps {
		f, g = g*1, f+g
	}
	o[3] = int(f)
	f, g = 2, 1
	for range steps {
		f, g = g, f*3
	}
	o[4] = int(f)
}

// smallOverWide divides a number known to fit 32 bits by one that need not.
//
//lockstep:kernel
func smallOverWide(t kernel.Thread, in []uint32, out [][2]int) {
	small, wide := int(in[t.X()]), t.X()<<32+3
	out[t.X()] = [...]int{small / wide, small % wide}
}

// eitherBuffer reads through a pointer to a buffer that it writes, or to one that it does not.
//
//lockstep:kernel
func eitherBuffer(t kernel.Thread, table, data []uint16, out [][2]uint16) {
	i := t.X()
	data[i] += table[i+1]
	p := &table[i]
	if table[i+2]&1 == 0 {
		p = &data[i]
	}
	before := *p
	data[i] ^= table[i+7]
	out[i] = [2]uint16{before, *p}
}

// atomicsAtLoopHeads has loops with barriers that each start with a 64-bit atomic, at which all of a group's threads meet.
//
//lockstep:kernel
func atomicsAtLoopHeads(t kernel.Thread, out [][3]int, limit int) {
	cells, mine := kernel.Shared[[3]int](t), t.LocalX()-t.GroupX()
	var seen [3]int
	repeat := func(k int, atomic func(cell *int)) {
		for i := 1 + t.GroupX(); i < limit; i *= 3 { // which no compiler unrolls
			atomic(&cells[k])
			t.Barrier()
			seen[k] = seen[k]*31 + cells[k]
			t.Barrier()
		}
	}
	repeat(0, func(cell *int) { kernel.AtomicMax(cell, mine) })
	repeat(1, func(cell *int) { kernel.AtomicMin(cell, -mine) })
	repeat(2, func(cell *int) { kernel.AtomicAdd(cell, mine) })
	out[t.X()] = seen
}

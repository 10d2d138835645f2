package language

import "github.com/lockstep-go/lockstep/kernel"

//lockstep:kernel
func rangeIntegers(t kernel.Thread, in []int, out []outcome) {
	vary(t, in, out, func(x int) (r results) {
		for range x - 5 {
			r[0]++
		}
		for i := range x {
			r[1] = mix(r[1], i)
			i += 3 // does not change the loop
			r[2] += i
		}
		n := x
		for i := range n {
			n-- // nor does this
			r[3] += i * n
		}
		for i := range uint8(x + 219) {
			r[4] += int(i * 2)
		}
		for i := range int8(x * 9) {
			r[5] = int(i)
		}
		last := -1
		for last = range x % 4 {
			r[6]++
		}
		r[7] = last
		for r[8] = range bump(&r[9]) + x%3 {
			r[10] += r[8]
		}
		return r
	})
}

//lockstep:kernel
func rangeArrays(t kernel.Thread, in []int, out []outcome) {
	vary(t, in, out, func(x int) (r results) {
		a := [4]int{x, 2, 3, 4}
		for i, v := range a { // over a copy
			a[(i+1)%4] += v
			r[0] = mix(r[0], v)
		}
		for i, v := range &a { // over the array itself
			a[(i+1)%4] += v
			r[1] = mix(r[1], v)
		}
		for i, v := range a[x%3:] {
			a[3] += i
			v++
			r[2] = mix(r[2], v)
		}
		r[3] = hash(a[:])
		for _, row := range [2][3]int{{1, x, 3}, {x * x, 5, 6}} {
			row[x%3] = 0
			r[4] = mix(r[4], hash(row[:]))
		}
		var none *[3]int
		for i := range none { // needs only the length
			r[5] += i
		}
		return r
	})
}

//lockstep:kernel
func rangeSlices(t kernel.Thread, in []int, out []outcome) {
	vary(t, in, out, func(x int) (r results) {
		s := in[x%len(in):]
		for i, v := range s {
			s = s[:0] // does not change the loop
			r[0] = mix(r[0], i*v)
		}
		i, v := -1, -1
		for i, v = range in[:x%5] {
			r[1]++
		}
		r[2], r[3], r[4] = i, v, len(s)
		var a [5]int
		for i, a[i&3] = range in[:x%4] { // a's index is the i of the step before
			r[5]++
		}
		r[6] = hash(a[:])
		return r
	})
}

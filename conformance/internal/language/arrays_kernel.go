package language

import "github.com/lockstep-go/lockstep/kernel"

func reversed(a [5]int16) (b [5]int16) {
	for i, v := range a {
		b[len(a)-1-i] = v
	}
	return b
}

//lockstep:kernel
func arrayValues(t kernel.Thread, in []int, out []outcome) {
	vary(t, in, out, func(x int) (r results) {
		a := [5]int16{1, 3: int16(x), -4}
		b := a
		b[x%5]--
		a = reversed(a)
		r[0], r[1], r[2] = hash(a[:]), hash(b[:]), int(reversed(b)[x%5])
		r[3] = bit(reversed(a) == b) + 2*bit([2]int{x % 2, 1} != [2]int{1, 1})
		var grid [3][4]uint8
		for i := range x {
			grid[i%3][i%4] += uint8(i * 20)
		}
		grid[x%3], grid[0] = grid[0], grid[x%3]
		r[4], r[5], r[6] = hash(grid[0][:]), hash(grid[x%3][:]), len(grid)*cap(grid[0])
		seen := [...]bool{7: false}
		seen[uint8(x)%8], seen[int64(x)/8%8] = true, true
		r[7] = bit(seen[0]) + 2*bit(seen[7])
		var empty [0]int
		r[8] = hash(empty[:]) + [...]int{5, 6, 7}[x%3]
		return r
	})
}

// largeArrays has arrays too large for registers, indexed differently by each thread.
//
//lockstep:kernel
func largeArrays(t kernel.Thread, in []int, out [][3]int) {
	x := in[t.X()]
	var composite [1000]bool
	for p := 2; p <= x; p++ {
		for m := p * p; m < len(composite); m += p {
			composite[m] = true
		}
	}
	var sorted [200]int32
	n := 0
	for v := 2; v < len(composite) && n < 20+x; v++ {
		if composite[v] {
			continue
		}
		key, i := int32(v*(x+3)%101), n
		for ; i > 0 && sorted[i-1] > key; i-- {
			sorted[i] = sorted[i-1]
		}
		sorted[i] = key
		n++
	}
	before := sorted
	sorted[x]++
	out[t.X()] = [3]int{hash(before[:]), hash(sorted[:n]), bit(before == sorted)}
}

package language

import "github.com/lockstep-go/lockstep/kernel"

//lockstep:kernel
func reslicing(t kernel.Thread, in []int, out []outcome) {
	vary(t, in, out, func(x int) (r results) {
		s := in[x%7 : 10+x%3]
		r[0], r[1], r[2] = hash(s), len(s), cap(s)
		r[3] = hash(s[2 : len(s)+3]) // past the length, within the capacity
		limited := s[1:2:4]
		r[4], r[5] = hash(limited[:cap(limited)]), len(in[len(in):])
		var none []int
		r[6] = len(none) + hash(none[:0]) + bit(none == nil) + 2*bit(s[:0] == nil)
		for len(s) > 1 {
			s = s[len(s)/2:]
			r[7] = mix(r[7], s[0])
		}
		local := []int{1, 2, x, 4, 5}
		view := local[uint8(x%3):]
		view[1] = -1
		r[8] = hash(local)
		pair, alias := [2]int(view), (*[2]int)(view)
		alias[0] = 9
		r[9], r[10] = hash(pair[:]), hash(local)
		if x%2 == 0 {
			view = in
		}
		r[11] = hash(view[:3])
		return r
	})
}

//lockstep:kernel
func copyAndClear(t kernel.Thread, in []int, out []outcome) {
	vary(t, in, out, func(x int) (r results) {
		var a [9]int
		r[0] = copy(a[x%4:], in[x%30:])
		r[1] = hash(a[:])
		r[2] = copy(a[x%5:], a[x%3:]) // overlaps in either direction
		r[3] = hash(a[:])
		clear(a[x%4 : 4+x%2])
		r[4], r[5] = hash(a[:]), copy(a[:0], in)
		bytes := [7]uint8{1, 2, 3, 4, 5, 6, uint8(x)}
		copy(bytes[1:], bytes[:])
		copy(bytes[:x%7], bytes[2:])
		r[6] = hash(bytes[:])
		return r
	})
}

type reading struct {
	Sensor uint8
	Value  float32
}

//lockstep:kernel
func copyBuffers(t kernel.Thread, in []int, rows []uint16, src, dst []reading) {
	i, x := t.X(), in[t.X()]
	row := rows[i*11:][:11]
	copy(row[x%4:], row[x%3:])
	clear(row[9+x%3:])
	copy(dst[i*3:i*3+x%4], src[x%5:])
}

// accessPatterns reads and writes elements in each arrangement that a
// vectorising compiler has a special way for.
//
//lockstep:kernel types=uint8 types=int16 types=float32 types=int
func accessPatterns[T number](t kernel.Thread, k int, in []T, loaded [][10]T, plain, masked, strided, scattered []T) {
	i, n := t.X(), t.SizeX()
	loaded[i] = [...]T{
		in[i], in[i+k], in[len(in)-1-i], in[2*i+1], in[3*i], in[4*i+3], in[i*k], in[i/2], in[i*i%n], in[uint8(i+250)],
	}
	plain[i+1] = in[k]
	if i%3 != 0 && i < len(masked) {
		masked[i] = in[len(in)-len(masked)+i]
	}
	strided[4*i], strided[4*i+1], strided[4*i+3] = in[4*i+2], in[4*i+1], in[4*i]
	scattered[i*k%n] = in[i]
}

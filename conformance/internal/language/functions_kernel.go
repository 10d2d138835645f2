package language

import "github.com/lockstep-go/lockstep/kernel"

func incremented(x int) int {
	x++
	return x
}

func scribble(a [3]int, s struct{ n int }, _ int, i int) int {
	a[i], s.n = -1, s.n+1
	return hash(a[:]) + s.n
}

func divMod(a, b int) (q, r int) {
	if b == 0 {
		return
	}
	q, r = a/b, a%b
	if r == 0 {
		return r, q
	}
	return
}

func mixedResults(x int) (int8, bool, float32, [2]int) {
	for i := range 4 {
		if x%5 == i {
			return int8(x * 30), true, float32(i) / 2, [2]int{i, x}
		}
	}
	return -1, false, 0, [2]int{}
}

//lockstep:kernel
func calls(t kernel.Thread, in []int, out []outcome) {
	vary(t, in, out, func(x int) (r results) {
		r[0] = incremented(x)
		r[1] = x
		a, s := [3]int{x, 2, 3}, struct{ n int }{x}
		r[2] = scribble(a, s, bump(&r[3]), x%3)
		r[4] = hash(a[:]) + s.n
		r[5], r[6] = divMod(x, x%4)
		r[7] = mix(divMod(incremented(incremented(x)), 3))
		small, ok, f, pair := mixedResults(x)
		r[8], r[9], r[10], r[11] = int(small), bit(ok), int(f*2), hash(pair[:])
		return r
	})
}

func weigh(scale int, xs ...int) int {
	if len(xs) > 1 {
		xs[1] *= scale
	}
	return hash(xs) + len(xs)
}

//lockstep:kernel
func variadics(t kernel.Thread, in []int, out []outcome) {
	vary(t, in, out, func(x int) results {
		a := [3]int{x, 2, 3}
		spread := weigh(5, a[:x%4]...)
		return results{weigh(x), weigh(2, x), weigh(x, 1, 2, x), spread, a[1], weigh(divMod(x, 3))}
	})
}

// assignParameters changes its own parameters, which no other thread may see.
//
//lockstep:kernel
func assignParameters(t kernel.Thread, n int, pair [2]int32, out []int) {
	n += t.X()
	pair[t.X()%2] += int32(n)
	out = out[t.X():]
	out[0] = mix(n, hash(pair[:]))
}

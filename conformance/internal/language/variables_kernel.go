//nolint:unused,ineffassign,revive // cases launch kernels by name, and test the odd forms
package language

import "github.com/lockstep-go/lockstep/kernel"

//lockstep:kernel
func scopes(t kernel.Thread, in []int, out []outcome) {
	vary(t, in, out, func(x int) (r results) {
		{
			x := x + 1
			{
				x := x * 2
				r[0] = x
			}
			r[1] = x
		}
		if x := x % 3; x > 0 {
			x := int8(x * 100)
			r[2] = int(x)
		}
		for x := x; x < 9; x++ {
			x := x * x
			r[3] += x
		}
		a, b := x, 1
		a, c := b, a // assigns a and declares c
		r[4], r[5], r[6] = x, a, c
		for i := range 3 {
			var fresh int
			var cells [3]int
			fresh += x
			cells[(x+i)%3] += i + 1
			r[7] = mix(r[7], fresh+hash(cells[:]))
		}
		const (
			first = 1 << iota
			_
			third
		)
		type local struct{ n int8 }
		r[8] = first + third + int(local{int8(x * 20)}.n)
		return r
	})
}

//lockstep:kernel
func swaps(t kernel.Thread, in []int, out []outcome) {
	vary(t, in, out, func(x int) (r results) {
		a, b := 1, 2
		p, q, s := 1, 2, 3
		f, g := float32(0), float32(1)
		left, right := in[:3], in[4:9]
		u, v := [2]int{1, 2}, [2]int{3, 4}
		yes, no := true, false
		for range x {
			a, b = b, a
			p, q, s = q, s, p
			f, g = g, f+g
			left, right = right, left
			u, v = v, [2]int{u[1], u[0]}
			yes, no = no, yes
		}
		return results{a, b, p, q, s, int(f), hash(left), len(right), u[0], v[0], bit(yes), bit(no)}
	})
}

//lockstep:kernel
func tuples(t kernel.Thread, in []int, out []outcome) {
	vary(t, in, out, func(x int) (r results) {
		a, i := [4]int{3, 2, 0, 1}, x%4
		i, a[i] = a[i], x // the index is the old i
		a[0], a[0] = 1, 2 // the last one stays
		a[i], a[x%3] = a[x%3], a[i]
		r[0], r[1] = i, hash(a[:])
		p := &r[2]
		p, *p = &r[3], 5
		*p, _ = 6, bump(&r[4])
		pair := struct{ a, b int }{x, 9}
		pair.a, pair.b = pair.b, pair.a
		pair = struct{ a, b int }{pair.b, pair.a * 2}
		r[5], r[6] = pair.a, pair.b
		a = [4]int{a[3], a[2], a[1], a[0]}
		r[7] = hash(a[:])
		a[bump(&r[8])] += x // the index is evaluated once
		a[bump(&r[8])]++
		r[9] = hash(a[:])
		return r
	})
}

// leftToRight reads variables beside calls that change them.
//
//lockstep:kernel
func leftToRight(t kernel.Thread, in []int, out []outcome) {
	vary(t, in, out, func(x int) (r results) {
		both := func(v int) (int, int) { return v, bump(&v) }
		v := x
		r[0] = v*100 + bump(&v)*10 + v
		v = x
		r[1] = mix(v, bump(&v))
		v = x
		r[2], r[3], r[4] = v, bump(&v), v
		v = x
		list := [3]int{v, bump(&v), v}
		r[5] = hash(list[:])
		v = x
		v += bump(&v)
		r[6] = v
		r[7], r[8] = both(x)
		var cells [2]int
		v = 0
		cells[v] = bump(&v)
		r[9] = cells[0]
		r[10] = cells[0] - bump(&cells[0])
		r[11] = bit(v < bump(&v))
		return r
	})
}

type global struct{ long, float, 长 int }

func barrier(unsigned int) int { return unsigned + 1 }

// names uses words that mean something in C, OpenCL or PTX, or look generated.
//
//lockstep:kernel
func names(t kernel.Thread, _ int8, local []int, _ []float32, double int, _ float64, __kernel []int, größe int16) {
	half, constant, get_global_id, NULL, v0, v1, tid, args := local[t.X()], 2, 3, 4, 5, 6, 7, 8
	char := global{long: half, float: constant, 长: int(größe)}
	π, fault, uint4, M_PI, true := barrier(half), 9, 10, 11, false
	all := [...]int{
		char.long, char.float, char.长, get_global_id, NULL, v0, v1, tid, args, π, fault, uint4, M_PI, bit(true), double,
	}
	__kernel[t.X()] = hash(all[:])
}

// The names of these kernels are taken in some target language.

//lockstep:kernel
func dot(t kernel.Thread, out []int) { out[t.X()] = 1 }

//lockstep:kernel
func void(t kernel.Thread, out []int) { out[t.X()] = 2 }

//lockstep:kernel
func ядро(t kernel.Thread, out []int) { out[t.X()] = 3 }

package language

import "github.com/lockstep-go/lockstep/kernel"

func exchange(a, b *int) { *a, *b = *b, *a }

func addTwice(sum, x *int) {
	*sum += *x
	*sum += *x
}

func smaller(a, b *int) *int {
	if *a < *b {
		return a
	}
	return b
}

//lockstep:kernel
func localPointers(t kernel.Thread, in []int, out []outcome) {
	vary(t, in, out, func(x int) (r results) {
		a, b := x, 12
		exchange(&a, &b)
		addTwice(&a, &a)
		addTwice(&b, &a)
		*smaller(&a, &x) -= 50
		r[0], r[1], r[2] = a, b, x
		p, q := &a, &b
		for range b % 5 {
			*p++
			p, q = q, p
		}
		pp := &p
		**pp *= 2
		r[3], r[4] = a, b
		var found *int
		cells := [4]int{3, 5, 7, 11}
		for i := range cells {
			if b%cells[i] == 0 {
				found = &cells[i]
			}
		}
		if found != nil {
			*found = 0
		}
		r[5], r[6] = hash(cells[:]), bit(found == nil)
		node := &struct{ n, m int }{n: b}
		field, fresh := &node.m, new(int)
		*field, *fresh = node.n+1, *fresh+2
		whole := &cells
		whole[b&3] = *fresh
		r[7], r[8] = node.m, hash(whole[1:])
		return r
	})
}

// mixedPointers chooses at run time between places in different kinds of memory.
//
//lockstep:kernel
func mixedPointers(t kernel.Thread, in, a, b []int, out [][3]int) {
	i := t.X()
	tile := kernel.Shared[[8]int](t)
	private := [2]int{100, 200}
	p := &private[i%2]
	switch in[i] % 4 {
	case 0:
		p = &a[i]
	case 1:
		p = &b[len(b)-1-i]
	case 2:
		p = &tile[t.LocalX()]
	}
	*p += in[i]
	t.Barrier()
	out[i] = [3]int{*p, hash(tile[:]), hash(private[:])}
}

package k

import "github.com/lockstep-go/lockstep/kernel"

type S struct {
	ok bool
	_  int8
	v  [70]float64
}

var (
	primes = []uint16{2, 3, 5: 7}
	ramp   = func() (r [8]int) { r[3]--; return }()
)

//lockstep:kernel
func k(t kernel.Thread, a, b []S, c S) {
	rows := [2][]S{a, b}
	p := new(c)
	if *p != rows[t.Y()][0] && a != nil {
		p = &a[primes[t.X()]]
	}
	for i, v := range &p.v {
		p.v[ramp[i]] = -v
	}
	copy(a, []S{*p, {ok: true}})
	clear((*[2]S)(b)[1].v[:3])
}

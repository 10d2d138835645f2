package k

import "github.com/lockstep-go/lockstep/kernel"

type P[T any] struct{ A, B T }

func (p P[T]) Map(f func(T) T) P[T] { return P[T]{f(p.A), f(p.B)} }
func (p *P[T]) Swap()               { p.A, p.B = p.B, p.A }

type E struct{ *P[int8] }

func size[S ~[]T, T any](s S, more ...T) int {
	type local struct{ v T }
	switch x := any(s[0]).(type) {
	case float32:
		return int(x)
	}
	_, ok := any(local{}).(int)
	if ok {
		return len(more)
	}
	return cap(s)
}

//lockstep:kernel types=float32 types=uint8
func k[T ~float32 | ~uint8](t kernel.Thread, x []P[T], y []T) {
	x[0] = P[T].Map(x[t.X()], func(v T) T { return v*2 + T(size(y, v, 1)) })
	e := E{&P[int8]{B: 1}}
	swap := e.Swap
	swap()
	y[0] = max(T(e.A), y[1], 3)
}

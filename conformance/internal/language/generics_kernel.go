package language

import "github.com/lockstep-go/lockstep/kernel"

type level uint8

func (l level) brighter() level { return l + 100 }

type metres float32

type stack[T any] struct {
	items [4]T
	n     int
}

func (s *stack[T]) push(x T) {
	s.items[s.n] = x
	s.n++
}

func (s *stack[T]) pop() T {
	s.n--
	return s.items[s.n]
}

type couple[A, B any] struct {
	First  A
	Second B
}

func flip[A, B any](c couple[A, B]) couple[B, A] { return couple[B, A]{c.Second, c.First} }

type same[T any] = couple[T, T]

func halfOfSum[T ~uint8 | ~int32 | ~float32](a, b T) T { return (a + b) / 2 }

type shape2 interface{ area() int }

type square struct{ side int }

type oblong [2]int

func (s square) area() int { return s.side * s.side }

func (o oblong) area() int { return o[0] * o[1] }

func doubleArea[S shape2](s S) int { return 2 * s.area() }

func indexOf[S ~[]E, E comparable](s S, e E) int {
	for i := range s {
		if s[i] == e {
			return i
		}
	}
	return -1
}

func describe[T any](x T) int {
	switch v := any(x).(type) {
	case uint8:
		return int(v)
	case level:
		return -int(v)
	case square:
		return v.side + 1000
	}
	if _, ok := any(x).(float32); ok {
		return 1
	}
	return 2
}

//lockstep:kernel
func genericFunctions(t kernel.Thread, in []int, out []outcome) {
	vary(t, in, out, func(x int) results {
		l := level(x * 7)
		return results{
			int(halfOfSum(l, l.brighter())), int(halfOfSum(int32(x), -100)), int(halfOfSum(metres(x), 2) * 2),
			doubleArea(square{x}), doubleArea(oblong{x, 3}), indexOf(in, x+1),
			indexOf([]square{{1}, {7}, {x}}, square{7 + x%2}),
			describe(uint8(l)), describe(l), describe(square{x}), describe(float32(x)), describe(metres(x)),
		}
	})
}

//lockstep:kernel
func genericTypes(t kernel.Thread, in []int, out []outcome) {
	vary(t, in, out, func(x int) (r results) {
		var bytes stack[int8]
		var couples stack[couple[int, bool]]
		for i := range x%4 + 1 {
			bytes.push(int8(x * i * 9))
			couples.push(flip(couple[bool, int]{i%2 == 0, x + i}))
		}
		for bytes.n > 0 {
			c := couples.pop()
			r[0] = mix(mix(r[0], int(bytes.pop())), c.First+bit(c.Second))
		}
		r[1] = flip(same[int]{x, 3}).Second
		return r
	})
}

//lockstep:kernel types=level,float32 types=int16,square
func zip[A, B any](t kernel.Thread, a []A, b B, out []couple[B, A]) {
	out[t.X()] = flip(couple[A, B]{a[t.X()], b})
}

// scale declares no instantiation, so the host chooses.
//
//lockstep:kernel
func scale[T number](t kernel.Thread, by T, x []T) { x[t.X()] *= by }

package k

import "github.com/lockstep-go/lockstep/kernel"

func even(n int) bool { return n == 0 || odd(n-1) }
func odd(n int) bool  { return n != 0 && /*ERROR "even is recursive"*/even(n-1) }

//lockstep:kernel
func recurse(t kernel.Thread, x []bool) { x[0] = even(t.X()) }

type knot func(knot)

//lockstep:kernel
func recurseByValue(t kernel.Thread) {
	f := func(k knot) { /*ERROR "nested more than 200 deep"*/k(k) }
	f(f)
}

//lockstep:kernel
func reassign(t kernel.Thread) {
	f := t.X
	if t.Y() > 0 {
		/*ERROR "known at compile time"*/f = t.Z
	}
	f()
}

//lockstep:kernel
func callNil(t kernel.Thread) {
	var f func()
	/*ERROR "is nil"*/f()
}

//lockstep:kernel
func store(t kernel.Thread) { _ = /*ERROR "cannot be stored"*/[2]func() int{t.X, t.Y} }

func pick(t kernel.Thread) func() int {
	if t.X() > 0 {
		return t.Y
	}
	/*ERROR "only one return"*/return t.Z
}

//lockstep:kernel
func choose(t kernel.Thread) { pick(t)() }

func each(n int, f func(int)) {
	for i := range n {
		f(i)
	}
}

// This is no recursion.
//
//lockstep:kernel
func nest(t kernel.Thread, x []int) { each(2, func(i int) { each(2, func(j int) { x[i] += j }) }) }

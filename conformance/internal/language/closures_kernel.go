package language

import "github.com/lockstep-go/lockstep/kernel"

func twice(f func(int) int, x int) int { return f(f(x)) }

func triple3(x int) int { return 3 * x }

func fold[T, A any](s []T, acc A, f func(A, T) A) A {
	for _, x := range s {
		acc = f(acc, x)
	}
	return acc
}

func larger[T integer](a, b T) T { return max(a, b) }

type counter struct{ n int }

func (c counter) plus(x int) int { return c.n + x }

func (c *counter) add(x int) int {
	c.n += x
	return c.n
}

//lockstep:kernel
func functionArguments(t kernel.Thread, in []int, out []outcome) {
	vary(t, in, out, func(x int) (r results) {
		r[0] = twice(triple3, x)
		r[1] = twice(func(y int) int { return twice(triple3, y) - x }, 2)
		r[2] = fold(in[:x%9], 0, mix)
		r[3] = fold(in[x%9:], x, larger)
		c := counter{x}
		plus, add := c.plus, c.add // plus has a copy of c
		r[4] = twice(add, 1)
		r[5] = twice(plus, 1)
		r[6] = counter.plus(c, 5)
		r[7] = (*counter).add(&c, 5)
		return r
	})
}

func adder(start int) func(int) int {
	return func(x int) int {
		start += x
		return start
	}
}

//lockstep:kernel
func captures(t kernel.Thread, in []int, out []outcome) {
	vary(t, in, out, func(x int) (r results) {
		total := 0
		add := func(n int) {
			if n%2 == 0 {
				return
			}
			total += n * x
		}
		for i := range x % 8 {
			add(i)
			x++
		}
		r[0], r[1] = total, x
		func() {
			total := 1
			func() { total, r[2] = total+x, 4 }()
			r[3] = total
		}()
		a, b := adder(x), adder(0)
		r[4], r[5], r[6] = a(1), b(2), a(3)
		var cells [4]int
		put := func(i int) { cells[i%4] += i }
		put(x)
		put(total)
		r[7] = hash(cells[:])
		return r
	})
}

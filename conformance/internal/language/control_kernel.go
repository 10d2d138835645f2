//nolint:gocritic,intrange,staticcheck // the odd forms are what is tested
package language

import "github.com/lockstep-go/lockstep/kernel"

//lockstep:kernel
func branches(t kernel.Thread, in []int, out []outcome) {
	vary(t, in, out, func(x int) (r results) {
		if y := x * 3; y%2 == 0 {
			r[0] = y
		} else if z := y + 1; z%8 == 0 {
			r[1] = z
		} else {
			r[2] = y + z
			if x > 20 {
				return r
			}
		}
		n := 0
		r[3] = bit(x&1 == 0 && bump(&n) > 0 || x&2 == 0 && bump(&n) > 1)
		r[4] = bit(!(x > 9 || bump(&n) > 2) != (x&4 == 0))
		r[5] = n
		r[6] = bit(x%5 != 0 && 100/(x%5) > 30)
		r[7] = bit(x >= len(in) || in[x] > 10)
		return r
	})
}

//lockstep:kernel
func loops(t kernel.Thread, in []int, out []outcome) {
	vary(t, in, out, func(x int) (r results) {
		for i := 0; i < x; i++ {
			if i%3 == 1 {
				continue
			}
			r[0] = mix(r[0], i)
		}
		for n := x + 1; n != 1; r[1]++ {
			if n%2 == 0 {
				n /= 2
			} else {
				n = 3*n + 1
			}
		}
		n := x
		for n > 4 {
			n -= 5
		}
		r[2] = n
		for {
			if n*n > x {
				break
			}
			n++
		}
		r[3] = n
		for i := uint8(250); i != uint8(x&7); i++ {
			r[4]++
		}
		for i, j := 0, x; i < j; i, j = i+1, j-2 {
			for k := j; k > i; k >>= 1 {
				r[5] = mix(r[5], k-i)
			}
		}
		for i := int32(1<<31 - 3); i > 0; i += int32(x&1) + 1 {
			r[6]++
		}
		for i := 0; bump(&r[7]) < x; i++ {
			r[8] = i
		}
		return r
	})
}

// loopExits reads, after a loop, values that were the same in all threads inside
// it. They differ outside, because threads leave at different times.
//
//lockstep:kernel
func loopExits(t kernel.Thread, in []int, out []outcome) {
	vary(t, in, out, func(x int) (r results) {
		i, square, previous := 0, 0, -1
		for ; i < len(in); i++ {
			previous, square = square, i*i
			if in[i] == x {
				break
			}
		}
		r[0], r[1], r[2] = i, square, previous
		count, found := 0, false
		for j := range 10 {
			if j > x%11 {
				continue
			}
			count++
			found = j == 4
		}
		r[3], r[4] = count, bit(found)
		for a := range 6 {
			for b := range 6 {
				if a*b == x {
					r[5], r[6] = a, b
					return r
				}
			}
		}
		r[7] = 1
		return r
	})
}

//lockstep:kernel
func switches(t kernel.Thread, in []int, out []outcome) {
	vary(t, in, out, func(x int) (r results) {
		switch x % 7 {
		case 0, 3:
			r[0] = 1
			fallthrough
		default:
			r[0] += 10
			fallthrough
		case 1:
			r[0] += 100
		case 2:
		case 4:
			if x > 10 {
				break
			}
			r[0] = 1000
		}
		switch y := x - 10; {
		case y < 0:
			r[1] = -y
		case y < 10, y > 30:
			r[1] = y * 2
		}
		tags, tests := 0, 0
		switch bump(&tags) + x%4 {
		case bump(&tests), bump(&tests):
			r[2] = 1
		case bump(&tests):
			r[2] = 2
		}
		r[3], r[4] = tags, tests
		for i := range x % 9 {
			switch i % 3 {
			case 0:
				continue
			case 1:
				if i > 3 {
					break
				}
				r[5]++
			}
			r[6] = mix(r[6], i)
		}
		switch [2]int{x % 2, x % 3} {
		case [2]int{0, 1}, [2]int{1, 1}:
			r[7] = 1
		}
		switch float32(x) / 2 {
		case 3.5, 4:
			r[8] = 1
		}
		return r
	})
}

//lockstep:kernel
func earlyReturn(t kernel.Thread, in, out []int) {
	x := in[t.X()]
	if x%5 == 0 {
		return
	}
	for i := range x {
		out[t.X()] += i
		switch {
		case i*i > x:
			return
		case x%7 == i+3:
			out[t.X()] *= -1
			return
		}
	}
	out[t.X()] = 1000
}

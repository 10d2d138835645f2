package language

import "github.com/lockstep-go/lockstep/kernel"

//lockstep:kernel
func labelledLoops(t kernel.Thread, in []int, out []outcome) {
	vary(t, in, out, func(x int) (r results) {
	outer:
		for i := 0; i < 5; i += 1 + x&1 {
		middle:
			for j := range 4 {
				for k := 0; ; k++ {
					r[0] = mix(r[0], i*100+j*10+k)
					switch (x + i*5 + j*3 + k*7) % 13 {
					case 0:
						break outer
					case 1, 7:
						continue outer
					case 2:
						break middle
					case 3, 8:
						continue middle
					}
					if k == 2 {
						break
					}
				}
				r[1] = mix(r[1], j)
			}
			r[2] = mix(r[2], i)
		}
		return r
	})
}

//lockstep:kernel
func labelledSwitches(t kernel.Thread, in []int, out []outcome) {
	firstFactor := func(x int) (f int) {
	search: // the same name as a label of the caller
		for f = 2; f < x; f++ {
			for m := f; m <= x; m += f {
				if m == x {
					break search
				}
			}
		}
		return f
	}
	vary(t, in, out, func(x int) (r results) {
	search:
		for i := range 4 {
		choice:
			switch {
			case (x+i)%3 != 0:
				for j := range 5 {
					if j == x%6 {
						break choice
					}
					if firstFactor(x+j) == 7 {
						continue search
					}
					r[0]++
				}
				r[1]++
			case x > 25:
				break search
			}
			r[2] = mix(r[2], i)
		}
		return r
	})
}

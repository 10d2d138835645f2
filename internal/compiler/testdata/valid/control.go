package k

import "github.com/lockstep-go/lockstep/kernel"

//lockstep:const
const N, On = 4, true

//lockstep:kernel unchecked name=K
func k(t kernel.Thread, x []int16, n uint8, z complex64) {
outer:
	for i, j := 0, n; i < N && On; i, j = i+1, j>>1 {
		for m, v := range x[i:j:j] {
			switch q := v % 3; q {
			case 0, 1:
				x[m] <<= v
				fallthrough
			default:
				continue outer
			case -1:
				break outer
			}
		}
		if z /= 1 + 2i; real(z) > 1.5 || z == 0 {
			panic("z")
		} else if i != 2 {
			println("i", i, imag(z), j&^1 >= 7)
		}
	}
}

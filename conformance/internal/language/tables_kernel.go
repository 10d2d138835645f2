package language

import "github.com/lockstep-go/lockstep/kernel"

type tableRow struct {
	Key    int8
	Weight float64
	Pair   [2]uint16
	Last   bool
}

var (
	primes  = [...]uint8{2, 3, 5, 7, 11, 13, 251}
	signed  = []int16{-300, 1, 32767, -32768, 5}
	sparse  = [4096]int32{1: -1, 37: 9, 4095: 1 << 30}
	matrix  = [2][3]float32{{0.5, -1, 0x1p-149}, {3, 4, 5}}
	entries = [3]tableRow{{-1, 0.25, [2]uint16{1, 65535}, false}, {Weight: -8}, {Key: 9, Last: true}}
	single  = tableRow{Key: 4, Pair: [2]uint16{6, 7}}
	answer  = int64(-1 << 62)
	blank   [3]int
	cubes   = makeCubes()
)

func makeCubes() (c [64]uint16) {
	for i := range c {
		c[i] = uint16(i*i*i + int(primes[i%len(primes)]))
	}
	return c
}

//lockstep:kernel
func tableReads(t kernel.Thread, in []int, out []outcome) {
	vary(t, in, out, func(x int) results {
		e := entries[x%3]
		return results{
			int(primes[x%len(primes)]), int(signed[x%len(signed)]), int(sparse[x] + sparse[4095-x]),
			int(matrix[x%2][x%3] * 2), bit(matrix[0][x%3] > 0), int(e.Key) + int(e.Weight*4), int(e.Pair[x%2]),
			bit(e.Last), int(single.Pair[x%2]) + int(single.Key), int(answer) + x, blank[x%3], int(primes[6]) + int(cubes[x]),
		}
	})
}

//lockstep:kernel
func tableViews(t kernel.Thread, in []int, out []outcome) {
	vary(t, in, out, func(x int) (r results) {
		r[0], r[1] = hash(primes[x%5:]), hash(signed[:x%6])
		own := primes
		own[x%7] = 0
		r[2] = hash(own[:])
		view := primes[:]
		if x%2 == 0 {
			view = own[1:]
		}
		r[3] = hash(view)
		for i, e := range entries {
			r[4] = mix(r[4], i*x+int(e.Key))
		}
		p := &entries[x%3]
		r[5], r[6] = int(p.Pair[1]), bit(*p == entries[1])
		r[7] = copy(own[x%4:], primes[2:]) + hash(own[:])
		return r
	})
}

package parallel

import "github.com/lockstep-go/lockstep/kernel"

// These kernels scan on a CPU. A core takes a share alone, a line at a time, which is faster than
// a tree across the lanes of its vectors. A share is 2^levels elements, and at least a line.

// A deepCascade is a [cascade] for any length, whose values may be the sums of many elements.
type deepCascade[T Number] [64]struct{ sum, before T }

// push takes in the sum of the 2^level elements that follow the first n, whose sum is before.
// It returns the sum of all. n is a multiple of 2^level.
func (s *deepCascade[T]) push(n int, level uint32, before, sum T) T {
	for digits := n >> (level % 64); digits&1 != 0; digits, level = digits>>1, level+1 {
		before, sum = s[level%64].before, s[level%64].sum+sum
	}
	s[level%64].before, s[level%64].sum = before, sum
	return before + sum
}

func loadLine[T Number](at func(k int) T) (l line[T]) {
	for k := range side {
		l[k+1] = at(k)
	}
	return l
}

// sumLines adds pairwise a power of two of whole lines.
func sumLines[T Number](x []T) T {
	var stack deepCascade[T]
	total := identity[T]()
	for i := 0; i <= len(x)-side; i += side {
		whole := (*[side]T)(x[i:])
		l := loadLine(func(k int) T { return whole[k] })
		total = stack.push(i, sideLevels, total, l.upsweep(sideLevels, add))
	}
	return total
}

// sumShares adds up whole shares.
//
//lockstep:kernel name=launchSumShares group=1 types=float32 types=int warm=cpu
func sumShares[T Number](t kernel.Thread, sums, x []T, levels uint32) {
	sums[t.GroupX()] = sumLines(share(t, x, 1<<levels))
}

// scanShares is scanTiles for shares. sums has those of all but the last.
//
//lockstep:kernel name=launchScanShares group=1 types=float32 types=int warm=cpu
func scanShares[T Number](t kernel.Thread, dst, x, sums []T, levels uint32, inclusive bool, first T) {
	var stack deepCascade[T]
	total := identity[T]()
	for n, sum := range sums[:t.GroupX()] {
		total = stack.push(n<<levels, levels, total, sum)
	}
	x = share(t, x, 1<<levels)
	dst = share(t, dst, 1<<levels)[:len(x)]
	if stack.scan(dst, x, t.GroupX()<<levels, total, inclusive); !inclusive && t.GroupX() == 0 {
		dst[0] = first
	}
}

// scanAlone has a core scan each segment of its share.
//
//lockstep:kernel name=launchScanAlone group=1 types=float32 warm=cpu
func scanAlone[T Number](t kernel.Thread, dst, x []T, s segments, inclusive bool) {
	var stack deepCascade[T]
	eachOfShare(t, s.len(), func(i int) {
		in := s.at(i)
		if stack.scan(part(dst, in), part(x, in), 0, identity[T](), inclusive); !inclusive && in.n > 0 {
			dst[in.start] = 0
		}
	})
}

// scan scans x into dst, after n elements that it has taken in, whose sum is total.
func (s *deepCascade[T]) scan(dst, x []T, n int, total T, inclusive bool) {
	// scanLine returns the sums from before the line at i to after it.
	scanLine := func(i int, at func(k int) T) line[T] {
		l := loadLine(at)
		sum := l.upsweep(sideLevels, add)
		l.downsweep(sideLevels, total, add)
		total = s.push(n+i, sideLevels, total, sum)
		l[side] = total
		return l
	}
	i := 0
	scanLines := func(shift int) {
		for ; i <= len(x)-side; i += side {
			from, to := (*[side]T)(x[i:]), (*[side]T)(dst[i:])
			l := scanLine(i, func(k int) T { return from[k] })
			for k := range side {
				to[k] = l[k+shift]
			}
		}
		if i == len(x) {
			return
		}
		l := scanLine(i, func(k int) T { return term(x, i+k) })
		for k := range side - 1 {
			if i+k < len(dst) {
				dst[i+k] = l[k+shift]
			}
		}
	}
	if inclusive {
		scanLines(1)
	} else {
		scanLines(0)
	}
}

package parallel

import "github.com/lockstep-go/lockstep/kernel"

//lockstep:kernel name=launchCountKept
func countKept(t kernel.Thread, counts []int, keep []bool) {
	if keep[t.X()] {
		counts[t.X()] = 1
	}
}

// move copies element i, of size words, to element to[i], unless keep says no.
// An empty keep keeps all.
//
//lockstep:kernel name=launchMove types=uint32 types=uint64
func move[W word](t kernel.Thread, dst, src []W, size int, to []int, keep []bool) {
	if i := t.X(); len(keep) == 0 || keep[i] {
		for k := range size {
			dst[to[i]*size+k] = src[i*size+k]
		}
	}
}

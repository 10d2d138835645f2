package language

import "github.com/lockstep-go/lockstep/kernel"

// These kernels have neighbouring accesses, within a thread or between threads,
// which a GPU would like to merge.

// A mixedRecord fills 16 bytes with fields of each size.
type mixedRecord struct {
	A int8
	B uint8
	C int16
	D float32
	E int64
}

var widePairs = [...][2]int32{{1, -2}, {3, -4}, {5, -6}, {7, -8}}

//lockstep:kernel
func mixRecords(t kernel.Thread, dst, src []mixedRecord) {
	r, pair := src[t.X()], widePairs[t.X()&3]
	dst[t.X()] = mixedRecord{r.A >> 1, r.B>>1 + uint8(pair[0]), r.C>>1 + int16(pair[1]), r.D, r.E >> 1}
}

// runningSums must see its own stores if dst overlaps src.
//
//lockstep:kernel
func runningSums(t kernel.Thread, dst, src []int32, pitch int) {
	var sum int32
	i := t.Y()*pitch + 8*t.X()
	for j := range 4 {
		sum += src[i+3-j]
		dst[i+j] = sum
	}
}

// crossAccesses has loads and stores that would pass each other if both were merged.
//
//lockstep:kernel
func crossAccesses(t kernel.Thread, x [][4]int32) {
	p := &x[t.X()]
	p[0] = 7
	u := p[2]
	p[1] = u
	v := p[0]
	p[2] = v + p[3]
	p[2] += 100
	p[3] = p[1] * 3
}

// rotateFours tests each of its elements against the end.
//
//lockstep:kernel group=32
func rotateFours(t kernel.Thread, dst, src []int32, n int) {
	var mine [4]int32
	for j := range mine {
		if i := 4*t.X() + j; i < n {
			mine[j] = src[i]
		}
	}
	t.Barrier()
	for j := range mine {
		i := 4*t.X() + j
		if i >= n {
			break
		}
		dst[i] = mine[(j+1)%4]
	}
}

//lockstep:kernel
func scaleEach(t kernel.Thread, dst, src []float32, n int32) {
	if i := int32(t.X()); i < n {
		dst[i] = src[i] * 3
	}
}

//lockstep:kernel
func smoothBytes(t kernel.Thread, dst []int8, src []int8, pitch int) {
	x, w, row := t.X(), t.SizeX(), t.Y()*pitch
	sum := int32(src[row+max(x-1, 0)]) + int32(src[row+x]) + int32(src[row+min(x+1, w-1)])
	if x == 0 || t.Y() == 1 {
		sum = -sum
	}
	dst[row+x] = int8(sum >> 2)
}

//lockstep:kernel
func stretchRows(t kernel.Thread, dst, src []int64) {
	x, w := t.X()/2, (t.SizeX()+1)/2
	near := src[t.Y()*w+x]
	if t.X()%2 == 1 && x+1 < w {
		near -= src[t.Y()*w+x+1]
	}
	dst[t.Y()*t.SizeX()+t.X()] = near
}

// sumStretches has loops of every length, which a GPU may run in batches.
//
//lockstep:kernel
func sumStretches(t kernel.Thread, dst, src []int32) {
	a, b := int32(1), int32(2)
	i := t.X() % 5
	for ; i < t.X(); i += 2 {
		a, b = b, 3*a+src[i]+src[b&7]
	}
	dst[t.X()] = a - b + int32(i)
}

//lockstep:kernel
func sumColumns(t kernel.Thread, dst, src []uint8, rows int) {
	var sum uint8
	for y := range rows {
		sum += sum + src[y*t.SizeX()+t.X()]
	}
	dst[t.X()] = sum
}

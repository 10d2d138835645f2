package language

import "github.com/lockstep-go/lockstep/kernel"

//lockstep:kernel unchecked
func uncheckedGather(t kernel.Thread, index []int, in []int16, out [][3]int) {
	j := index[t.X()]
	local := [4]int{1, 2, 3, 4}
	local[j%4] = int(in[j])
	out[t.X()] = [3]int{int(in[j]), hash(in[j/2 : j]), hash(local[:])}
}

// uncheckedDivide still faults: the directive is about indexes alone.
//
//lockstep:kernel unchecked
func uncheckedDivide(t kernel.Thread, in, out []int) { out[t.X()] = 100 / in[t.X()] }

// checkedGather shares a program with them, and keeps its checks.
//
//lockstep:kernel
func checkedGather(t kernel.Thread, index, out []int) { out[t.X()] = index[index[t.X()]] }

//lockstep:kernel unchecked
func uncheckedSums(t kernel.Thread, in []float32, out [][4]float64) {
	var sum, positive, product float32 = 0, 0, 1
	var wide float64
	for _, v := range in[:t.X()] {
		sum += v
	}
	for _, v := range in[:t.X()] {
		if v <= 0 {
			continue
		}
		positive += v
	}
	for _, v := range in[:t.X()] {
		product *= v
	}
	for k := t.X(); k >= 0; k-- {
		wide -= float64(in[k]) / 3
	}
	out[t.X()] = [...]float64{float64(sum), float64(positive), float64(product), wide}
}

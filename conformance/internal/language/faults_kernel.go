package language

import (
	"math/bits"

	"github.com/lockstep-go/lockstep/kernel"
)

var faultTable = [5]int{1, 2, 3, 4, 5}

const (
	indexForms      = 19
	arithmeticForms = 14
)

// badIndexes has each way to use an index. All are fine for an x of 1 to 3, on
// data of length 5.
//
//lockstep:kernel
func badIndexes(t kernel.Thread, form int, in, data []int, sink, done []int32) {
	x, v := in[t.X()], 0
	var local [5]int
	switch form {
	case 0:
		v = data[x]
	case 1:
		sink[t.X()*5:][:5][x] = 1
	case 2:
		_ = data[x]
	case 3:
		local[x] = 1
	case 4:
		v = faultTable[x]
	case 5:
		_ = &local[x]
	case 6:
		v = len(data[x:])
	case 7:
		v = len(data[:x])
	case 8:
		v = len(data[1:x:4])
	case 9:
		v = len(local[:1:x])
	case 10:
		v = data[:4][x] // within the capacity is not enough
	case 11:
		v = [2]int(data[min(uint(x), 5):])[1]
	case 12:
		v = data[uint8(x)]
	case 13:
		v = data[int32(x)]
	case 14:
		v = data[uint64(x)]
	case 15:
		var rows [3][5]int
		v = rows[1][x] // within the outer array is not enough
	case 16:
		kernel.AtomicAdd(&sink[:5][x], 1)
	case 17:
		for i := 0; i <= x; i++ {
			v += data[i]
		}
	case 18:
		v = len(data[x:3])
	}
	done[t.X()] = int32(v + local[1] + 100)
}

func quotient[T integer](a, b T) int { return int(a / b) }

// badArithmetic is fine for an x of 1 to 3.
//
//lockstep:kernel
func badArithmetic(t kernel.Thread, form int, in, _ []int, _, done []int32) {
	x, v := in[t.X()], 0
	switch form {
	case 0:
		v = 7 / x
	case 1:
		v = int(7 % uint64(x))
	case 2:
		v = quotient(7, int8(x))
	case 3:
		v = int(7 % int32(x))
	case 4:
		_ = 7 / uint16(x)
	case 5:
		v = 0 / x
	case 6:
		v = 1 << x
	case 7:
		v = int(uint8(200) >> int8(x))
	case 8:
		v <<= int32(x)
	case 9:
		if x < 1 {
			panic("x must be \"positive\": 100%")
		}
	case 10:
		var p *int
		if x > 0 {
			p = &v
		}
		*p = 1
	case 11:
		_, _ = bits.Div32(0, 1, uint32(x))
	case 12:
		_, _ = bits.Div64(uint64(x), 1, 4)
	case 13:
		v = 7 / in[len(in)-1] // the same in all threads
	}
	done[t.X()] = int32(v + 100)
}

// affineIndex has indexes that a compiler can check for many threads at once.
//
//lockstep:kernel
func affineIndex(t kernel.Thread, up, down, step, wrap int, data, out []int32) {
	sum := data[up+t.X()]
	sum += data[down-t.X()]
	sum += data[step*t.X()]
	sum += data[int32(wrap+t.X())]
	out[t.X()] = sum
}

// stray stores past the end of a buffer that is part of a larger one.
//
//lockstep:kernel
func stray(t kernel.Thread, shift int, out []uint8) { out[t.X()+shift] = 0xff }

// guarded has operations that would fault if they ran ahead of their conditions.
//
//lockstep:kernel
func guarded(t kernel.Thread, zero, far int, empty, in, out []int) {
	x, v := in[t.X()], 0
	if zero != 0 {
		v += x/zero + in[far]
	}
	for range zero {
		v += 5/zero + empty[0] + 1<<-far
	}
	if x > far {
		out[t.X()] = in[far] + 5%zero
		panic("never")
	}
	if i := t.X() + len(in) - 3; i < len(in) {
		v += in[i]
	}
	if x%3 != 0 && 6/(x%3) == 3 || len(empty) > 0 && empty[x] > 0 {
		v++
	}
	out[t.X()] = v + len(empty[zero:]) + copy(empty, in)
}

// faultAt faults in the marked threads: those marked 1 early, those marked 2 late.
//
//lockstep:kernel
func faultAt(t kernel.Thread, marks []uint8) {
	mark := marks[place(t)]
	if mark == 1 {
		panic("early")
	}
	for i := range 50 {
		if mark == 2 && i == 49-t.X()%3 {
			panic("late")
		}
	}
}

// faultInGroup faults in the round that each thread is marked with.
//
//lockstep:kernel group=8,8
func faultInGroup(t kernel.Thread, shuffle bool, rounds int, marks []int) {
	tile := kernel.Shared[[64]int](t)
	mark := marks[t.X()+t.Y()*t.GroupsX()*8]
	for round := 1; round <= rounds; round++ {
		tile[t.LocalIndex()] = round / (mark - round)
		if shuffle {
			mark += kernel.Shuffle(t, round, t.Lane()+1) - round
		} else {
			t.Barrier()
		}
	}
}

// endlessAfterFault has a loop that ends only by its fault.
//
//lockstep:kernel
func endlessAfterFault(t kernel.Thread, data, out []int) {
	i := t.X()
	for data[i] == 0 {
		i++
	}
	out[t.X()] = i
}

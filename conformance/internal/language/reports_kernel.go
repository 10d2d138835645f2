package language

import "github.com/lockstep-go/lockstep/kernel"

type ledger struct{ rows []int }

func (l ledger) row(i int) int { return l.rows[i] }

func (l *ledger) skip(n int) { l.rows = l.rows[n:] }

func entryAt(m []int, i int) int { return m[i] }

func twoEntries[T integer](first, second []int, i T) int {
	return entryAt(first, 0) +
		entryAt(second, int(i))
}

func entryOfTail(m []int, i int) int {
	m = m[1:]
	return m[i]
}

// badReport has a form for each message. All are fine for an x of 1. Long has a length
// of 9, and short one of 5.
//
//lockstep:kernel
func badReport(t kernel.Thread, form int, in, long, short, out []int) {
	x, v := in[t.X()], 0
	var local [4]int
	switch form {
	case 0:
		v = short[x]
	case 1:
		v = short[uint(x)]
	case 2:
		v = short[int8(x)]
	case 3:
		v = len(short[:2][:x])
	case 4:
		v = len(local[:x])
	case 5:
		v = len(short[x:3])
	case 6:
		v = len(short[:1:x])
	case 7:
		v = len(local[:1:x])
	case 8:
		v = len(short[:x:4])
	case 9:
		v = len(short[x:2:4])
	case 10:
		v = [3]int(short[x:])[0]
	case 11:
		v = 1 << int16(x)
	case 12:
		v = twoEntries(long, short, x)
	case 13:
		v = ledger{long}.row(x) + 1
	case 14:
		book := ledger{short}
		book.skip(x)
	case 15:
		v = entryOfTail(short, x)
	case 16:
		v = entryAt(long[2:], x)
	case 17:
		pick := func(i int) int { return 9 / i }
		v = pick(x)
	case 18:
		v = long[x] + short[x] + local[x] // checks that may share a branch
	case 19:
		for i := range x {
			v += short[2*i+t.X()%2]
		}
	case 20:
		v = short[in[len(in)-1]] // the same in all threads
	}
	out[t.X()] = v + local[1]
}

// panicWith panics in the threads whose x is not zero, with a value of another type in each form.
//
//lockstep:kernel
func panicWith(t kernel.Thread, form int, in []int) {
	x := in[t.X()]
	if x == 0 {
		return
	}
	switch form {
	case 0:
		panic(x)
	case 1:
		panic(int8(x))
	case 2:
		panic(uint16(x))
	case 3:
		panic(int32(x))
	case 4:
		panic(uint64(x))
	case 5:
		panic(x < 0)
	case 6:
		panic(float32(x) / 8)
	case 7:
		panic(complex(float32(x), -1))
	case 8:
		panic(len(in))
	case 9:
		panic(-7)
	default:
		panic("100%d sure")
	}
}

const panicForms = 11

// everyThreadFaults gives each thread an index and a length of its own, with as
// many bits as they can have.
//
//lockstep:kernel
func everyThreadFaults(t kernel.Thread, first int, data []int) {
	if n := place(t); n >= first {
		var huge [1 << 62]struct{}
		part := huge[:(n*0x2545f4914f6cdd1d)&(len(huge)-1)]
		_ = part[n*-0x61c8864680b583eb|-1<<63]
		data[0] = 1
	}
}

// faultBeforeBarriers has threads fault in the round that they are marked with.
//
//lockstep:kernel group=32
func faultBeforeBarriers(t kernel.Thread, marks, out []int) {
	tile := kernel.Shared[[32]int](t)
	mark, sum := marks[t.X()], 0
	for round := 1; round < len(marks)/16; round++ {
		at := t.LocalX()
		if round == mark {
			at += 1000 * round
		}
		tile[at] = round
		t.Barrier()
		sum += tile[31-t.LocalX()]
		t.Barrier()
	}
	out[t.X()] = sum
}

//nolint:unused // cases launch kernels by name
package language

import "github.com/lockstep-go/lockstep/kernel"

// soil leaves non-zero bytes wherever a later launch might be given them again.
//
//lockstep:kernel group=32
func soil(t kernel.Thread, fill int32, out []int) {
	tile := kernel.Shared[[1031]int32](t)
	var private [67]int32
	sum := hash(private[:]) + hash(tile[t.LocalX()*32:][:39])
	t.Barrier()
	for i := t.LocalX(); i < len(tile); i += 32 {
		tile[i] = fill
	}
	for i := range private {
		private[(i+t.X())%len(private)] = fill
	}
	t.Barrier()
	out[t.X()] += sum + int(tile[t.X()%len(tile)]+private[t.X()%len(private)])
}

// gapped has padding after A and at the end, and a blank field.
type gapped struct {
	A uint8
	B uint32
	_ uint16
	C uint8
}

//lockstep:kernel
func padding(t kernel.Thread, arg gapped, in, built, moved, copied, cleared, passed, field []gapped) {
	i := t.X()
	built[i] = gapped{A: 1, B: 2, C: 3}
	moved[i] = in[i]
	copy(copied[i:i+1], in[i:])
	clear(cleared[i : i+1])
	passed[i] = arg
	field[i].A = uint8(bit(in[i] == arg))
}

type truths struct{ Moved, Not, Equal, Unequal, And, Branch, InArray, Argument bool }

//lockstep:kernel
func bools(t kernel.Thread, arg bool, a, b []bool, out []truths) {
	x, y := a[t.X()], b[t.X()]
	out[t.X()] = truths{x, !x, x == y, x != b[0], x && y, bit(x) == 1, [1]bool(a[t.X():]) == [1]bool{true}, x == arg}
}

// aliases is given the same buffer for both a and b.
//
//lockstep:kernel
func aliases(t kernel.Thread, a, b []int32, out [][4]int32) {
	i := t.X()
	before := b[i]
	a[i] += 10
	after := b[i]
	a[i] = 1
	b[i] = 2
	last := a[i]
	for range before % 5 {
		a[i] += b[i]
	}
	out[i] = [4]int32{before, after, last, b[i]}
}

// overlaps is given one buffer as words, as bytes and as floats, and with an offset.
//
//lockstep:kernel
func overlaps(t kernel.Thread, words []uint32, bytes []uint8, floats []float32, shifted []uint32, out [][4]uint32) {
	i := 4 * t.X()
	words[i] = 0x3f800000
	bytes[4*i+2] = 0xc0
	asFloat := floats[i]
	floats[i] = -2
	asWord := words[i]
	words[i+1], words[i+2], words[i+3] = 1, 2, 3
	copy(shifted[i:i+3], words[i:])
	out[t.X()] = [4]uint32{uint32(asFloat * 2), asWord, uint32(bytes[4*i+7]), words[i+3]}
}

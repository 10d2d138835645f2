package arm64

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/lir"
	"github.com/lockstep-go/lockstep/internal/testing/disasm"
)

func newAssembler() *assembler { return NEON{}.NewAssembler(2).(*assembler) }

// decode returns the instruction at the start of text.
func decode(t *testing.T, text []byte) string {
	t.Helper()
	return disasm.ARM64(t, text[:4])[0]
}

// listing returns the instructions so far, with no distances in their references.
func (a *assembler) listing(t *testing.T) string {
	t.Helper()
	var text []byte
	for _, op := range a.text {
		text = binary.LittleEndian.AppendUint32(text, uint32(op))
	}
	return strings.Join(disasm.ARM64(t, text), "; ")
}

// evaluate returns what a listing of moves leaves in their register.
func evaluate(t *testing.T, listing string) (x uint64) {
	t.Helper()
	for line := range strings.SplitSeq(listing, "; ") {
		_, operand, _ := strings.Cut(line, "#")
		digits, count, _ := strings.Cut(operand, ", lsl #")
		n, err := strconv.ParseUint(digits, 0, 64)
		if err != nil {
			t.Fatalf("%s: %v", line, err)
		}
		switch shift, _ := strconv.Atoi(count); strings.Fields(line)[0] {
		case "movk":
			x = x&^(0xffff<<shift) | n<<shift
		case "mov", "orr":
			x = n
		default:
			t.Fatalf("%s is no move", line)
		}
	}
	return x
}

func TestConstants(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		var n uint64
		for range 4 {
			n = n<<16 | []uint64{0, 0xffff, 0x00ff, r.Uint64N(1 << 16)}[r.IntN(4)]
		}
		for _, typ := range []ir.Type{ir.I32, ir.I64} {
			a := newAssembler()
			a.loadInt(1, typ.Signed(n), typ == ir.I64)
			if got := a.listing(t); evaluate(t, got) != n&typ.Mask() {
				t.Fatalf("%#x as %v: %s", n, typ, got)
			}
		}
	}
}

// TestLogicalImmediates tries all that exist, and their neighbours.
func TestLogicalImmediates(t *testing.T) {
	exists := map[uint64]bool{0: false, math.MaxUint64: false}
	for period := 2; period <= 64; period *= 2 {
		for ones := 1; ones < period; ones++ {
			for rotation := range period {
				exists[bits.RotateLeft64((1<<ones-1)*(math.MaxUint64/(1<<period-1)), rotation)] = true
			}
		}
	}
	for pattern := range exists {
		for _, n := range []uint64{pattern, pattern ^ 1<<7} {
			a := newAssembler()
			if ok := a.immediate(ir.Xor, lir.I64, 1, 2, int64(n)); ok != exists[n] || ok && a.listing(t) != fmt.Sprintf("eor x1, x2, #%#x", n) {
				t.Fatalf("%#x: fits is %v, in %q", n, ok, a.listing(t))
			}
		}
	}
}

func TestDisplacements(t *testing.T) {
	for _, c := range []struct {
		class lir.Class
		disp  int64
		want  string
	}{
		{scalars, 32760, "ldr x1, [x2,#32760]"},
		{scalars, 32768, "orr x17, xzr, #0x8000; ldr x1, [x2,x17]"},
		{scalars, 255, "ldur x1, [x2,#255]"},
		{scalars, 257, "mov x17, #0x101; ldr x1, [x2,x17]"},
		{vectors, 65520, "ldr q1, [x2,#65520]"},
		{vectors, 65552, "mov x17, #0x10000; movk x17, #0x10; ldr q1, [x2,x17]"},
		{vectors, -256, "ldur q1, [x2,#-256]"},
		{vectors, -272, "mov x17, #0xfffffffffffffef0; ldr q1, [x2,x17]"},
	} {
		a := newAssembler()
		a.transfer(whole[c.class].load(), 1, 2, c.disp)
		if got := a.listing(t); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

// follow returns the offset that the reference at an offset leads to, and the length of the reference.
func follow(t *testing.T, text []byte, at int) (to, length int) {
	t.Helper()
	distance := func(line string) int {
		_, hex, _ := strings.Cut(line, ".+")
		n, err := strconv.ParseUint(hex, 0, 64)
		if err != nil {
			t.Fatalf("%s is no reference: %v", line, err)
		}
		return int(n)
	}
	first, second := decode(t, text[at:]), decode(t, text[at+4:])
	switch {
	case strings.HasPrefix(first, "adrp "):
		_, operand, _ := strings.Cut(second, "#")
		inPage, _ := strconv.ParseInt(strings.TrimSuffix(operand, "]"), 0, 0) // an absent one is 0
		return at&^0xfff + distance(first) + int(inPage), 8
	case distance(first) == 8 && strings.HasPrefix(first, "cbz ") && strings.HasPrefix(second, "b "):
		return at + 4 + distance(second), 8
	default:
		return at + distance(first), 4
	}
}

// TestReach puts each kind of reference at both ends of ever longer code.
func TestReach(t *testing.T) {
	const constant = "sixteen bytes..."
	for _, gap := range []int{1, shortReach/2 - 9, shortReach/2 - 4, shortReach - 4, 3*shortReach + 1} {
		a := newAssembler()
		all := func() {
			a.refer(conditional, 0, cbnz)
			a.refer(conditional, 1, cbnz)
			a.addressOf(0)
			a.addressOf(1)
			a.Jump(0)
			a.Jump(1)
			a.loadData(0, constant)
		}
		a.Bind(0, false)
		all()
		a.text = append(a.text, slices.Repeat([]opcode{nop}, gap)...)
		all()
		a.Bind(1, false)
		a.put(ret, 0, 0, 0)

		text, data, offset := a.link()
		end, at := offset(len(a.text)-1), 0
		if decode(t, text[end:]) != "ret" || data%vectorBytes != 0 || string(text[data:]) != constant {
			t.Fatalf("gap %d: the code does not end at %d, or the data start at %d", gap, end, data)
		}
		for range 2 {
			for _, want := range []int{0, end, 0, end, 0, end, data} {
				to, length := follow(t, text, at)
				if to != want {
					t.Fatalf("gap %d: %v at %d leads to %d, want %d", gap, decode(t, text[at:]), at, to, want)
				}
				at += length
			}
			at += 4 * gap
		}
	}
}

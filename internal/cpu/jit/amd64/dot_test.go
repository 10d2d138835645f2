package amd64

import (
	"strings"
	"testing"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/emit"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/lir"
)

func TestDotProducts(t *testing.T) {
	const slot = -1
	for _, c := range []struct {
		op     lir.Op
		places []int // of the result, and then the operands
		want   string
	}{
		{lir.DotBytes, []int{1, 2, 3}, "vpmaddubsw V1,V2,V3"},
		{lir.DotBytes, []int{1, slot, 1}, "vmovups V14,M; vpmaddubsw V1,V14,V1"},
		{lir.DotHalves, []int{9, 10, slot}, "vpmaddwd V9,V10,M"},
		{ir.Dot4Mixed, []int{1, 2, 11, 1}, "vpdpbusd V1,V2,V11"},
		{ir.Dot4Mixed, []int{1, 2, slot, 4}, "vmovups V1,V4; vpdpbusd V1,V2,M"},
		{ir.Dot4Mixed, []int{1, 1, 3, 4}, "vmovups V14,V4; vpdpbusd V14,V1,V3; vmovups V1,V14"},
		{ir.Dot4Mixed, []int{slot, slot, slot, slot}, "vmovups V14,M; vmovups V15,M; vpdpbusd V14,V15,M; vmovups M,V14"},
	} {
		f := form{op: c.op, typ: lir.V32, args: []lir.Type{lir.V32, lir.V32, lir.V32}[:len(c.places)-1]}
		for name, isa := range map[string]emit.ISA{"ymm": AVX2{VNNI: true}, "zmm": AVX512{VNNI: true}} {
			code := f.encode(isa, func(i int) lir.Loc {
				if c.places[i] == slot {
					return lir.Loc{Kind: lir.Slot, N: 128}
				}
				return register(c.places[i])
			})
			want := strings.NewReplacer("V", name, "M", strings.ToUpper(name)+"WORD [rbp+0x80]").Replace(c.want)
			if got := strings.ReplaceAll(disassemble(t, [][]byte{code})[0], "{vex} ", ""); got != want {
				t.Errorf("got %q, want %q", got, want)
			}
		}
	}
}

package ir

import (
	"slices"
	"testing"
)

func TestEqualValuesAreShared(t *testing.T) {
	Build(&Kernel{}, func(b *Builder) {
		x, y := b.Coord(Global, 0), b.Coord(Global, 1)
		if b.Op(Add, x, y) != b.Op(Add, y, x) || b.Op(Sub, x, y) == b.Op(Sub, y, x) {
			t.Error("only commutative operations may exchange their operands")
		}
		for n := 1; n <= 40; n++ {
			many := func(last *Value) *Value {
				return b.Emit(Value{Op: Pack, Type: Vec4, Args: append(slices.Repeat([]*Value{x}, n-1), last)})
			}
			if first := many(x); first != many(x) || first == many(y) || len(first.Args) != n {
				t.Errorf("values with %d operands are not told apart by the last", n)
			}
		}
		var inside *Value
		b.If(b.Op(Eq, x, y), func(*Value) { inside = b.Op(Mul, x, y) }, nil)
		if inside == b.Op(Mul, x, y) {
			t.Error("a value is shared beyond its region")
		}
	})
}

func TestSharingOutlastsALargeRegion(t *testing.T) {
	Build(&Kernel{}, func(b *Builder) {
		x := b.Coord(Global, 0)
		multiples := func(from, to int64) (all []*Value) {
			for n := from; n < to; n++ {
				all = append(all, b.OpInt(Mul, x, n))
			}
			return all
		}
		outer := multiples(2, 50)
		var inner []*Value
		b.If(b.OpInt(Eq, x, 0), func(*Value) { inner = multiples(50, 5000) }, nil)
		if !slices.Equal(multiples(2, 50), outer) {
			t.Error("values ahead of the region are forgotten")
		}
		for i, v := range multiples(50, 5000) {
			if v == inner[i] {
				t.Fatal("a value is shared beyond its region")
			}
		}
	})
}

func TestRewriteFolds(t *testing.T) {
	const header = "kernel k\n  buffer x#1 size 8 at 56\n  table t#2 size 2 data 0507\n"
	k, err := Parse(header + `{
		seven:i32 = load.u8 t#2 1
		wide:i64 = zext seven
		holds:bool = lts wide, 8
		check holds else "never"
		r:i64 = if L holds {
			i:i64 = global.x
			sum:i64 = add wide, i
			break L sum
		} else {
			return
		}
		same:i64 = mul r, 1
		store.i64 0, same, &x#1
		return
	}`)
	if err != nil {
		t.Fatal(err)
	}
	before, got := k.String(), Rewrite(k, nil).String()
	if want := header + "{\n  v0:i64 = global.x\n  v1:i64 = add v0, 7\n  store.i64 x#1 0, v1\n  return\n}\n"; got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	if k.String() != before {
		t.Errorf("the original has become\n%s", k)
	}
}

package compiler_test

import (
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/compiler"
	"github.com/lockstep-go/lockstep/internal/compiler/guard"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

// shaped compiles a kernel of views.
func shaped(t *testing.T, options, body string) *compiler.Module {
	t.Helper()
	return mustCompile(t, header+"\n//lockstep:kernel "+options+`
		func k(t kernel.Thread, c, a, b kernel.View2[float32], q kernel.View4[float32], data []int32) {
			x, y, z := t.X(), t.Y(), t.Z(); h, w := a.Dims(); _, _, _, _, _ = x, y, z, h, w
			`+body+"\n}")
}

// flat compiles a kernel like those of shaped, with slices and sizes.
func flat(t *testing.T, options, body string) *compiler.Module {
	t.Helper()
	return mustCompile(t, header+"\n//lockstep:kernel "+options+`
		func k(t kernel.Thread, c, a, b, q []float32, data []int32, h, w, n1, n2, n3 int) {
			x, y, z := t.X(), t.Y(), t.Z(); _, _, _ = x, y, z
			`+body+"\n}")
}

// costs counts what makes a variant slow or fast: its accesses by their width, its
// checks, and its products of two 64-bit variables.
func costs(k *ir.Kernel) map[string]int {
	n := map[string]int{"coarsening": k.Coarsening, "tile": k.TileWidth}
	k.Body.Walk(func(v *ir.Value) {
		switch {
		case v.Op.IsAccess():
			n[fmt.Sprintf("%s of %d bytes", v.Op, v.Mem.Size())]++
		case v.Op == ir.Check, v.Op == ir.Mul && v.Type == ir.I64 && v.Args[1].Op != ir.Const && (v.Args[0].Op != ir.SExt || v.Args[1].Op != ir.SExt):
			n[v.Op.String()]++
		}
	})
	return n
}

func TestViewsCostWhatFlatIndexesDo(t *testing.T) {
	for _, c := range []struct{ name, options, shaped, flat string }{
		{"sum", "", "c.Set(y, x, a.At(y, x)+b.At(y, x))", "c[y*w+x] = a[y*w+x] + b[y*w+x]"},
		{"transpose", "", "c.Set(y, x, a.T().At(y, x))", "c[y*w+x] = a[x*h+y]"},
		{"block", "", "c.Slice(0, 1, h).Set(y, x, a.Slice(1, 4, w).At(y, x))", "c[(y+1)*w+x] = a[y*w+x+4]"},
		{"rows", "", "*c.Row(y).Ptr(x) += a.Row(y).At(x)", "c[y*w+x] += a[y*w+x]"},
		{"quads", "", "for k := range 4 { c.Set(y, 4*x+k, 1) }", "for k := range 4 { c[y*w+4*x+k] = 1 }"},
		{"four axes", "", "q.Set(z, y, 1, x, q.Pick(0, z).At(y, 0, x))", "q[((z*n1+y)*n2+1)*n3+x] = q[(z*n1+y)*n2*n3+x]"},
		{
			"stencil", "",
			"if x == 0 || y == 0 || x == w-1 || y == h-1 { return }; c.Set(y, x, a.At(y, x-1)+a.At(y, x+1)+a.At(y-1, x)+a.At(y+1, x))",
			"if x == 0 || y == 0 || x == w-1 || y == h-1 { return }; i := y*w + x; c[i] = a[i-1] + a[i+1] + a[i-w] + a[i+w]",
		},
		{
			"product", "",
			"var s float32; for k := range w { s += a.At(y, k) * b.At(k, x) }; c.Set(y, x, s)",
			"var s float32; for k := range w { s += a[y*w+k] * b[k*h+x] }; c[y*h+x] = s",
		},
		{
			"shared", "group=16,16",
			"s := kernel.NewView2(kernel.Shared[[256]float32](t)[:], 16, 16); s.Set(t.LocalY(), t.LocalX(), a.At(y, x)); t.Barrier(); c.Set(y, x, s.At(t.LocalX(), t.LocalY()))",
			"s := kernel.Shared[[256]float32](t); s[t.LocalY()*16+t.LocalX()] = a[y*w+x]; t.Barrier(); c[y*w+x] = s[t.LocalX()*16+t.LocalY()]",
		},
		{"rows from data", "", "c.Set(y, x, a.At(int(data[y]), x))", "c[y*w+x] = a[int(data[y])*w+x]"},
		{"made of a slice", "", "kernel.NewView2(data, h, w).Set(y, x, 1)", "data[y*w+x] = 1"},
	} {
		var got [2][2]map[string]int
		for i, m := range []*compiler.Module{shaped(t, c.options, c.shaped), flat(t, c.options, c.flat)} {
			if err := m.AddGPUVariants(t.Context()); err != nil {
				t.Fatal(err)
			}
			got[i] = [2]map[string]int{costs(m.Kernels[0].Variants[0].Kernel), {"checks": count(cpuVariants(t, m)[0].Kernel, isCheck)}}
		}
		for target, name := range []string{"GPU", "CPU"} {
			if !maps.Equal(got[0][target], got[1][target]) {
				t.Errorf("%s, for a %s: views give\n%v\nand flat indexes\n%v", c.name, name, got[0][target], got[1][target])
			}
		}
	}
}

// TestTransposedViewsAreCoarsened compares the copy of a transposed view with a flat transpose.
func TestTransposedViewsAreCoarsened(t *testing.T) {
	views, slice := shaped(t, "", "c.Set(y, x, a.At(y, x))"), flat(t, "", "c[y*w+x] = a[x*h+y]")
	check(t, views.AddGPUVariants(t.Context()))
	check(t, slice.AddGPUVariants(t.Context()))
	k := views.Kernels[0]
	l := &guard.Launch{Block: make([]byte, k.Optimized.BlockSize), Buffers: apart{}}
	const side = 1024
	for offset, numbers := range map[int][]int{
		backend.BlockGrid:            {side, side, 1},
		k.Optimized.Params[0].Offset: {0, side * side, side, side, side, 1},
		k.Optimized.Params[1].Offset: {0, side * side, side, 1, side, side},
	} {
		for i, n := range numbers {
			binary.LittleEndian.PutUint64(l.Block[offset+8*i:], uint64(n))
		}
	}
	i := slices.IndexFunc(k.Variants, func(v compiler.Variant) bool { return v.Guard.FailedPrecondition(l) == "" })
	if want := costs(slice.Kernels[0].Variants[0].Kernel); i < 0 || !maps.Equal(costs(k.Variants[i].Kernel), want) {
		t.Errorf("the launch runs variant %d, want one with %v", i, want)
	}
}

// TestLayoutsOfViews finds the CPU's variant for some strides of c and a, by how many
// strides it leaves unknown.
func TestLayoutsOfViews(t *testing.T) {
	variants := cpuVariants(t, shaped(t, "", "c.Set(y, x, a.At(y, x))"))
	rows, columns, sparse := [2]int{100, 1}, [2]int{1, 10}, [2]int{200, 2}
	for _, c := range []struct {
		strides [2][2]int
		unknown int
	}{
		{[2][2]int{rows, rows}, 2}, {[2][2]int{rows, columns}, 2}, {[2][2]int{columns, rows}, 2},
		{[2][2]int{columns, columns}, 4}, {[2][2]int{rows, sparse}, 4},
	} {
		k := variants[0].Kernel
		l := &guard.Launch{Block: make([]byte, k.BlockSize), Buffers: apart{}}
		put := func(offset int, numbers ...int) {
			for i, n := range numbers {
				binary.LittleEndian.PutUint64(l.Block[offset+8*i:], uint64(n))
			}
		}
		put(backend.BlockGrid, 100, 10, 1)
		for i, s := range c.strides {
			put(k.Params[i].Offset, 0, 2000, 10, s[0], 100, s[1])
		}
		admits := func(v compiler.Variant) bool { return v.Guard.FailedPrecondition(l) == "" }
		i := slices.IndexFunc(variants, admits)
		if i < 0 {
			t.Fatalf("no variant takes the strides %v", c.strides)
		}
		if n := count(variants[i].Kernel, func(v *ir.Value) bool { return v.Op == ir.Arg }); n != c.unknown || variants[i].MayFault() {
			t.Errorf("for the strides %v, want no checks and %d arguments read in\n%s", c.strides, c.unknown, variants[i])
		}
		put(backend.BlockGrid, 101, 9)
		contiguous := c.strides == [2][2]int{rows, rows}
		if i = slices.IndexFunc(variants, admits); (i >= 0) != contiguous || contiguous && !(variants[i].Fallback && variants[i].MayFault()) {
			t.Errorf("with the strides %v, a launch that overruns its rows runs variant %d", c.strides, i)
		}
	}
}

func TestPartsOfStructsStayApart(t *testing.T) {
	m := mustCompile(t, header+`
		type filter struct {
			In     []float32
			Taps   [5]float32
			Rounds int
			Out    kernel.View2[float32]
			Planes [2][]int32
			_      []int
			Last   []int8
		}

		func (f *filter) tap(k int) float32 { return f.Taps[k] * f.In[k] }
		func (f filter) mark(k int)         { f.Planes[k][0] = int32(f.Last[0]) }

		//lockstep:kernel group=32
		func k(t kernel.Thread, n int, f filter) {
			f.Taps[t.X()%5]++
			for k := range f.Rounds {
				f.Out.Set(k, t.X(), f.tap(k))
				t.Barrier()
			}
			f.mark(n)
		}`)
	var got []string
	for _, p := range m.Kernels[0].Optimized.Params {
		got = append(got, fmt.Sprint(p.Position, " ", p.Name, " ", p.Writes))
	}
	want := []string{
		"1 n false", "2 f.In false", "2 f.Taps false", "2 f.Rounds false", "2 f.Out true",
		"2 f.Planes[0] true", "2 f.Planes[1] true", "2 f.Last false",
	}
	if !slices.Equal(got, want) {
		t.Errorf("the parameters, and whether they are written, are\n%q, want\n%q", got, want)
	}
}

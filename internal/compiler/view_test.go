package compiler_test

import (
	"fmt"
	"maps"
	"testing"

	"github.com/lockstep-go/lockstep/internal/compiler"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

// shaped compiles a kernel of views, and flat one of slices and sizes.
func shaped(t *testing.T, options, body string) *compiler.Module {
	t.Helper()
	return mustCompile(t, header+"\n//lockstep:kernel "+options+`
		func k(t kernel.Thread, c, a, b kernel.View2[float32], q kernel.View4[float32], data []int32) {
			x, y, z := t.X(), t.Y(), t.Z(); h, w := a.Dims(); _, _, _, _, _ = x, y, z, h, w
			`+body+"\n}")
}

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
		case v.Op == ir.Check, v.Op == ir.Mul && v.Type == ir.I64 && v.Args[1].Op != ir.Const:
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

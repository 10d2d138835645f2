package compiler_test

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"unsafe"

	"github.com/lockstep-go/lockstep/internal/compiler"
	"github.com/lockstep-go/lockstep/internal/compiler/exec"
	"github.com/lockstep-go/lockstep/internal/compiler/interp"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

var indexKernels = flag.Int("indexes", 200, "how many kernels TestRandomIndexes writes")

// An indexWriter writes kernels that are nothing but index arithmetic, under
// loops and conditions of the same.
type indexWriter struct {
	*rand.Rand
	names []string
}

func (w *indexWriter) pick(choices ...string) string { return choices[w.IntN(len(choices))] }

// fill replaces each E in a form with an expression, and each C with a condition.
func (w *indexWriter) fill(form string, depth int) string {
	var out strings.Builder
	for _, r := range form {
		switch {
		case r == 'C':
			out.WriteString(w.fill(w.pick("E < E", "E < E", "E <= E", "E >= E", "E == E", "E != E", "uint(E) < uint(E)",
				"(E < E && E >= E)", "(E == E || E > E)", "(E < E && data[j] > 0 && E < E)", "(E >= E || data[j] == 0)"), depth))
		case r != 'E':
			out.WriteRune(r)
		case depth == 0 || w.IntN(4) == 0:
			out.WriteString(w.pick(w.names...))
		default:
			out.WriteString(w.fill(w.pick("(E + E)", "(E + E)", "(E + 3)", "(E - 1)", "(E - E)", "(E * E)", "(E * 4)", "(E * (n - 1))", "(E / (n / m))", "(E / 2)", "(E >> 1)",
				"(E / n)", "(E % m)", "(E % 3)", "(E & 5)", "(E &^ 3)", "(E << (m & 63))", "min(E, E)", "max(E, E)", "max(E, 0)",
				"int(int32(E) * 3)", "int(uint32(E) >> 1)", "int(uint8(E))", "either(C, E, E)",
				"min(max(int(float32(E)*1e3), E), E)", "((E&(1<<31-1) + E&(1<<31-1)) / 2)"), depth-1))
		}
	}
	return out.String()
}

func (w *indexWriter) statement(depth int) string {
	switch form := w.IntN(9); {
	case depth == 0 || form == 0:
		return w.fill(w.pick("x[E] = x[0]*3 + float32(E)\n", "x[E] += 1\n", "x[E:E][E] -= 1\n"), 1+w.IntN(2))
	case form < 3:
		return w.fill("if C {\n", 1) + w.statement(depth-1) + "} else {\n" + w.statement(depth-1) + "}\n"
	case form == 3:
		return w.fill("if C {\nreturn\n}\n", 1) + w.statement(depth-1)
	case form == 4:
		update := w.pick("f = f && C", "f = f && C", "f = f || C", "f = C", "if C { f = false }", "if C { f = true; break }", "f = !f && C")
		use := w.pick("if f {\n", "if f {\n", "if !f {\n") + w.statement(depth-1) + "}\n"
		return w.fill("{\nf := C\nfor range m & 3 {\n"+update+"\n", 1) + w.pick(use+"}\n", "}\n"+use) + "}\n"
	}
	k := fmt.Sprint("k", depth)
	head := w.fill("for k, turns := E, 0; ", 1)
	w.names = append(w.names, k, k)
	defer func() { w.names = w.names[:len(w.names)-2] }()
	head += w.fill(w.pick("k < E", "k < E", "k <= E", "k > E", "k != E")+" && turns < 5; k, turns = "+
		w.pick("k+1", "k+4", "k+n", "k-1", "k-m", "k*2", "k/2", "k+E")+", turns+1 {\n", 1)
	head = strings.NewReplacer("k,", k+",", "k ", k+" ", "k+", k+"+", "k-", k+"-", "k*", k+"*", "k/", k+"/").Replace(head)
	return head + w.statement(depth-1) + "}\n"
}

// TestRandomIndexes holds each launch that a guard admits to the plain kernel's
// fault, or else its result.
func TestRandomIndexes(t *testing.T) {
	arguments := []int{0, 1, 2, 3, 4, 4, 5, 7, 8, 16, 31, 32, -1, -3, 1 << 16, 1 << 30, math.MaxInt32, math.MinInt32, 1 << 32, math.MaxInt64}
	admitted, refusedFaults := 0, 0
	for seed := range *indexKernels {
		w := indexWriter{rand.New(rand.NewPCG(uint64(seed), 0)), []string{"i", "i", "j", "n", "m", "len(x)", "int(data[i])"}}
		w.names = w.names[:5+w.IntN(3)]
		body := "either := func(c bool, a, b int) int { if c { return a }; return b }; _ = either\n" + w.statement(w.IntN(4))
		module := guarded(t, "", body)
		check(t, module.AddGPUVariants(t.Context()))
		k := module.Kernels[0]
		// Coarsening would reorder these racing threads.
		scalar := slices.DeleteFunc(slices.Clone(k.Variants), func(v compiler.Variant) bool {
			return v.Coarsening > 1 || v.Body.Contains(func(v *ir.Value) bool { return v.Op.Level() == ir.GPU })
		})
		for i := 0; i < 60 && len(scalar) > 0; i++ {
			v := scalar[i%len(scalar)]
			width, height, length := 1+w.IntN(9), 1+w.IntN(3), w.IntN(1+[]int{8, 40, 400}[w.IntN(3)])
			n, m := arguments[w.IntN(len(arguments))], arguments[w.IntN(len(arguments))]
			l := launchOf(v.Kernel, width, height, length, n, m)
			run := func(k *ir.Kernel) ([]float32, exec.Fault) {
				x, data := make([]float32, length+1), []int32{3, 0, -1, 7, 2, 100, 1, math.MinInt32, 5}
				launch := &exec.Launch{
					Grid: [3]int{width, height, 1}, Block: l.Block, Stop: new(atomic.Bool),
					Buffers: []unsafe.Pointer{unsafe.Pointer(&x[0]), unsafe.Pointer(&data[0])},
				}
				code := interp.New(k)
				return x, code.Run(launch, 0, code.Tasks(launch))
			}
			want, fault := run(k.Plain)
			if v.Guard.FailedPrecondition(l) != "" {
				if fault != exec.NoFault {
					refusedFaults++
				}
				continue
			}
			admitted++
			site := uint64(fault.Site())
			ok := fault == exec.NoFault || count(v.Kernel, func(v *ir.Value) bool { return isCheck(v) && v.Imm == site }) > 0
			if ok { // otherwise the variant would stray
				got, gotFault := run(v.Kernel)
				ok = gotFault == fault && (fault != exec.NoFault || slices.Equal(got, want))
			}
			if !ok {
				t.Fatalf("seed %d, a grid of %dx%d, len(x) %d, n %d, m %d: the variant differs\n%s\n%s", seed, width, height, length, n, m, body, v)
			}
		}
	}
	if t.Logf("%d launches admitted, and %d that fault refused", admitted, refusedFaults); min(admitted, refusedFaults) < 5**indexKernels {
		t.Error("too few launches are of either kind to tell anything")
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

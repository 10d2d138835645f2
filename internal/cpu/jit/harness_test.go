package jit

import (
	"bytes"
	"encoding/binary"
	"log/slog"
	"slices"
	"sync/atomic"
	"testing"
	"unsafe"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/compiler"
	"github.com/lockstep-go/lockstep/internal/compiler/exec"
	"github.com/lockstep-go/lockstep/internal/compiler/interp"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/emit"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/lir"
	"github.com/lockstep-go/lockstep/internal/sources"
)

func bestOrSkip(tb testing.TB) Set {
	set, err := Best()
	if err != nil {
		tb.Skip(err)
	}
	return set
}

func hostOrSkip(tb testing.TB) emit.ISA { return hostSets[bestOrSkip(tb)].isa }

// A starved instruction set has two registers of each class, and if plain none
// of the optional operations on memory. It takes the paths that the real one seldom does.
type starved struct {
	emit.ISA
	plain bool
}

func (s starved) Registers(c lir.Class) []int32 { return s.ISA.Registers(c)[:2] }

func (s starved) Has(op lir.Op, t lir.Type) bool {
	return s.ISA.Has(op, t) && (!s.plain || !lir.IsOwn(op) || op == lir.MulWide || op == lir.AndNot)
}

// machines returns the host's instruction sets, and starved forms of them.
func machines(tb testing.TB) (all []emit.ISA) {
	bestOrSkip(tb)
	for _, set := range Sets {
		if isa := hostSets[set].isa; set.Check() == nil {
			all = append(all, isa, starved{isa, false}, starved{isa, true})
		}
	}
	return all
}

// compileSource returns the optimised form of a kernel k with the given options and body.
func compileSource(tb testing.TB, options, body string) *ir.Kernel {
	tb.Helper()
	return compileTyped(tb, "int32", options, body)
}

// compileTyped is compileSource with another type of element.
func compileTyped(tb testing.TB, elem, options, body string) *ir.Kernel {
	tb.Helper()
	text := "package p\nimport \"github.com/lockstep-go/lockstep/kernel\"\nimport \"math\"\nconst _ = math.Pi\nvar table = [...]int32{3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5}\n" +
		"//lockstep:kernel " + options + "\nfunc k(t kernel.Thread, out, in []" + elem + ", n int) {\n" +
		"i := (t.Z()*t.SizeY()+t.Y())*t.SizeX() + t.X(); _ = i\n" + body + "\n}"
	p, err := compiler.Load(compiler.Config{Package: sources.Package{Files: []sources.File{{Name: "k.go", Text: text}}}})
	if err != nil {
		tb.Fatal(err)
	}
	m, err := p.Compile(tb.Context(), "k")
	if err != nil {
		tb.Fatal(err)
	}
	return m.Kernels[0].Optimized
}

// A trial is a launch of a kernel whose first parameters are an output buffer and an input buffer.
type trial struct {
	grid, group [3]int
	outBytes    int
	in          []byte
	args        []int64
}

// An arena is memory between two pages that trap, where the system allows.
type arena []byte

// buffer returns a buffer with the given content, against one end of a.
func (a arena) buffer(content []byte, atEnd bool) []byte {
	b := a[:len(content)]
	if atEnd {
		b = a[len(a)-len(content):]
	}
	copy(b, content)
	return b
}

func (tr trial) launch(k *ir.Kernel, buffers ...[]byte) *exec.Launch {
	l := &exec.Launch{Grid: tr.grid, Group: tr.group, Block: make([]byte, k.BlockSize), Stop: new(atomic.Bool)}
	put := func(offset, n int) { binary.LittleEndian.PutUint64(l.Block[offset:], uint64(n)) }
	for axis, size := range tr.grid {
		put(backend.BlockGrid+8*axis, size)
	}
	for i, p := range k.Params {
		if p.Buffer {
			l.Buffers = append(l.Buffers, unsafe.Pointer(unsafe.SliceData(buffers[i])))
			put(p.Offset+8, len(buffers[i])/p.Size)
		} else {
			put(p.Offset, int(tr.args[i-len(buffers)]))
		}
	}
	return l
}

// A judge compares code with the interpreter.
type judge struct{ out, in arena }

func newJudge(tb testing.TB) judge { return judge{newArena(tb), newArena(tb)} }

// check fails t unless code gives the interpreter's fault, or its output if
// there is none. It reports whether there is none.
func (j judge) check(t *testing.T, k *ir.Kernel, code exec.Code, tr trial, atEnd bool) bool {
	t.Helper()
	want, reference := make([]byte, tr.outBytes), interp.New(k)
	got := j.out.buffer(want, atEnd)
	l := tr.launch(k, want, slices.Clone(tr.in))
	wantFault := reference.Run(l, 0, reference.Tasks(l))

	l = tr.launch(k, got, j.in.buffer(tr.in, atEnd))
	n := code.Tasks(l)
	gotFault := exec.Lowest(code.Run(l, n/3, n), code.Run(l, 0, n/3))
	if gotFault != wantFault {
		t.Fatalf("grid %v, group %v, arguments %v: fault %#x, want %#x\n%v", tr.grid, tr.group, tr.args, gotFault, wantFault, k)
	}
	if wantFault == exec.NoFault && !bytes.Equal(got, want) {
		at := 0
		for got[at] == want[at] {
			at++
		}
		at &^= 3
		t.Fatalf("grid %v, group %v, arguments %v: at byte %d got %x, want %x\n%v", tr.grid, tr.group, tr.args, at, got[at:at+4], want[at:at+4], k)
	}
	return wantFault == exec.NoFault
}

var silent = slog.New(slog.DiscardHandler)

// withLanes returns the code of k for an instruction set, with batches of a size.
func withLanes(k *ir.Kernel, isa emit.ISA, lanes int) *code {
	c := newCode(k, isa, silent)
	if !k.UsesSubgroups {
		c.lanes, c.vector = lanes, lanes
	}
	return c
}

// mustBeNative fails t if c has fallen back on the interpreter, and closes it.
func mustBeNative(t *testing.T, c *code) {
	t.Helper()
	for _, p := range *c.programs.Load() {
		switch p.Code.(type) {
		case *program, *tuner:
		default:
			_, err := c.compile(p.choice)
			t.Fatalf("%v\n%v", err, c.kernel)
		}
	}
	if err := c.Close(); err != nil {
		t.Fatal(err)
	}
}

package randkernel

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"
	"unsafe"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/compiler"
	"github.com/lockstep-go/lockstep/internal/compiler/exec"
	"github.com/lockstep-go/lockstep/internal/compiler/guard"
	"github.com/lockstep-go/lockstep/internal/compiler/interp"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/sources"
	"github.com/lockstep-go/lockstep/internal/testing/devicetest"
	"github.com/lockstep-go/lockstep/internal/testing/randkernel/loops"
)

func looping(seeds []uint64) (cases []loops.Case, text string) {
	text = "package k\nimport \"github.com/lockstep-go/lockstep/kernel\"\n"
	for _, seed := range seeds {
		cases = append(cases, loops.New(seed))
		text += cases[len(cases)-1].Source
	}
	return cases, text
}

// A loopLaunch is a launch of a [loops.Case]. Its buffers are parts of one memory.
type loopLaunch struct {
	memory  []int32
	buffers [6]struct{ from, to int }
	n, m    int
}

const loopThreads = 2 * loops.Group

// loopLaunches returns launches of which some fault, and some have buffers that overlap.
func loopLaunches(seed uint64, count int) (all []loopLaunch) {
	r := rand.New(rand.NewPCG(seed, 10))
	for range count {
		l := loopLaunch{n: []int{0, 1, 3, 4, 5, 7, 8, 8, 13, 21, 32}[r.IntN(11)], m: 1 + r.IntN(4)}
		const owned = loopThreads * loops.Cells
		for i, length := range []int{owned, owned, owned, loopThreads, []int{12, 64, 70, 90, 700, 700}[r.IntN(6)], 400} {
			l.buffers[i].from, l.buffers[i].to = len(l.memory), len(l.memory)+length
			for range length {
				l.memory = append(l.memory, int32(r.Uint32()&^(1<<30))) // a finite float
			}
		}
		links, most := l.memory[l.buffers[5].from:], []int32{6, 12, 40}[r.IntN(3)]
		for i := range links {
			links[i] = r.Int32N(most)
		}
		if r.IntN(3) == 0 {
			links[r.IntN(32)] = []int32{-1, -2, 100, 350}[r.IntN(4)]
		}
		if other := r.IntN(8); other == 1 || other == 2 {
			l.buffers[other] = l.buffers[0]
		}
		all = append(all, l)
	}
	return all
}

func (l *loopLaunch) Aligned(param, bytes int) bool { return 4*l.buffers[param].from%bytes == 0 }
func (l *loopLaunch) Overlap(p, q int) bool         { return l.buffers[p] == l.buffers[q] }

// block returns the argument block.
func (l *loopLaunch) block(k *ir.Kernel) []byte {
	block := make([]byte, k.BlockSize)
	put := func(offset, value int) { binary.LittleEndian.PutUint64(block[offset:], uint64(value)) }
	for axis, size := range []int{loopThreads, 1, 1} {
		put(backend.BlockGrid+8*axis, size)
	}
	for i, b := range l.buffers {
		put(k.Params[i].Offset+8, b.to-b.from)
	}
	put(k.Params[6].Offset, l.n)
	put(k.Params[7].Offset, l.m)
	return block
}

// interpret returns the memory after the launch, or else its fault.
func (l *loopLaunch) interpret(k *ir.Kernel) ([]int32, exec.Fault) {
	memory := slices.Clone(l.memory)
	launch := &exec.Launch{Grid: [3]int{loopThreads, 1, 1}, Group: k.Group, Block: l.block(k), Stop: new(atomic.Bool)}
	for _, b := range l.buffers {
		launch.Buffers = append(launch.Buffers, unsafe.Pointer(&memory[b.from]))
	}
	code := interp.New(k)
	if fault := code.Run(launch, 0, code.Tasks(launch)); fault != exec.NoFault {
		return nil, fault
	}
	return memory, exec.NoFault
}

// watched returns k with a check of its own ahead of each access, and with junk in its
// shared memory to begin with.
func watched(k *ir.Kernel) *ir.Kernel {
	out := ir.Rewrite(k, func(c *ir.Copier, v *ir.Value) bool {
		if v == k.Body[0] && k.SharedBytes > 0 {
			for _, o := range k.Objects {
				for at := 0; o.Space == ir.Shared && at < o.Size; at += 4 {
					c.Emit(ir.Value{Op: ir.Store, Mem: ir.MemI32, Obj: o, Args: []*ir.Value{c.Int(ir.I64, int64(at)), c.Int(ir.I32, 77)}})
				}
			}
			c.Emit(ir.Value{Op: ir.Barrier, Imm: ir.Fence})
		}
		if v.Op.IsAccess() {
			size := c.Int(ir.I64, int64(v.Obj.Size))
			if v.Obj.Space == ir.Buffer {
				size = c.Op(ir.Mul, c.Emit(ir.Value{Op: ir.Len, Type: ir.I64, Obj: v.Obj}), size)
			}
			c.Emit(ir.Value{Op: ir.Check, Imm: uint64(len(k.Sites)), Args: []*ir.Value{c.Op(ir.LtU, c.Get(v.Args[0]), size)}})
		}
		return false
	})
	out.Sites = append(slices.Clone(k.Sites), backend.Site{Cause: "stray access"})
	return out
}

// TestVariantsKeepLoops interprets each variant that admits a launch. It must give the
// plain kernel's fault or result, and no load that it starts early may stray.
func TestVariantsKeepLoops(t *testing.T) {
	var unrolled, disjoint, faulting share
	for batch := range slices.Chunk(seeds(t, 100), 50) {
		cases, text := looping(batch)
		p, err := compiler.Load(compiler.Config{Package: sources.Package{Files: []sources.File{{Name: "k.go", Text: text}}}})
		must(t, err)
		m, err := p.Compile(t.Context(), p.Kernels()...)
		must(t, err)
		must(t, m.AddGPUVariants(t.Context()))
		for i, k := range m.Kernels {
			variants, err := k.CPUVariants(t.Context())
			must(t, err)
			variants = slices.DeleteFunc(append(variants, k.Variants...), func(v compiler.Variant) bool {
				return v.Coarsening > 0 || v.Body.Contains(func(v *ir.Value) bool { return v.Op.Level() == ir.GPU })
			})
			unrolled.add(k.Variants[0].Body.Contains(func(v *ir.Value) bool { return v.Op == ir.Loop && v.NoUnroll }))
			disjoint.add(k.Variants[0].Objects[0].Disjoint)
			for _, l := range loopLaunches(batch[i], 8) {
				want, fault := l.interpret(k.Plain)
				for _, v := range variants {
					if v.Guard.FailedPrecondition(&guard.Launch{Block: l.block(v.Kernel), Group: v.Group, Buffers: &l}) != "" {
						continue
					}
					faulting.add(fault != exec.NoFault)
					if got, gotFault := l.interpret(watched(v.Kernel)); gotFault != fault || !slices.Equal(got, want) {
						t.Fatalf("with n %d, m %d and the buffers %v, the fault is %x, want %x, or the results differ:\n%s\n%s",
							l.n, l.m, l.buffers, gotFault, fault, cases[i].Source, v)
					}
				}
			}
		}
	}
	unrolled.want(t, "kernels with an unrolled loop", 30, 100)
	disjoint.want(t, "kernels with a variant for disjoint buffers", 30, 100)
	faulting.want(t, "admitted launches that fault", 10, 70)
}

// withGPU returns the devices to check, of which at least one gets a GPU's variants.
func withGPU(t *testing.T) []*lockstep.Device {
	devices := devicetest.Checked(t)
	if !slices.ContainsFunc(devices, func(dev *lockstep.Device) bool { return dev.Info().Kind == backend.GPU }) {
		devices = append(slices.Clone(devices), devicetest.Open(t, devicetest.AsGPU))
	}
	return devices
}

func TestDevicesAgreeOnLoops(t *testing.T) {
	devices, reference := withGPU(t), devicetest.Open(t, "cpu:reference")
	for batch := range slices.Chunk(seeds(t, 4), max(*programFlag, 1)) {
		cases, text := looping(batch)
		outcomes := func(dev *lockstep.Device) (all [][]string) {
			p, err := dev.Build(t.Context(), lockstep.GoSource("k.go", text))
			must(t, err)
			defer p.Close()
			for i, c := range cases {
				k, err := p.Kernel(c.Name)
				must(t, err)
				all = append(all, nil)
				for _, l := range loopLaunches(batch[i], 6) {
					all[i] = append(all[i], l.run(t, dev, k))
				}
			}
			return all
		}
		want := outcomes(reference)
		for _, dev := range devices {
			for i, got := range outcomes(dev) {
				if !slices.Equal(got, want[i]) {
					t.Errorf("%s:\n got %q\nwant %q, on\n%s", dev.Info().ID, got, want[i], cases[i].Source)
				}
			}
		}
	}
}

// run returns the launch's fault, or a digest of its memory.
func (l *loopLaunch) run(t *testing.T, dev *lockstep.Device, k *lockstep.Kernel) string {
	s := dev.Stream()
	memory, err := lockstep.Upload(s, l.memory)
	must(t, err)
	defer memory.Close()
	var args []any
	for i, b := range l.buffers {
		part, err := memory.Slice(b.from, b.to)
		must(t, err)
		if args = append(args, part); i == 3 {
			args[i], err = lockstep.Reinterpret[float32](part)
			must(t, err)
		}
	}
	must(t, k.Launch(s, lockstep.Grid(loopThreads), append(args, l.n, l.m)...))
	after, err := lockstep.Download(t.Context(), s, memory)
	if fault, ok := errors.AsType[*lockstep.FaultError](err); ok {
		return fmt.Sprint(fault.Position, fault.Thread, fault.Message)
	}
	must(t, err)
	digest := crc32.NewIEEE()
	must(t, binary.Write(digest, binary.LittleEndian, after))
	return fmt.Sprint(digest.Sum32())
}

// TestCoarsenedThreadsFault has a grid so large that one of a GPU's threads does the work of four.
func TestCoarsenedThreadsFault(t *testing.T) {
	const text = `package k
import "github.com/lockstep-go/lockstep/kernel"
//lockstep:kernel
func k(t kernel.Thread, dst, src, rows []int32, w int) { dst[t.Y()*w+t.X()] += src[int(rows[t.Y()])*w+t.X()] }`
	const w, h = 256, 256
	for _, dev := range withGPU(t) {
		p, err := dev.Build(t.Context(), lockstep.GoSource("k.go", text))
		must(t, err)
		k, err := p.Kernel("k")
		must(t, err)
		s, rows := dev.Stream(), make([]int32, h)
		rows[9], rows[200] = 1, 1
		for _, length := range []int{w + 100, w + 101, w + 103, 2 * w} {
			var buffers [3]*lockstep.Buffer[int32]
			for i, content := range [][]int32{make([]int32, w*h), slices.Repeat([]int32{1}, length), rows} {
				buffers[i], err = lockstep.Upload(s, content)
				must(t, err)
			}
			must(t, k.Launch(s, lockstep.Grid(w, h), buffers[0], buffers[1], buffers[2], w))
			got, err := lockstep.Download(t.Context(), s, buffers[0])
			fault, _ := errors.AsType[*lockstep.FaultError](err)
			if length == 2*w && !slices.Equal(got, slices.Repeat([]int32{1}, w*h)) ||
				length < 2*w && (fault == nil || fault.Thread != [3]int{length - w, 9, 0} || fault.Index != length) {
				t.Errorf("%s, with %d elements: the result is wrong, or the error %v", dev.Info().ID, length, err)
			}
			must(t, errors.Join(buffers[0].Close(), buffers[1].Close(), buffers[2].Close()))
		}
		must(t, p.Close())
	}
}

package legalize

import (
	"math"
	"slices"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/compiler/analysis"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/compiler/passes"
)

// serializes reports whether [serializeGroups] is to try k.
func serializes(k *ir.Kernel, t Target) bool { return t.SerialStack > 0 && k.Coarsening <= 1 }

// widenPositions has positions computed in 64 bits, so that a vectoriser need not prove
// that addresses do not wrap. Integers that are known to be small are converted to floats
// from 32 bits, since only those have a vector instruction on every CPU.
func widenPositions(k *ir.Kernel) *ir.Kernel {
	bounds := analysis.Ranges(k)
	out := ir.Rewrite(k, func(c *ir.Copier, v *ir.Value) bool {
		if v.Op != ir.SToFloat || v.Args[0].Type != ir.I64 || !bounds.Operand(v, 0).Within(analysis.Full(ir.I32)) {
			return false
		}
		c.Set(v, c.Convert(ir.SToFloat, v.Type, c.Convert(ir.Narrow, ir.I32, c.Get(v.Args[0]))))
		return true
	})
	out.Small = false
	return out
}

// serializeGroups makes a kernel in which one of the device's threads does the work of a
// whole group, with a loop over the group's threads for the code between any two barriers.
//
// A driver for a CPU does that too, but it knows neither which values are uniform nor that
// buffers are disjoint. Here control that the whole group follows stays outside the loops over
// threads, which leaves those innermost and simple enough to vectorise.
//
// A kernel that uses groups is returned as it is if it would need too much stack, or
// if it must be flattened and has many barriers.
func serializeGroups(k *ir.Kernel, t Target) *ir.Kernel {
	if !serializes(k, t) {
		return k
	}
	attempt := func(k *ir.Kernel, interchange bool, segments int) *ir.Kernel {
		if plan := planSerial(k, interchange); plan != nil && len(plan.segments) <= segments {
			if out, stack := plan.emit(); stack <= t.SerialStack {
				return out
			}
		}
		return nil
	}
	lowered := collectivesAsBarriers(k)
	for _, interchange := range []bool{true, false} {
		if out := attempt(lowered, interchange, math.MaxInt); out != nil {
			return out
		}
	}
	// Once they have program counters, threads that fault or part follow the same control.
	flat := collectivesAsBarriers(flattenBarriers(k, Target{Barriers: Unconditional}))
	if out := attempt(flat, false, maxFlatSegments); out != nil {
		return out
	}
	return k
}

// maxFlatSegments bounds the segments of a flattened kernel. LLVM is slow to build their loops.
const maxFlatSegments = 12

type serializer struct {
	*ir.Copier
	*serialPlan
	stack int // the bytes that stand in for shared memory, and for threads' registers and stacks

	scalars    *variables                // for uniform values
	arrays     map[*ir.Value]*ir.Object  // for the others, with an element for each thread
	variables  map[uint64]*ir.Object     // likewise, for the old kernel's variables
	objects    map[*ir.Object]*ir.Object // for its shared and private objects
	width      *ir.Value                 // the threads of a row
	row        *ir.Value                 // without groups, the block around the code for one
	position   [3]*ir.Value              // of the current thread in its group
	thread     *ir.Value                 // its index in the arrays
	threadExit *ir.Value                 // the block around its part of the current segment
}

// emit returns the kernel, and the bytes of stack that it needs beyond those of one thread.
func (p *serialPlan) emit() (out *ir.Kernel, stack int) {
	s := &serializer{
		serialPlan: p, scalars: newVariables(p.k),
		arrays: map[*ir.Value]*ir.Object{}, variables: map[uint64]*ir.Object{}, objects: map[*ir.Object]*ir.Object{},
	}
	out = p.k.Blank()
	out.Serial = true
	ir.Build(out, func(b *ir.Builder) {
		s.Copier, b.Pos = b.Copier(p.k, s.rewrite), p.k.Body[0].Pos
		l := launch{b, ir.MemI64}
		if p.k.UsesGroups {
			s.width = l.groupSize(0)
			s.region(p.k.Body)
			return
		}
		// No thread can tell its group, so each row runs by itself, and ends at the grid's edge.
		inGrid := func(axis int) *ir.Value {
			return b.Op(ir.MinU, l.groupSize(axis), b.Op(ir.Sub, l.gridSize(axis), b.Op(ir.Mul, l.group(axis), l.groupSize(axis))))
		}
		s.width = inGrid(0)
		s.repeat(inGrid(2), false, func(z *ir.Value) {
			s.repeat(inGrid(1), false, func(y *ir.Value) {
				b.Block(func(self *ir.Value) {
					s.row, s.position[1], s.position[2] = self, y, z
					s.region(p.k.Body)
				})
			})
		})
	})
	out.Objects = slices.DeleteFunc(out.Objects, func(o *ir.Object) bool { return s.objects[o] != nil })
	return passes.DCE(out), s.stack
}

// repeat appends a loop from 0 up to n, which is not zero.
func (s *serializer) repeat(n *ir.Value, parallel bool, body func(i *ir.Value)) {
	if n.Is(1) {
		body(s.Zero(ir.I64))
		return
	}
	s.Loop([]*ir.Value{s.Zero(ir.I64)}, func(self *ir.Value) {
		self.Parallel = parallel
		body(self.Params[0])
		next := s.OpInt(ir.Add, self.Params[0], 1)
		s.If(s.Op(ir.LtU, next, n), nil, func(*ir.Value) { s.Break(self) })
		s.Continue(self, next)
	})
}

// region appends a region that the whole group runs together.
func (s *serializer) region(r ir.Region) {
	for _, v := range r {
		seg := s.segments[v]
		if seg == nil || !s.Reachable() {
			continue
		}
		s.segment(seg)
		s.Pos = v.Pos
		switch {
		case v.Construct != nil:
			var condition []*ir.Value
			if v.Op == ir.If {
				condition = append(condition, s.scalar(v.Args[0]))
			}
			s.CopyConstruct(v, condition, func(r ir.Region, _ *ir.Value) { s.region(r) })
		case v.Op == ir.Break:
			s.Break(s.Get(v.Target))
		case v.Op == ir.Continue:
			s.Continue(s.Get(v.Target))
		case v.Op.IsJump() && s.row != nil:
			s.Break(s.row)
		case v.Op.IsJump():
			s.Emit(ir.Value{Op: ir.Return})
		}
	}
}

// scalar returns a uniform value that an earlier segment has kept.
func (s *serializer) scalar(old *ir.Value) *ir.Value {
	if old.Op == ir.Const {
		return s.Get(old)
	}
	return s.scalars.of(old).get(s.Builder)
}

func (s *serializer) segment(seg *segment) {
	// Ahead of the loop, since its first thread may already set them for the next iteration.
	for _, v := range seg.inputs {
		if !s.Varying(v) {
			s.Set(v, s.scalar(v))
		}
	}
	s.forThreads(seg, func(self *ir.Value) {
		s.threadExit = self
		for _, v := range seg.inputs {
			if s.recomputed(v) {
				s.Region(ir.Region{v})
			} else if s.Varying(v) {
				s.Set(v, s.load(s.array(v), v.Type))
			}
		}
		for i, v := range seg.code {
			s.Region(seg.code[i : i+1])
			for _, d := range v.Defines() {
				if s.kept[d.ID] && s.Reachable() {
					s.keep(d, s.Get(d))
				}
			}
		}
		s.pass(seg.end)
	})
}

// forThreads appends a block for each thread, or else for the first alone.
func (s *serializer) forThreads(seg *segment, body func(self *ir.Value)) {
	l, width := launch{s.Builder, ir.MemI64}, s.Int(ir.I64, 1)
	rows := width
	if seg.perThread {
		width = s.width
	}
	if seg.perThread && s.row == nil {
		rows = s.Op(ir.Mul, l.groupSize(1), l.groupSize(2))
	}
	s.repeat(rows, false, func(row *ir.Value) {
		if s.row == nil {
			s.position[1], s.position[2] = row, s.Zero(ir.I64)
			if s.k.Group[2] != 1 {
				s.position[1], s.position[2] = s.Op(ir.RemU, row, l.groupSize(1)), s.Op(ir.DivU, row, l.groupSize(1))
			}
		}
		first := s.Op(ir.Mul, row, width)
		if row.Is(0) {
			first = row
		}
		s.repeat(width, seg.parallel, func(x *ir.Value) {
			s.position[0], s.thread = x, s.Op(ir.Add, first, x)
			s.Block(body)
		})
	})
}

// pass keeps what a jump or the entry of a loop passes to its receivers.
func (s *serializer) pass(v *ir.Value) {
	for i, to := range receivers(v) {
		if to != v.Args[i] && s.Reachable() {
			s.keep(to, s.Get(v.Args[i]))
		}
	}
}

// keep keeps the thread's x, as the old value, for later segments.
func (s *serializer) keep(old, x *ir.Value) {
	if s.Varying(old) {
		s.store(s.array(old), x)
	} else {
		s.scalars.of(old).set(s.Builder, x)
	}
}

func (s *serializer) rewrite(c *ir.Copier, v *ir.Value) bool {
	switch {
	case v.Op == ir.LocalID:
		c.Set(v, s.position[v.Imm])
	case v.Op == ir.Return, v.Op.IsJump() && v.Target != nil && s.together[v.Target.ID]:
		s.pass(v) // it leads where the segment ends
		c.Break(s.threadExit)
	case v.Op == ir.GetVar:
		c.Set(v, s.load(s.variable(v.Imm, v.Type), v.Type))
	case v.Op == ir.SetVar:
		s.store(s.variable(v.Imm, v.Args[0].Type), c.Get(v.Args[0]))
	case v.Op == ir.Declare:
	case v.Op.IsAccess() && (v.Obj.Space == ir.Shared || s.replicated[v.Obj]):
		s.access(v)
	default:
		return false
	}
	return true
}

// access appends an access to shared memory, or to a private object of which each thread has a copy.
func (s *serializer) access(v *ir.Value) {
	args, size := s.GetAll(v.Args), v.Obj.Size
	if v.Obj.Space == ir.Private {
		size = (size + 7) &^ 7
		args[0], size = s.Op(ir.Add, s.OpInt(ir.Mul, s.thread, int64(size)), args[0]), size*maxThreads(s.k)
	}
	if s.objects[v.Obj] == nil {
		s.objects[v.Obj] = s.allocate(v.Obj.Name, size)
	}
	o := s.objects[v.Obj]
	if !v.Op.IsAtomic() {
		s.Set(v, s.Emit(ir.Value{Op: v.Op, Type: v.Type, Mem: v.Mem, Obj: o, Args: args}))
		return
	}
	old, updated := load(s.Builder, o, v.Mem, args[0]), args[1]
	if v.Op == ir.AtomicCAS {
		updated = s.Op(ir.Select, s.Op(ir.Eq, old, args[1]), args[2], old)
	} else if v.Op.IsReduction() {
		updated = s.Op(v.Op.Combiner(), old, args[1])
	}
	store(s.Builder, o, v.Mem, args[0], updated)
	s.Set(v, old)
}

// maxThreads returns the most threads that a group of k can have.
func maxThreads(k *ir.Kernel) int {
	if k.Group == [3]int{} {
		return backend.MaxGroupSize
	}
	return k.Group[0] * k.Group[1] * k.Group[2]
}

func (s *serializer) allocate(name string, size int) *ir.Object {
	s.stack += size
	return addPrivate(s.Kernel, name, size)
}

// elements says how a value lies in an array. A Bool takes a word, like most values beside it in a vector loop.
var elements = map[ir.Type]ir.Mem{
	ir.Bool: ir.MemI32, ir.I32: ir.MemI32, ir.I64: ir.MemI64, ir.F32: ir.MemF32, ir.F64: ir.MemF64, ir.Vec2: ir.MemVec2, ir.Vec4: ir.MemVec4,
}

func (s *serializer) newArray(t ir.Type) *ir.Object {
	const cacheLine = 64 // or a thread's elements would all compete for one set of the cache
	return s.allocate("", elements[t].Size()*maxThreads(s.k)+cacheLine)
}

func (s *serializer) array(old *ir.Value) *ir.Object {
	if s.arrays[old] == nil {
		s.arrays[old] = s.newArray(old.Type)
	}
	return s.arrays[old]
}

func (s *serializer) variable(number uint64, t ir.Type) *ir.Object {
	if s.variables[number] == nil {
		s.variables[number] = s.newArray(t)
	}
	return s.variables[number]
}

// load returns the current thread's element of an array.
func (s *serializer) load(array *ir.Object, t ir.Type) *ir.Value {
	x := load(s.Builder, array, elements[t], s.OpInt(ir.Mul, s.thread, int64(elements[t].Size())))
	if t == ir.Bool {
		return s.OpInt(ir.Ne, x, 0)
	}
	return x
}

func (s *serializer) store(array *ir.Object, x *ir.Value) {
	mem := elements[x.Type]
	if x.Type == ir.Bool {
		x = asWord(s.Builder, x)
	}
	store(s.Builder, array, mem, s.OpInt(ir.Mul, s.thread, int64(mem.Size())), x)
}

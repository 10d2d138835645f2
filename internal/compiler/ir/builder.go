package ir

import "slices"

// A Builder appends values to a kernel. It folds constants, reuses equal pure
// values that are visible, and drops whatever cannot be reached.
type Builder struct {
	*Kernel
	// Pos is given to new values.
	Pos Pos
	// Simplify, if set, may return a cheaper equivalent of an arithmetic
	// operation, or nil.
	Simplify func(op Op, t Type, args []*Value) *Value

	open    []*Value       // the values of the regions that are being built, the innermost last
	ended   bool           // the innermost has its jump
	breaks  map[*Value]int // to each open construct
	visible pureTable
}

// Build fills the body of k with what body appends, and a final Return.
func Build(k *Kernel, body func(*Builder)) {
	b := &Builder{Kernel: k, breaks: map[*Value]int{}}
	body(b)
	b.Emit(Value{Op: Return})
	k.Body = b.open
}

// Reachable reports whether a value appended now could run.
func (b *Builder) Reachable() bool { return !b.ended }

// Op appends an operation whose type follows from its operands.
func (b *Builder) Op(op Op, args ...*Value) *Value {
	t := args[len(args)-1].Type
	if op.IsComparison() {
		t = Bool
	}
	return b.Emit(Value{Op: op, Type: t, Args: args})
}

// Convert appends a conversion of x to type t.
func (b *Builder) Convert(op Op, t Type, x *Value) *Value {
	return b.Emit(Value{Op: op, Type: t, Args: []*Value{x}})
}

// OpInt appends an operation on x and an integer constant.
func (b *Builder) OpInt(op Op, x *Value, n int64) *Value { return b.Op(op, x, b.Int(x.Type, n)) }

// Coord appends one of Global, GridSize, Local, Group and GroupSize.
func (b *Builder) Coord(op Op, axis int) *Value {
	return b.Emit(Value{Op: op, Type: I64, Imm: uint64(axis)})
}

// Emit appends a value like v, which is no construct, Break or Continue, and
// returns it or its equivalent.
func (b *Builder) Emit(v Value) *Value {
	if v.Op.IsAccess() && v.Obj == nil {
		if ref := v.Args[len(v.Args)-1]; ref.Op == Const && ref.Obj != nil {
			v.Obj, v.Args = ref.Obj, v.Args[:len(v.Args)-1]
		}
	}
	if known := b.fold(&v); known != nil {
		return known
	}
	if !v.Op.IsPure() {
		return b.add(v)
	}
	hash := hashOf(&v)
	same := b.visible.find(&v, hash)
	if same == nil {
		same = b.add(v)
		b.visible.insert(same, hash)
	}
	return same
}

// fold returns the outcome of v if that needs no new instruction like v.
func (b *Builder) fold(v *Value) *Value {
	switch {
	case v.Op == Check && v.Args[0].Is(1):
		return v.Args[0]
	case v.Op == Load && v.Obj != nil && v.Obj.Space == Table && v.Args[0].Op == Const:
		if at, data := v.Args[0].Imm, v.Obj.Data; at < uint64(len(data)) && v.Mem.Size() <= len(data[at:]) {
			return b.Const(v.Type, v.Mem.Decode(data[at:]))
		}
		return b.Zero(v.Type) // a check ahead of the load fails
	case v.Op.IsDivision() && v.Args[1].Is(0):
		return v.Args[1] // likewise
	case !v.Op.IsArithmetic():
		return nil
	case v.Op == Select && v.Args[0].Op == Const:
		return v.Args[2-v.Args[0].Imm]
	case !slices.ContainsFunc(v.Args, func(a *Value) bool { return a.Op != Const }):
		var x [3]uint64
		for i, a := range v.Args {
			x[i] = a.Imm
		}
		return b.Const(v.Type, Eval(v.Op, v.Type, v.Args[0].Type, x[0], x[1], x[2]))
	}
	if v.Op.IsCommutative() && v.Args[0].Op == Const {
		v.Args = []*Value{v.Args[1], v.Args[0]}
	}
	if v.Op == Add && v.Args[1].Is(0) || v.Op == Mul && v.Args[1].Is(1) {
		return v.Args[0]
	}
	if b.Simplify != nil {
		return b.Simplify(v.Op, v.Type, v.Args)
	}
	return nil
}

func (b *Builder) add(like Value) *Value {
	v := b.NewValue(like.Op, like.Type, like.Args...)
	v.Mem, v.Imm, v.Obj, v.Target, v.Construct, v.Pos = like.Mem, like.Imm, like.Obj, like.Target, like.Construct, b.Pos
	if !b.ended {
		b.open = append(b.open, v)
		b.ended = v.Op.IsJump()
	}
	return v
}

// Break leaves target. The first Break to a construct fixes its results' types.
func (b *Builder) Break(target *Value, results ...*Value) {
	if b.ended {
		return
	}
	if b.breaks[target]++; b.breaks[target] == 1 {
		for _, r := range results {
			b.AddResult(target, r.Type)
		}
	}
	b.add(Value{Op: Break, Target: target, Args: results})
}

// Continue restarts loop.
func (b *Builder) Continue(loop *Value, params ...*Value) {
	b.add(Value{Op: Continue, Target: loop, Args: params})
}

// Block appends a block and returns its results. Here and in If, a region that
// its function leaves open ends in a Break without arguments. If nothing breaks
// out of a construct, it has no results and what follows is unreachable.
func (b *Builder) Block(body func(self *Value)) []*Value {
	if b.ended {
		return nil
	}
	v, mark := b.add(Value{Op: Block, Construct: &Construct{}}), b.visible.mark()
	start := b.fill(v, body)
	if last := Region(b.open).Jump(); b.breaks[v] == 0 || b.breaks[v] == 1 && last.Target == v {
		// Nothing leaves early, so the body can stand in the block's place.
		b.open = slices.Delete(b.open, start-1, start)
		delete(b.breaks, v)
		if b.ended = last.Target != v; b.ended {
			return nil
		}
		b.open = b.open[:len(b.open)-1]
		return last.Args
	}
	v.Body = b.pop(start)
	b.visible.forget(mark)
	return b.close(v)
}

// If appends a conditional and returns its results. Either function may be nil.
func (b *Builder) If(cond *Value, then, otherwise func(self *Value)) []*Value {
	switch {
	case b.ended:
		return nil
	case cond.Is(1):
		return b.Block(then)
	case cond.Is(0):
		return b.Block(otherwise)
	}
	v, mark := b.add(Value{Op: If, Args: []*Value{cond}, Construct: &Construct{}}), b.visible.mark()
	v.Body = b.pop(b.fill(v, then))
	b.visible.forget(mark)
	v.Else = b.pop(b.fill(v, otherwise))
	b.visible.forget(mark)
	return b.close(v)
}

// Loop appends a loop whose parameters start as first, and returns its results.
// A body left open ends in a Continue without arguments.
func (b *Builder) Loop(first []*Value, body func(self *Value)) []*Value {
	if b.ended {
		return nil
	}
	v, mark := b.add(Value{Op: Loop, Construct: &Construct{}}), b.visible.mark()
	for _, x := range first {
		b.AddParam(v, x)
	}
	v.Body = b.pop(b.fill(v, body))
	b.visible.forget(mark)
	return b.close(v)
}

// fill appends a region of the construct v to b.open, and returns where it starts.
func (b *Builder) fill(v *Value, body func(*Value)) (start int) {
	start = len(b.open)
	if body != nil {
		body(v)
	}
	if v.Op == Loop {
		b.Continue(v)
	} else {
		b.Break(v)
	}
	b.ended, b.Pos = false, v.Pos
	return start
}

// pop takes the innermost region off b.open.
func (b *Builder) pop(start int) Region {
	r := slices.Clone(b.open[start:])
	b.open = b.open[:start]
	return r
}

func (b *Builder) close(v *Value) []*Value {
	if b.breaks[v] == 0 {
		b.add(Value{Op: Unreachable})
	}
	delete(b.breaks, v)
	return v.Results
}

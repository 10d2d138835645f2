package frontend

import (
	"go/token"
	"slices"

	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

// A value is the outcome of an expression.
type value struct {
	*typ
	parts []*ir.Value // the scalars, in memory order
	// held stands in for the parts of a big value: a copy that nothing else
	// refers to, or a table.
	held *lvalue
	fn   *closure
	// name may be set in an argument of a call. It is what faults call the value.
	name string
}

func scalar(t *typ, v *ir.Value) value { return value{typ: t, parts: []*ir.Value{v}} }

// An lvalue is a typed location in memory.
type lvalue struct {
	*typ
	ref, offset *ir.Value
	// checks must pass before the lvalue is used. They wait until then because
	// Go evaluates the right side of an assignment before it checks the left.
	checks []pendingCheck
}

// at returns the part of p, of type t, that starts offset bytes in.
func (l *lowerer) at(p lvalue, t *typ, offset *ir.Value) lvalue {
	return lvalue{typ: t, ref: p.ref, offset: l.Op(ir.Add, p.offset, offset), checks: slices.Clip(p.checks)}
}

func (l *lowerer) field(p lvalue, i int) lvalue {
	return l.at(p, p.fields[i].typ, l.int(p.fields[i].offset))
}

// nth returns element i of the run of values that starts with first.
func (l *lowerer) nth(first lvalue, i *ir.Value) lvalue {
	return l.at(first, first.typ, l.Op(ir.Mul, i, l.int(first.size)))
}

// target returns what a pointer points to, or the first element of a slice,
// without any check.
func (l *lowerer) target(v value, pos token.Pos) lvalue {
	return lvalue{typ: l.elem(v.typ, pos), ref: v.parts[partRef], offset: v.parts[partOffset]}
}

// deref returns what a pointer points to.
func (l *lowerer) deref(v value, pos token.Pos) lvalue {
	p := l.target(v, pos)
	p.checks = []pendingCheck{{cond: l.Op(ir.Ne, p.ref, l.Zero(ir.Ref)), pos: pos, cause: "nil pointer dereference"}}
	return p
}

// address returns a pointer to p, as a value of type t.
func (l *lowerer) address(t *typ, p lvalue) value {
	l.enforce(p.checks...)
	return value{typ: t, parts: []*ir.Value{p.ref, p.offset}}
}

func (l *lowerer) int(n int) *ir.Value { return l.Int(ir.I64, int64(n)) }

// object adds memory to the kernel, and returns it as an lvalue for a t.
func (l *lowerer) object(o *ir.Object, t *typ) lvalue {
	o.ID, o.Pos = len(l.Objects)+1, l.Pos
	l.Objects = append(l.Objects, o)
	return lvalue{typ: t, ref: l.Ref(o), offset: l.int(0)}
}

// allocate returns new private memory for n values of type t, with any content.
func (l *lowerer) allocate(name string, t *typ, n int) lvalue {
	p := l.object(&ir.Object{Space: ir.Private, Name: name, Size: n * t.size}, t)
	l.Emit(ir.Value{Op: ir.Declare, Obj: p.ref.Obj})
	return p
}

// spill returns new private memory that holds v, as a t.
func (l *lowerer) spill(name string, t *typ, v value) lvalue {
	if v.held != nil && !v.held.knownIn(ir.Table) {
		return lvalue{typ: t, ref: v.held.ref, offset: v.held.offset}
	}
	p := l.allocate(name, t, 1)
	l.store(p, v)
	return p
}

// view returns an lvalue from which v can be read.
func (l *lowerer) view(v value) lvalue {
	if v.held != nil {
		return *v.held
	}
	return l.spill("", v.typ, v)
}

// knownIn reports whether p is known to lie in the given space.
func (p lvalue) knownIn(s ir.Space) bool {
	return p.ref.Op == ir.Const && p.ref.Obj != nil && p.ref.Obj.Space == s
}

func (l *lowerer) load(p lvalue) value {
	l.enforce(p.checks...)
	p.checks = nil
	v := value{typ: p.typ}
	switch {
	case !p.big():
		l.eachScalar(p.typ, false, func(offset *ir.Value, mem ir.Mem) { v.parts = append(v.parts, l.loadAt(p, offset, mem)) })
	case p.knownIn(ir.Table):
		v.held = &p
	default:
		v.held = new(l.allocate("", p.typ, 1))
		l.store(*v.held, value{typ: p.typ, held: &p})
	}
	return v
}

func (l *lowerer) store(p lvalue, v value) {
	if v.kind == kindNil {
		l.zero(p)
		return
	}
	l.enforce(p.checks...)
	l.eachScalar(p.typ, false, func(offset *ir.Value, mem ir.Mem) {
		if v.held != nil {
			l.storeAt(p, offset, mem, l.loadAt(*v.held, offset, mem))
		} else {
			l.storeAt(p, offset, mem, v.parts[0])
			v.parts = v.parts[1:]
		}
	})
	l.zeroPadding(p)
}

func (l *lowerer) zero(p lvalue) {
	l.enforce(p.checks...)
	l.eachScalar(p.typ, false, l.zeroAt(p))
	l.zeroPadding(p)
}

// zeroPadding skips private memory, where nothing can see padding.
func (l *lowerer) zeroPadding(p lvalue) {
	if p.plain && !p.knownIn(ir.Private) {
		l.eachScalar(p.typ, true, l.zeroAt(p))
	}
}

func (l *lowerer) zeroAt(p lvalue) func(*ir.Value, ir.Mem) {
	return func(offset *ir.Value, mem ir.Mem) { l.storeAt(p, offset, mem, l.Zero(mem.Type())) }
}

func (l *lowerer) loadAt(p lvalue, offset *ir.Value, mem ir.Mem) *ir.Value {
	return l.Emit(ir.Value{Op: ir.Load, Type: mem.Type(), Mem: mem, Args: []*ir.Value{l.Op(ir.Add, p.offset, offset), p.ref}})
}

func (l *lowerer) storeAt(p lvalue, offset *ir.Value, mem ir.Mem, v *ir.Value) {
	l.Emit(ir.Value{Op: ir.Store, Mem: mem, Args: []*ir.Value{l.Op(ir.Add, p.offset, offset), v, p.ref}})
}

// eachScalar calls f for each scalar of a t, in memory order, or for each piece
// of its padding. For a big array it calls f inside a loop.
func (l *lowerer) eachScalar(t *typ, padding bool, f func(offset *ir.Value, mem ir.Mem)) {
	l.walk(t, l.int(0), padding, true, f)
}

func (l *lowerer) walk(t *typ, offset *ir.Value, padding, loops bool, f func(*ir.Value, ir.Mem)) {
	l.spend(token.NoPos)
	switch {
	case padding && t.filled == t.size, !padding && t.scalars == 0:
	case t.kind == kindArray:
		element := func(i *ir.Value) {
			l.walk(t.elem, l.Op(ir.Add, offset, l.Op(ir.Mul, i, l.int(t.elem.size))), padding, loops, f)
		}
		if loops && (t.big() || t.scalars == 0) {
			l.count(l.int(t.len), element)
			return
		}
		for i := range t.len {
			element(l.int(i))
		}
	case t.fields == nil:
		f(offset, t.mem)
	default:
		end := 0
		gap := func(until int) {
			for padding && end < until {
				mem := ir.MemU8
				if t.align >= 4 && end%4 == 0 && end+4 <= until {
					mem = ir.MemI32
				}
				l.spend(token.NoPos)
				f(l.Op(ir.Add, offset, l.int(end)), mem)
				end += mem.Size()
			}
		}
		for _, field := range t.fields {
			if !field.blank {
				gap(field.offset)
				l.walk(field.typ, l.Op(ir.Add, offset, l.int(field.offset)), padding, loops, f)
				end = field.offset + field.size
			}
		}
		gap(t.size)
	}
}

// count appends a loop that runs body with i from 0 up to n.
func (l *lowerer) count(n *ir.Value, body func(i *ir.Value)) {
	l.Loop([]*ir.Value{l.int(0)}, func(loop *ir.Value) {
		i := loop.Params[0]
		l.If(l.Op(ir.LtS, i, n), nil, func(*ir.Value) { l.Break(loop) })
		body(i)
		l.Continue(loop, l.OpInt(ir.Add, i, 1))
	})
}

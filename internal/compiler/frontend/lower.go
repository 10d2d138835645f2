package frontend

import (
	"go/token"
	"go/types"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/kernel"
)

// A Lowered is a kernel as the front end leaves it.
type Lowered struct {
	*ir.Kernel
	// Waived holds the sites whose checks the kernel's directive turns off.
	Waived map[uint64]bool
}

// An Evaluator runs one thread of a lowered kernel whose only parameter is a
// buffer, and so computes a table.
type Evaluator func(k *ir.Kernel, buffer []byte) error

// A lowerer translates one kernel.
type lowerer struct {
	*ir.Builder
	pkg      *Package
	evaluate Evaluator
	frame    *frame

	types       map[types.Type]*typ
	tables      map[*types.Var]lvalue
	tableBytes  int
	sites       map[backend.Site]uint64
	bounds      map[uint64]bool // the sites of bounds checks
	printBuffer *lvalue

	steps, loops, calls, depth int
}

// Lower translates the kernel that a name such as "saxpy" or "halve[uint8]"
// stands for. Its errors are [backend.SourceError].
func (p *Package) Lower(name string, evaluate Evaluator) (_ *Lowered, err error) {
	d, typeArgs, err := p.find(name)
	if err != nil {
		return nil, err
	}
	defer catch(&err)
	k := &ir.Kernel{Name: name, Group: d.group, UsesGroups: d.group != [3]int{}}
	l := p.build(k, evaluate, p.units[p.Types], func(l *lowerer) {
		l.Pos = d.Func.Pos()
		fn := l.function(d.Func, typeArgs)
		var args []value
		for v := range d.Func.Signature().Params().Variables() {
			t := l.layOut(fn.env.subst(v.Type()), v.Pos())
			if len(args) == 0 {
				args = append(args, value{typ: t})
			} else {
				args = append(args, l.parameter(v, t))
			}
		}
		l.invoke(fn, args, d.Func.Pos())
	})
	if n := k.Group[0] * k.Group[1] * k.Group[2]; k.UsesSubgroups && n%kernel.SubgroupSize != 0 {
		l.refuse(d.Func.Pos(), "kernel %s uses subgroups, so its group of %d threads must be a multiple of %d", name, n, kernel.SubgroupSize)
	}
	if !d.unchecked {
		l.bounds = nil
	}
	return &Lowered{Kernel: k, Waived: l.bounds}, nil
}

// build fills k with what body lowers, as code of u.
func (p *Package) build(k *ir.Kernel, evaluate Evaluator, u *unit, body func(*lowerer)) *lowerer {
	l := &lowerer{
		pkg: p, evaluate: evaluate, frame: &frame{unit: u},
		types: map[types.Type]*typ{}, tables: map[*types.Var]lvalue{},
		sites: map[backend.Site]uint64{}, bounds: map[uint64]bool{},
	}
	k.BlockSize = backend.BlockHeaderSize
	ir.Build(k, func(b *ir.Builder) {
		l.Builder = b
		body(l)
	})
	return l
}

// parameter adds v to the signature, and returns the argument given for it.
func (l *lowerer) parameter(v *types.Var, t *typ) value {
	l.Pos = v.Pos()
	data := t
	if t.kind == kindSlice {
		data = l.elem(t, v.Pos())
	}
	switch {
	case !data.plain:
		l.refuse(v.Pos(), "a kernel cannot take a %s: pass numbers, bools, arrays and structs of those, and slices of such values", t)
	case t.kind == kindSlice && data.size == 0:
		l.refuse(v.Pos(), "the elements of %s take no memory; pass its length as an int", t)
	}
	param := backend.Param{Name: v.Name(), Type: types.TypeString(t.goType, l.qualifier), Layout: data.layout(), Size: data.size}
	if t.kind == kindSlice {
		first := l.buffer(param, data)
		n := l.Emit(ir.Value{Op: ir.Len, Type: ir.I64, Obj: first.ref.Obj})
		return value{typ: t, parts: []*ir.Value{first.ref, first.offset, n, n}}
	}
	start, p := l.addParam(param, t.size), l.allocate(v.Name(), t, 1)
	l.walk(t, l.int(0), false, false, func(offset *ir.Value, mem ir.Mem) {
		l.storeAt(p, offset, mem, l.Emit(ir.Value{Op: ir.Arg, Type: mem.Type(), Mem: mem, Imm: uint64(start) + offset.Imm}))
	})
	if t.big() {
		return value{typ: t, held: &p}
	}
	return l.load(p)
}

// buffer adds a buffer parameter, and returns its first element.
func (l *lowerer) buffer(param backend.Param, elem *typ) lvalue {
	param.Buffer = true
	o := &ir.Object{Space: ir.Buffer, Name: param.Name, Size: elem.size, Index: l.buffers()}
	o.Offset = l.addParam(param, 2*intType.size)
	return l.object(o, elem)
}

func (l *lowerer) buffers() (n int) {
	for _, p := range l.Params {
		if p.Buffer {
			n++
		}
	}
	return n
}

// addParam gives param size bytes of the argument block, and returns where.
func (l *lowerer) addParam(param backend.Param, size int) int {
	param.Offset = l.BlockSize
	l.Params, l.BlockSize = append(l.Params, param), l.BlockSize+roundUp(size, 8)
	if pointers := l.buffers() + 1; 8*pointers+l.BlockSize > MaxParamBytes {
		l.refuse(l.Pos, "the kernel's arguments take more than %d bytes; pass large values in a slice", MaxParamBytes)
	}
	return param.Offset
}

// userPos returns pos, or inside a built-in package the call that led there.
func (l *lowerer) userPos(pos token.Pos) token.Pos {
	switch {
	case l.frame.builtin:
		return l.frame.callPos
	case pos.IsValid():
		return pos
	default:
		return l.Pos
	}
}

// spend counts one step of work, at pos if that is valid.
func (l *lowerer) spend(pos token.Pos) {
	l.Pos = l.userPos(pos)
	if l.steps++; l.steps > MaxSteps || l.NumValues() > MaxSteps {
		l.refuse(pos, "the kernel is past %d operations once its calls are inlined; use loops, or split it", MaxSteps)
	}
}

// enter starts on an expression or statement. The caller defers leave.
func (l *lowerer) enter(pos token.Pos) {
	l.spend(pos)
	if l.depth++; l.depth > MaxSyntaxDepth {
		l.refuse(pos, "code is nested more than %d deep once its calls are inlined; use variables or loops", MaxSyntaxDepth)
	}
}

func (l *lowerer) leave() { l.depth-- }

// A pendingCheck is a condition that a thread must meet, or fault.
type pendingCheck struct {
	cond   *ir.Value
	pos    token.Pos
	cause  string
	bounds bool // the unchecked option waives it
}

// enforce appends the checks, and gives each its site.
func (l *lowerer) enforce(checks ...pendingCheck) {
	for _, c := range checks {
		if c.cond.Is(1) || !l.Reachable() {
			continue
		}
		l.Pos = l.userPos(c.pos)
		site := backend.Site{Position: l.pkg.Position(l.Pos), Cause: c.cause}
		i, ok := l.sites[site]
		if !ok {
			i = uint64(len(l.Sites))
			l.sites[site], l.bounds[i], l.Sites = i, c.bounds, append(l.Sites, site)
		}
		l.Emit(ir.Value{Op: ir.Check, Imm: i, Args: []*ir.Value{c.cond}})
	}
}

// qualifier spells packages as the kernel's own source would.
func (l *lowerer) qualifier(p *types.Package) string {
	if p == l.pkg.Types {
		return ""
	}
	return p.Name()
}

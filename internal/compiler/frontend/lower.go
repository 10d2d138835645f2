package frontend

import (
	"go/ast"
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

	types        map[types.Type]*typ
	tables       map[*types.Var]lvalue
	tableBytes   int
	initializing []*types.Var // the tables that wait for this code
	sites        map[backend.Site]uint64
	bounds       map[uint64]bool                          // the sites of bounds checks
	changed      map[*ast.BlockStmt]map[types.Object]bool // see [lowerer.changes]
	printBuffer  *lvalue

	steps, loops, calls, depth, buffers int
}

// Lower translates the kernel that a name such as "saxpy" or "halve[uint8]"
// stands for. Its errors are [backend.SourceError].
func (p *Package) Lower(name string, evaluate Evaluator) (_ *Lowered, err error) {
	d, typeArgs, err := p.find(name)
	if err != nil {
		return nil, err
	}
	defer catch(&err)
	k := &ir.Kernel{Name: name, Group: d.group, Registers: d.registers, UsesGroups: d.group != [3]int{}, Locate: sourceMap{p.fset, p.files}.line}
	l := p.build(k, evaluate, p.units[p.Types], func(l *lowerer) {
		l.Pos = ir.Pos{At: d.Func.Pos()}
		fn := l.function(d.Func, typeArgs)
		var args []value
		for v := range fn.sig.Params().Variables() {
			t := l.layOut(fn.env.subst(v.Type()), v.Pos())
			if len(args) == 0 {
				args = append(args, value{typ: t})
			} else {
				args = append(args, l.parameter(len(args), v, t))
			}
		}
		l.invoke(fn, args, token.NoPos)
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
		sites: map[backend.Site]uint64{}, bounds: map[uint64]bool{}, changed: map[*ast.BlockStmt]map[types.Object]bool{},
	}
	k.BlockSize = backend.BlockHeaderSize
	ir.Build(k, func(b *ir.Builder) {
		l.Builder = b
		body(l)
	})
	return l
}

// userPos returns pos, or inside a built-in package the call that led there.
func (l *lowerer) userPos(pos token.Pos) ir.Pos {
	switch {
	case l.frame.builtin:
		return l.frame.callPos
	case pos.IsValid():
		return ir.Pos{At: pos, Caller: l.frame.call}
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

// qualifier spells packages as the kernel's own source would.
func (l *lowerer) qualifier(p *types.Package) string {
	if p == l.pkg.Types {
		return ""
	}
	return p.Name()
}

package frontend

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/sources"
)

// table returns the lvalue of a package-level variable that is used at pos, or
// of its first element if it is a slice.
func (l *lowerer) table(v *types.Var, pos token.Pos) lvalue {
	if p, ok := l.tables[v]; ok {
		return p
	}
	t := l.layOut(v.Type(), pos)
	if t.kind == kindSlice {
		t = l.elem(t, pos)
	}
	if !t.plain || t.size == 0 && v.Type() != t.goType {
		l.refuse(pos, "package-level variable %s cannot be a table: a table holds numbers, bools, arrays and structs, or is a slice of those", v.Name())
	}
	data, known := l.pkg.tables.Load(v)
	if !known {
		data, _ = l.pkg.tables.LoadOrStore(v, l.initialValue(v, pos))
	}
	o := &ir.Object{Space: ir.Table, Name: v.Name(), Data: data.([]byte)}
	o.Size = len(o.Data)
	l.tableBytes += o.Size
	l.limitTables(l.tableBytes, pos)
	l.tables[v] = l.object(o, t)
	l.Tables = append(l.Tables, sources.TableName(v.Pkg().Path(), v.Name()))
	return l.tables[v]
}

func (l *lowerer) limitTables(bytes int, pos token.Pos) {
	if bytes > MaxTableBytes {
		l.refuse(pos, "the kernel's tables take more than %d bytes; pass large ones as slices", MaxTableBytes)
	}
}

// initialValue returns the bytes of a table. It reads constants straight from
// the source. Any other initializer becomes a kernel that stores its value in a
// buffer, so a table is computed by the same rules as everything else.
func (l *lowerer) initialValue(v *types.Var, pos token.Pos) (data []byte) {
	if slices.Contains(l.initializing, v) { // the type checker cannot tell, if it has not seen the bodies
		l.refuse(v.Pos(), "initialization cycle for %s", v.Name())
	}
	u := l.pkg.units[v.Pkg()]
	var init ast.Expr
	for _, in := range u.InitOrder {
		for _, lhs := range in.Lhs {
			if lhs == v && len(in.Lhs) > 1 {
				l.refuse(v.Pos(), "table %s needs an initializer of its own", v.Name())
			} else if lhs == v {
				init = in.Rhs
			}
		}
	}
	k, constant := &ir.Kernel{Name: v.Name()}, true
	l.pkg.build(k, l.evaluate, u, func(sub *lowerer) {
		sub.initializing = append(slices.Clip(l.initializing), v)
		t := sub.layOut(v.Type(), v.Pos())
		literal, _ := ast.Unparen(init).(*ast.CompositeLit)
		if t.kind == kindSlice {
			if literal == nil {
				l.refuse(v.Pos(), "table %s is a slice, so it needs a slice literal; or make it an array", v.Name())
			}
			t = sub.backingArray(literal, t)
		}
		l.limitTables(t.size, pos)
		data = make([]byte, t.size)
		if constant = init == nil || t.size == 0 || sub.encode(data, t, init); constant {
			return
		}
		out := sub.buffer(backend.Param{Size: t.size}, t)
		if literal != nil {
			sub.fill(out, literal)
		} else {
			sub.store(out, sub.expr(init))
		}
	})
	if constant {
		return data
	}
	if k.UsesGroups || k.Prints != nil {
		l.refuse(v.Pos(), "the initializer of table %s cannot print or use a thread", v.Name())
	}
	if err := l.evaluate(k, data); err != nil {
		l.refuse(v.Pos(), "cannot compute table %s: %v", v.Name(), err)
	}
	return data
}

// Initializers returns a kernel for each initializer in p that calls a function.
// It leaves out those that break a kernel's rules, as one that no kernel reads may.
func (p *Package) Initializers(evaluate Evaluator) (kernels []*ir.Kernel) {
	u := p.units[p.Types]
	lower := func(k *ir.Kernel, e ast.Expr) (err error) {
		defer catch(&err)
		p.build(k, evaluate, u, func(l *lowerer) { l.exprs([]ast.Expr{e}) })
		return nil
	}
	for _, in := range u.InitOrder {
		if k := (&ir.Kernel{Name: in.Lhs[0].Name()}); hasCall(in.Rhs) && lower(k, in.Rhs) == nil {
			kernels = append(kernels, k)
		}
	}
	return kernels
}

func hasCall(e ast.Expr) bool {
	for n := range ast.Preorder(e) {
		if _, ok := n.(*ast.CallExpr); ok {
			return true
		}
	}
	return false
}

// encode writes e to data if it is a constant or a literal of constants.
func (l *lowerer) encode(data []byte, t *typ, e ast.Expr) bool {
	if c := l.frame.Types[e].Value; c != nil {
		mem := t.mem
		if t.kind == kindComplex {
			mem = t.fields[0].mem
		}
		for i, v := range l.constant(t, c).parts {
			mem.Encode(data[i*mem.Size():], v.Imm)
		}
		return true
	}
	literal, ok := ast.Unparen(e).(*ast.CompositeLit)
	if !ok {
		return false
	}
	for i, element := range l.elements(literal, t) {
		if part, ok := t.part(i); ok && !l.encode(data[part.offset:], part.typ, element) {
			return false
		}
	}
	return true
}

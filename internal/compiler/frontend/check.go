package frontend

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"reflect"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/bounds"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

// A pendingCheck is a condition that a thread must meet, or fault.
type pendingCheck struct {
	cond   *ir.Value
	pos    token.Pos
	cause  string
	bounds bool // the unchecked option waives it

	// The rest is for a fault that shows values, as in [backend.Site].
	values []*ir.Value
	format string
	typ    reflect.Kind
	name   string
}

// enforce appends the checks, and gives each its site.
func (l *lowerer) enforce(checks ...pendingCheck) {
	for _, c := range checks {
		if c.cond.Is(1) || !l.Reachable() {
			continue
		}
		l.Pos = l.userPos(c.pos)
		site := backend.Site{Position: l.pkg.Position(l.Pos.At), Caller: l.Pos.Caller, Cause: c.cause, Format: c.format, Type: c.typ, Name: c.name}
		i, ok := l.sites[site]
		if !ok {
			i = uint64(len(l.Sites))
			l.sites[site], l.bounds[i], l.Sites = i, c.bounds, append(l.Sites, site)
		}
		l.Emit(ir.Value{Op: ir.Check, Imm: i, Args: append([]*ir.Value{c.cond}, c.values...)})
	}
}

// boundsCheck compares the integer x with an I64 limit that is not negative. The
// name is that of what is indexed, sliced or converted.
func (l *lowerer) boundsCheck(check bounds.Check, name string, x value, limit *ir.Value, pos token.Pos) pendingCheck {
	op, typ := ir.LeU, reflect.Int
	switch check {
	case bounds.Index:
		op = ir.LtU
	case bounds.Conversion:
		op = ir.LeS
	default:
	}
	if !x.signed {
		typ = reflect.Uint
	}
	wide := l.resize(x, ir.I64)
	return pendingCheck{
		cond: l.Op(op, wide, limit), pos: pos, cause: check.Cause(), bounds: true,
		values: []*ir.Value{wide, limit}, format: check.Format(name), typ: typ, name: name,
	}
}

// shiftCheck refuses a negative count.
func (l *lowerer) shiftCheck(count value, pos token.Pos) pendingCheck {
	const cause = "negative shift amount"
	n := count.parts[0]
	return pendingCheck{
		cond: l.Op(ir.LeS, l.Zero(n.Type), n), pos: pos, cause: cause,
		values: []*ir.Value{l.resize(count, ir.I64)}, format: cause + " %d", typ: reflect.Int,
	}
}

// panicCheck evaluates the argument of a call of panic, and returns a check that fails with it.
func (l *lowerer) panicCheck(call *ast.CallExpr) pendingCheck {
	c := pendingCheck{cond: l.Bool(false), pos: call.Pos(), cause: "panic"}
	if k := l.frame.Types[call.Args[0]].Value; k != nil && k.Kind() == constant.String {
		c.cause, c.typ = "panic: "+constant.StringVal(k), reflect.String
		return c
	}
	v := l.asNumber(l.exprs(call.Args)[0], call.Args[0].Pos())
	if v.kind > kindComplex {
		return c
	}
	c.format, c.typ = "panic: %v", reflectKinds[v.goType.Underlying().(*types.Basic).Kind()]
	for _, part := range v.parts {
		c.values = append(c.values, l.word(part, v.signed))
	}
	return c
}

var reflectKinds = [...]reflect.Kind{
	types.Bool: reflect.Bool, types.Uintptr: reflect.Uintptr,
	types.Int: reflect.Int, types.Int8: reflect.Int8, types.Int16: reflect.Int16, types.Int32: reflect.Int32, types.Int64: reflect.Int64,
	types.Uint: reflect.Uint, types.Uint8: reflect.Uint8, types.Uint16: reflect.Uint16, types.Uint32: reflect.Uint32, types.Uint64: reflect.Uint64,
	types.Float32: reflect.Float32, types.Float64: reflect.Float64, types.Complex64: reflect.Complex64, types.Complex128: reflect.Complex128,
}

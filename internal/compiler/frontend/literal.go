package frontend

import (
	"go/ast"
	"go/constant"
	"go/types"
	"iter"
)

// composite lowers a composite literal of type t.
func (l *lowerer) composite(e *ast.CompositeLit, t *typ) value {
	switch t.kind {
	case kindPointer: // an element that leaves out its &T
		elem := l.elem(t, e.Pos())
		return l.address(t, l.spill("", elem, l.composite(e, elem)))
	case kindSlice:
		array := l.backingArray(e, t)
		p := l.allocate("", array, 1)
		l.fill(p, e)
		return l.sliceOf(t, p, array.len)
	default:
		p := l.allocate("", t, 1)
		l.fill(p, e)
		return l.take(p)
	}
}

// backingArray returns the type of the array behind a slice literal.
func (l *lowerer) backingArray(e *ast.CompositeLit, t *typ) *typ {
	n := 0
	for i := range l.elements(e, t) {
		n = max(n, min(i, MaxTypeBytes)+1)
	}
	return l.layOut(types.NewArray(l.elem(t, e.Pos()).goType, int64(n)), e.Pos())
}

// fill stores a literal's elements in the struct or array at p.
func (l *lowerer) fill(p lvalue, e *ast.CompositeLit) {
	if len(e.Elts) < max(p.len, len(p.fields)) {
		l.zero(p)
	}
	for i, element := range l.elements(e, p.typ) {
		v := l.expr(element)
		if part, ok := p.part(i); ok {
			l.store(l.at(p, part.typ, l.int(part.offset)), v)
		}
	}
}

// part returns field or element i of a struct or array, unless it is blank.
func (t *typ) part(i int) (field, bool) {
	if t.kind == kindArray {
		return field{typ: t.elem, offset: i * t.elem.size}, true
	}
	return t.fields[i], !t.fields[i].blank
}

// elements yields a literal's expressions, each with the index of the field or
// element that it gives.
func (l *lowerer) elements(e *ast.CompositeLit, t *typ) iter.Seq2[int, ast.Expr] {
	return func(yield func(int, ast.Expr) bool) {
		i := 0
		for _, element := range e.Elts {
			if pair, ok := element.(*ast.KeyValueExpr); ok {
				i, element = l.key(pair.Key, t), pair.Value
			}
			if !yield(i, element) {
				return
			}
			i++
		}
	}
}

func (l *lowerer) key(e ast.Expr, t *typ) int {
	if t.kind != kindStruct {
		i, _ := constant.Int64Val(constant.ToInt(l.frame.Types[e].Value))
		return int(i)
	}
	s, i := t.goType.Underlying().(*types.Struct), 0
	for s.Field(i).Name() != e.(*ast.Ident).Name {
		i++
	}
	return i
}

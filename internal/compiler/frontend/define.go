package frontend

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"iter"
	"maps"
	"slices"
	"strings"
)

// A markedConstant is one that a program's builder may override.
type markedConstant struct {
	name    *ast.Ident
	value   *ast.Expr // nil if it shares its expression with another constant
	comment *ast.Comment
}

// markedConstants finds the constants under a directive, which marks either one
// line or a whole parenthesised list.
func (u *unit) markedConstants() []markedConstant {
	var marked []markedConstant
	for d := range u.genDecls() {
		for i, spec := range d.Specs {
			if d.Tok != token.CONST {
				break
			}
			spec := spec.(*ast.ValueSpec)
			c := directive(spec.Doc, constDirective)
			if c == nil {
				c = directive(d.Doc, constDirective)
			}
			repeated := i+1 < len(d.Specs) && d.Specs[i+1].(*ast.ValueSpec).Values == nil
			for j, name := range spec.Names {
				m := markedConstant{name: name, comment: c}
				if spec.Values != nil && !repeated {
					m.value = &spec.Values[j]
				}
				if c != nil && name.Name != "_" {
					marked = append(marked, m)
				}
			}
		}
	}
	return marked
}

func (u *unit) genDecls() iter.Seq[*ast.GenDecl] {
	return func(yield func(*ast.GenDecl) bool) {
		for _, f := range u.files {
			for _, d := range f.Decls {
				if d, ok := d.(*ast.GenDecl); ok && !yield(d) {
					return
				}
			}
		}
	}
}

// declaredBy yields the types, constants or variables that d declares, each with the spec
// that gives its type and value.
func declaredBy(d *ast.GenDecl) iter.Seq2[*ast.Ident, ast.Spec] {
	return func(yield func(*ast.Ident, ast.Spec) bool) {
		var given ast.Spec // the last spec with values, which constants without repeat
		for _, spec := range d.Specs {
			var names []*ast.Ident
			switch spec := spec.(type) {
			case *ast.TypeSpec:
				names, given = []*ast.Ident{spec.Name}, spec
			case *ast.ValueSpec:
				if names = spec.Names; spec.Values != nil || d.Tok == token.VAR || given == nil {
					given = spec
				}
			}
			for _, name := range names {
				if !yield(name, given) {
					return
				}
			}
		}
	}
}

// override edits the marked constants' expressions to give the values in cfg,
// and returns those that it has changed.
func (ld *loader) override(u *unit, marked []markedConstant, cfg Config) (changed []types.Object) {
	var names []string
	for _, m := range marked {
		names = append(names, m.name.Name)
		old := u.Defs[m.name].Type()
		v, given := cfg.Defines[m.name.Name]
		if !given {
			v, given = cfg.Defaults[m.name.Name]
		}
		switch {
		case m.value == nil:
			ld.report(m.name.Pos(), "%s is marked %s, so it and the next constant each need a value of their own", m.name, constDirective)
		case basicInfo(old)&(types.IsBoolean|types.IsInteger|types.IsFloat) == 0:
			ld.report(m.name.Pos(), "%s is marked %s, so it must be an integer, a float or a bool", m.name, constDirective)
		case given:
			e := withValue(*m.value, basicInfo(old), v)
			if e == nil {
				ld.report(m.name.Pos(), "cannot define %s as %v: the constant is %s", m.name, v, old)
				continue
			}
			*m.value, changed = e, append(changed, u.Defs[m.name])
		}
	}
	if names == nil {
		names = []string{"none"}
	}
	for _, name := range slices.Sorted(maps.Keys(cfg.Defines)) {
		if !slices.ContainsFunc(marked, func(m markedConstant) bool { return m.name.Name == name }) {
			ld.report(token.NoPos, "cannot define %q: no such constant is marked %s in the program's own package (marked: %s)", name, constDirective, strings.Join(names, ", "))
		}
	}
	return changed
}

// withValue returns an expression with the type of old and the value v, or nil
// if v is of the wrong kind. It has the form old*0 + v, or old && false || v,
// which leaves to the type checker whether v fits.
func withValue(old ast.Expr, info types.BasicInfo, v constant.Value) ast.Expr {
	pos := old.Pos()
	binary := func(x ast.Expr, op token.Token, y ast.Expr) ast.Expr {
		return &ast.ParenExpr{Lparen: pos, X: &ast.BinaryExpr{X: x, OpPos: pos, Op: op, Y: y}, Rparen: pos}
	}
	literal := func(kind token.Token, text string) ast.Expr {
		return &ast.BasicLit{ValuePos: pos, Kind: kind, Value: text}
	}
	zero := literal(token.INT, "0")
	if v == nil || (info&types.IsBoolean != 0) != (v.Kind() == constant.Bool) {
		return nil
	}
	if v.Kind() == constant.Bool {
		op := token.NEQ
		if constant.BoolVal(v) {
			op = token.EQL
		}
		return binary(binary(old, token.LAND, binary(zero, token.NEQ, zero)), token.LOR, binary(zero, op, zero))
	}
	if v.Kind() != constant.Int && v.Kind() != constant.Float {
		return nil
	}
	op := token.ADD
	if constant.Sign(v) < 0 {
		op, v = token.SUB, constant.UnaryOp(token.SUB, v, 0)
	}
	var number ast.Expr
	switch n := constant.ToInt(v); {
	case info&types.IsFloat != 0:
		number = binary(literal(token.FLOAT, constant.Num(v).ExactString()), token.QUO, literal(token.FLOAT, constant.Denom(v).ExactString()))
	case n.Kind() == constant.Int:
		number = literal(token.INT, n.ExactString())
	default:
		return nil
	}
	return binary(binary(old, token.MUL, zero), op, number)
}

// checkParameterTypes reports the marked constants that a kernel's parameter
// types depend on. The host's types would not follow an override.
func (ld *loader) checkParameterTypes(u *unit, p *Package) {
	if len(p.Constants) == 0 {
		return
	}
	source := map[types.Object]ast.Node{}
	for d := range u.genDecls() {
		for name, spec := range declaredBy(d) {
			source[u.Defs[name]] = spec
		}
	}
	for _, d := range p.Decls {
		var reach func(types.Object)
		visit := func(n ast.Node) bool {
			if id, ok := n.(*ast.Ident); ok {
				reach(u.Uses[id])
			}
			return true
		}
		reach = func(obj types.Object) {
			if n := source[obj]; n != nil {
				delete(source, obj)
				if p.Constants[obj.Name()] != nil {
					ld.report(obj.Pos(), "%s is marked %s, but a parameter type of kernel %s depends on it; pass a slice of plain elements", obj.Name(), constDirective, d.Name)
				}
				ast.Inspect(n, visit)
			}
		}
		ast.Inspect(u.funcs[d.Func].Type, visit)
		for _, in := range d.Instances {
			for word := range strings.FieldsFuncSeq(in.Name, func(r rune) bool { return !token.IsIdentifier("_" + string(r)) }) {
				reach(u.types.Scope().Lookup(word))
			}
		}
	}
}

package frontend

import (
	"go/ast"
	"go/token"
)

// checkExpansion refuses the types and string constants that are huge once the
// names in them are written out. Sixty short lines can double one sixty times,
// and the type checker would follow them all the way.
//
// It runs before names are resolved, so it overestimates: a name stands for the
// largest declaration of that name.
func (ld *loader) checkExpansion(files []*ast.File) {
	types := expansion{limit: MaxTypeFields, declared: map[string][]ast.Expr{}, known: map[string]int{}}
	texts := expansion{limit: MaxSourceBytes, declared: map[string][]ast.Expr{}, known: map[string]int{}}
	var typeExprs, constExprs []ast.Expr
	for _, f := range files {
		for n := range ast.Preorder(f) {
			switch n := n.(type) {
			case *ast.TypeSpec:
				types.declared[n.Name.Name], typeExprs = append(types.declared[n.Name.Name], n.Type), append(typeExprs, n.Type)
			case *ast.StructType, *ast.FuncType:
				typeExprs = append(typeExprs, n.(ast.Expr))
			case *ast.GenDecl:
				constExprs = append(constExprs, texts.declareConstants(n)...)
			}
		}
	}
	for _, e := range typeExprs {
		if types.fields(e) > types.limit {
			ld.report(e.Pos(), "a type has more than %d fields, counting nested ones; use arrays", types.limit)
			return
		}
	}
	for _, e := range constExprs {
		if texts.bytes(e) > texts.limit {
			ld.report(e.Pos(), "a string constant is longer than %d bytes", texts.limit)
			return
		}
	}
}

// An expansion measures expressions. Its sums stop just past the limit.
type expansion struct {
	limit    int
	declared map[string][]ast.Expr
	known    map[string]int
}

func (x *expansion) declareConstants(d *ast.GenDecl) (values []ast.Expr) {
	for _, spec := range d.Specs {
		if spec, ok := spec.(*ast.ValueSpec); ok && d.Tok == token.CONST && len(spec.Values) == len(spec.Names) {
			for i, name := range spec.Names {
				x.declared[name.Name] = append(x.declared[name.Name], spec.Values[i])
			}
			values = append(values, spec.Values...)
		}
	}
	return values
}

func (x *expansion) named(name string, measure func(ast.Expr) int) int {
	if _, ok := x.known[name]; !ok {
		x.known[name] = 0 // ends a cycle
		for _, e := range x.declared[name] {
			x.known[name] = max(x.known[name], measure(e))
		}
	}
	return x.known[name]
}

func (x *expansion) fields(e ast.Expr) (n int) {
	ast.Inspect(e, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.Ident:
			n += x.named(node.Name, x.fields)
		case *ast.StarExpr:
			return false
		case *ast.Field:
			n += max(len(node.Names), 1) * (1 + x.fields(node.Type))
			return false
		case *ast.IndexExpr:
			n += x.instance(node.X, node.Index)
			return false
		case *ast.IndexListExpr:
			n += x.instance(node.X, node.Indices...)
			return false
		}
		return true
	})
	return min(n, x.limit+1)
}

// instance allows for any field of a generic type to hold its largest argument.
func (x *expansion) instance(generic ast.Expr, args ...ast.Expr) int {
	largest := 0
	for _, arg := range args {
		largest = max(largest, x.fields(arg))
	}
	return max(x.fields(generic), 1) * (1 + largest)
}

func (x *expansion) bytes(e ast.Expr) (n int) {
	for node := range ast.Preorder(e) {
		if id, ok := node.(*ast.Ident); ok {
			n += x.named(id.Name, x.bytes)
		} else if literal, ok := node.(*ast.BasicLit); ok && literal.Kind == token.STRING {
			n += len(literal.Value)
		}
	}
	return min(n, x.limit+1)
}

package kmath_test

import (
	"go/ast"
	"go/build"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"testing"
)

// TestNothingCanFuse keeps ordinary Go in step with devices. On some processors
// Go fuses a product, or a quotient that it made a product, into any later sum,
// unless a conversion stands between. Sampled results would show only some of
// the places where that happens.
func TestNothingCanFuse(t *testing.T) {
	pkg, err := build.ImportDir(".", 0)
	if err != nil {
		t.Fatal(err)
	}
	fset, files := token.NewFileSet(), make([]*ast.File, len(pkg.GoFiles))
	for i, name := range pkg.GoFiles {
		if files[i], err = parser.ParseFile(fset, name, nil, 0); err != nil {
			t.Fatal(err)
		}
	}
	config, info := types.Config{Importer: importer.ForCompiler(fset, "source", nil)}, &types.Info{
		Types: map[ast.Expr]types.TypeAndValue{}, Uses: map[*ast.Ident]types.Object{},
	}
	if _, err := config.Check(pkg.Name, fset, files, info); err != nil {
		t.Fatal(err)
	}
	for _, file := range files {
		ast.PreorderStack(file, nil, func(n ast.Node, stack []ast.Node) bool {
			if isFloatProduct(info, n) && !stopsFusion(info, stack) {
				t.Errorf("%v: wrap this product or quotient in a conversion", fset.Position(n.Pos()))
			}
			return true
		})
	}
}

func isFloatProduct(info *types.Info, n ast.Node) bool {
	isFloat := func(e ast.Expr) bool {
		basic, ok := info.TypeOf(e).(*types.Basic)
		return info.Types[e].Value == nil && (!ok || basic.Info()&types.IsFloat != 0)
	}
	switch n := n.(type) {
	case *ast.BinaryExpr:
		return (n.Op == token.MUL || n.Op == token.QUO) && isFloat(n)
	case *ast.AssignStmt:
		return (n.Tok == token.MUL_ASSIGN || n.Tok == token.QUO_ASSIGN) && isFloat(n.Lhs[0])
	default:
		return false
	}
}

// stopsFusion reports whether the expression inside stack is rounded before any
// sum can see it.
func stopsFusion(info *types.Info, stack []ast.Node) bool {
	switch parent := stack[len(stack)-1].(type) {
	case *ast.ParenExpr:
		return stopsFusion(info, stack[:len(stack)-1])
	case *ast.BinaryExpr:
		return parent.Op != token.ADD && parent.Op != token.SUB
	case *ast.CallExpr:
		return info.Types[parent.Fun].IsType() || types.ExprString(parent.Fun) == "kernel.FMA"
	default:
		return false
	}
}

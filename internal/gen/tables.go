package gen

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strconv"
	"strings"
)

// A table is a package-level variable of kernel code. A device takes its value
// from the source text, so it would not see what the host wrote there. The
// writes that show in the source are refused here, and launches check for the rest.

// tablesToCheck returns the names of the package's tables. For a library it leaves
// out those that nothing can write: the unexported ones that have no alias.
func (s *survey) tablesToCheck(library bool) (names []string) {
	aliased := map[types.Object]bool{}
	for _, f := range s.kernel {
		s.eachAlias(f, func(table types.Object, _ ast.Expr) { aliased[table] = true })
	}
	for _, name := range s.pkg.Scope().Names() {
		if v, ok := s.pkg.Scope().Lookup(name).(*types.Var); ok && s.inKernelFile(v) && (!library || v.Exported() || aliased[v]) {
			names = append(names, name)
		}
	}
	return names
}

// checkImportedTables refuses the writes to tables in a package without kernel
// code. Its other faults are for the Go compiler to report.
func (p *Package) checkImportedTables() error {
	s := p.newSurvey()
	for _, path := range p.host {
		if f := s.parse(path, nil); f != nil && !ignored(f) && !strings.HasSuffix(path, "_test.go") {
			s.host = append(s.host, f)
		}
	}
	if !slices.ContainsFunc(s.host, s.importsKernelCode) {
		return nil
	}
	s.resolve(p.ImportPath, s.host, s.info)
	s.problems = nil
	for _, f := range s.host {
		s.checkWrites(f)
	}
	return s.err()
}

func (s *survey) importsKernelCode(f *ast.File) bool {
	return slices.ContainsFunc(f.Imports, func(spec *ast.ImportSpec) bool {
		path, _ := strconv.Unquote(spec.Path.Value)
		_, ok := s.ws.lookup(path)
		return ok
	})
}

// tableOf returns the table that e is or lies within, or nil.
func (s *survey) tableOf(e ast.Expr) types.Object {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		if v, ok := s.info.Uses[e].(*types.Var); ok && v.Kind() == types.PackageVar && s.inKernelFile(v) {
			return v
		}
	case *ast.SelectorExpr:
		if table := s.tableOf(e.Sel); table != nil {
			return table // of another package
		}
		return s.tableOf(e.X)
	case *ast.IndexExpr:
		return s.tableOf(e.X)
	case *ast.SliceExpr:
		return s.tableOf(e.X)
	}
	return nil
}

// checkWrites refuses the statements that change a table.
func (s *survey) checkWrites(f *ast.File) {
	for n := range ast.Preorder(f) {
		for _, target := range s.targets(n) {
			if table := s.tableOf(target); table != nil {
				s.errorf(target.Pos(), "%s is a read-only table, and a device would not see this write: pass the values as an argument or in a buffer", table.Name())
			}
		}
	}
}

// targets returns the expressions that n writes to.
func (s *survey) targets(n ast.Node) []ast.Expr {
	switch n := n.(type) {
	case *ast.AssignStmt:
		return n.Lhs
	case *ast.IncDecStmt:
		return []ast.Expr{n.X}
	case *ast.RangeStmt:
		return []ast.Expr{n.Key, n.Value}
	case *ast.CallExpr:
		if name := s.callee(n); (name == "copy" || name == "clear") && len(n.Args) > 0 {
			return n.Args[:1]
		}
	}
	return nil
}

// checkAliases refuses the aliases of tables.
func (s *survey) checkAliases(f *ast.File) {
	s.eachAlias(f, func(table types.Object, e ast.Expr) {
		s.errorf(e.Pos(), "%s is a read-only table, and a device would not see a write through %s: use a copy of the table", table.Name(), types.ExprString(e))
	})
}

// eachAlias visits each pointer or slice into a table, unless it is plain that
// nothing writes through it.
func (s *survey) eachAlias(f *ast.File, visit func(table types.Object, alias ast.Expr)) {
	ast.PreorderStack(f, nil, func(n ast.Node, stack []ast.Node) bool {
		if e, ok := n.(ast.Expr); ok {
			if table := s.tableOf(s.referent(e)); table != nil && !s.onlyReads(stack[len(stack)-1], e) {
				visit(table, e)
			}
		}
		return true
	})
}

// referent returns the expression that e gives write access to, or nil.
func (s *survey) referent(e ast.Expr) ast.Expr {
	switch e := e.(type) {
	case *ast.UnaryExpr:
		if e.Op == token.AND {
			return e.X
		}
	case *ast.SelectorExpr:
		if sel := s.info.Selections[e]; sel != nil && sel.Kind() == types.MethodVal {
			if _, ok := sel.Obj().(*types.Func).Signature().Recv().Type().(*types.Pointer); ok {
				return e.X
			}
		}
	}
	if t := s.info.TypeOf(e); t != nil {
		if _, ok := t.Underlying().(*types.Slice); ok {
			return e
		}
	}
	return nil
}

// readers are the functions that are known to leave their arguments alone, or
// that checkWrites deals with.
var readers = []string{
	"len", "cap", "copy", "clear", "slices.Clone", "slices.Contains", "slices.Equal", "slices.Index",
	"fmt.Print", "fmt.Printf", "fmt.Println", "fmt.Sprint", "fmt.Sprintf", rootPath + ".Upload",
}

// onlyReads reports whether parent only reads e, or makes a write that checkWrites sees.
func (s *survey) onlyReads(parent ast.Node, e ast.Expr) bool {
	switch parent := parent.(type) {
	case *ast.IndexExpr, *ast.SliceExpr, *ast.ParenExpr, *ast.RangeStmt, *ast.BinaryExpr:
		return true
	case *ast.SelectorExpr:
		return parent.Sel == e
	case *ast.CallExpr:
		name := s.callee(parent)
		return slices.Contains(readers, name) || name == "append" && e != parent.Args[0]
	}
	return slices.Contains(s.targets(parent), e)
}

// callee names the builtin or imported function that is called, or returns "".
func (s *survey) callee(call *ast.CallExpr) string {
	switch f := ast.Unparen(call.Fun).(type) {
	case *ast.Ident:
		if _, ok := s.info.Uses[f].(*types.Builtin); ok {
			return f.Name
		}
	case *ast.SelectorExpr:
		id, _ := f.X.(*ast.Ident)
		if pkg, ok := s.info.Uses[id].(*types.PkgName); ok {
			return pkg.Imported().Path() + "." + f.Sel.Name
		}
	}
	return ""
}

package frontend

import (
	"go/ast"
	"go/token"
	"go/types"
	"iter"
	"slices"
	"sync"
)

// A definition is a declared function, as the type checker has seen its body.
type definition struct {
	unit *unit
	sig  *types.Signature // whose parameters and type parameters the body uses
	body *ast.BlockStmt   // nil if the source has none
}

// definition returns that of a function of u. It checks the body, if a lazy load has left that
// and nobody has asked for it yet.
func (u *unit) definition(fn *types.Func) (definition, error) {
	if check := u.deferred[fn]; check != nil {
		return check()
	}
	return definition{u, fn.Signature(), u.funcs[fn].Body}, nil
}

// withoutBodies returns copies of files, in which "for {}" stands for each body that is
// deferred. That suits any signature.
func withoutBodies(files []*ast.File, deferred map[*ast.FuncDecl]bool) (copies []*ast.File) {
	for _, f := range files {
		f = new(*f)
		f.Decls = slices.Clone(f.Decls)
		for i, d := range f.Decls {
			if fn, ok := d.(*ast.FuncDecl); ok && deferred[fn] {
				stub := *fn
				stub.Body = &ast.BlockStmt{Lbrace: fn.Body.Lbrace, List: []ast.Stmt{&ast.ForStmt{Body: &ast.BlockStmt{}}}, Rbrace: fn.Body.Rbrace}
				f.Decls[i] = &stub
			}
		}
		copies = append(copies, f)
	}
	return copies
}

// deferBody returns a function that checks the body of fn, a function in a file of u, once.
//
// The type checker cannot return to a function, but it can add a file to a package. This one
// has the imports of the original, and the function again under the name _, which declares nothing.
func (ld *loader) deferBody(u *unit, file *ast.File, fn *ast.FuncDecl) func() (definition, error) {
	return sync.OnceValues(func() (definition, error) {
		blank, added := *fn, *file
		blank.Name = &ast.Ident{NamePos: fn.Name.Pos(), Name: "_"}
		added.Decls = []ast.Decl{&blank}
		for _, d := range file.Decls {
			if d, ok := d.(*ast.GenDecl); ok && d.Tok == token.IMPORT {
				added.Decls = append(added.Decls, d)
			}
		}

		ld.adding.Lock()
		defer ld.adding.Unlock()
		ld.diagnostics = nil
		part := &unit{Info: newInfo(), types: u.types}
		if ld.checkFiles(part, []*ast.File{&added}); ld.err() != nil {
			return definition{}, ld.err()
		}
		return definition{part, part.Defs[blank.Name].(*types.Func).Signature(), fn.Body}, nil
	})
}

// dependents holds the names of the package-level objects whose types or values may have changed.
type dependents map[string]bool

// dependentsOf returns the given objects of u, and those whose declarations use them, directly
// or not. The bodies of functions do not count.
func (u *unit) dependentsOf(changed []types.Object) dependents {
	users := map[types.Object][]types.Object{}
	declare := func(obj types.Object, declaration ast.Node) {
		for id := range identifiers(declaration) {
			users[u.Uses[id]] = append(users[u.Uses[id]], obj)
		}
	}
	for d := range u.genDecls() {
		for name, spec := range declaredBy(d) {
			declare(u.Defs[name], spec)
		}
	}
	for obj, fn := range u.funcs {
		if recv := obj.Signature().Recv(); recv != nil {
			declare(baseType(recv).Obj(), fn.Type) // a method is a part of its type
		} else {
			declare(obj, fn.Type)
		}
	}
	set := dependents{}
	for work := slices.Clone(changed); len(work) > 0; work = work[1:] {
		obj := work[0]
		set[obj.Name()], work = true, append(work, users[obj]...)
		delete(users, obj)
	}
	return set
}

// appearIn reports whether n may use any of the objects. It goes by spelling, since n is not checked yet.
func (set dependents) appearIn(n ast.Node) bool {
	if len(set) == 0 {
		return false
	}
	for id := range identifiers(n) {
		if set[id.Name] {
			return true
		}
	}
	return false
}

func identifiers(root ast.Node) iter.Seq[*ast.Ident] {
	return func(yield func(*ast.Ident) bool) {
		for n := range ast.Preorder(root) {
			if id, ok := n.(*ast.Ident); ok && !yield(id) {
				return
			}
		}
	}
}

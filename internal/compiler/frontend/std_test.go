package frontend

import (
	"go/constant"
	"go/token"
	"go/types"
	"testing"

	"golang.org/x/tools/go/packages"
)

// TestStandardPackages compares the kernels' math and math/bits with Go's.
func TestStandardPackages(t *testing.T) {
	loaded, err := packages.Load(&packages.Config{Mode: packages.NeedTypes}, "math", "math/bits")
	if err != nil || len(loaded) != 2 {
		t.Fatalf("loaded %v: %v", loaded, err)
	}
	for _, p := range loaded {
		theirs, path := p.Types, p.Types.Path()
		ours := builtins()[path].types.Scope()
		for _, name := range theirs.Scope().Names() {
			want, got := theirs.Scope().Lookup(name), ours.Lookup(name)
			if !want.Exported() {
				continue
			}
			if got == nil || !types.Identical(got.Type(), want.Type()) {
				t.Errorf("%s.%s is %v, want %v", path, name, got, want)
			} else if c, ok := want.(*types.Const); ok && constant.Compare(c.Val(), token.NEQ, got.(*types.Const).Val()) {
				t.Errorf("%s.%s is %s, want %s", path, name, got.(*types.Const).Val().ExactString(), c.Val().ExactString())
			}
		}
	}
}

package frontend

import (
	"go/constant"
	"go/importer"
	"go/token"
	"go/types"
	"testing"
)

// TestStandardPackages compares the kernels' math and math/bits with Go's.
func TestStandardPackages(t *testing.T) {
	for _, path := range []string{"math", "math/bits"} {
		theirs, err := importer.Default().Import(path)
		if err != nil {
			t.Fatal(err)
		}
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

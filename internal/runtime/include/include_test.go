package include_test

import (
	"fmt"
	"io/fs"
	"testing"

	"github.com/lockstep-go/lockstep/internal/runtime/errs"
	"github.com/lockstep-go/lockstep/internal/runtime/include"
	rt "github.com/lockstep-go/lockstep/internal/testing/runtimetest"
)

func TestGather(t *testing.T) {
	files := map[string]string{
		"src/lib/a.h": "#include \"b.h\"\n#include \"top.h\"",
		"src/lib/b.h": `#include "a.h"`,
		"src/b.h":     "the wrong one",
		"src/top.h":   "top",
	}
	text, headers, err := include.Gather(func(name string) (string, error) {
		if text, ok := files[name]; ok {
			return text, nil
		}
		return "", fs.ErrNotExist
	}, "src/k.cl", " # include \"lib\\a.h\" // kept\n#include <top.h>\n#include \"absent.h\"\n")
	rt.OK(t, err)
	rt.Equal(t, "text", text, "#include \"lockstep_include_0.h\" // kept\n#include <top.h>\n#include \"absent.h\"\n")
	rt.Equal(t, "headers", headers, map[string]string{
		"lockstep_include_0.h": "#line 1 \"src/lib/a.h\"\n#include \"lockstep_include_1.h\"\n#include \"lockstep_include_2.h\"",
		"lockstep_include_1.h": "#line 1 \"src/lib/b.h\"\n#include \"lockstep_include_0.h\"",
		"lockstep_include_2.h": "#line 1 \"src/top.h\"\ntop",
	})
}

func TestGatherGivesUp(t *testing.T) {
	const text = `#include "a.h"`
	n := 0
	_, _, err := include.Gather(func(string) (string, error) { n++; return fmt.Sprintf(`#include "%d.h"`, n), nil }, "k.cl", text)
	rt.Fails(t, err, errs.ErrArgument, "more than 4096")
	_, _, err = include.Gather(func(string) (string, error) { return "", fs.ErrPermission }, "k.cl", text)
	rt.Fails(t, err, fs.ErrPermission)
}

func TestNames(t *testing.T) {
	rt.Equal(t, "names", include.Names("#include <a.h>\nint x; // #include \"no.h\"\n\t#include\"b.h\"\n#include MACRO"), []string{"a.h", "b.h", ""})
}

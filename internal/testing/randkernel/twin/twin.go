// Package twin runs random kernels as native Go, with the rules spelled out on
// which Lockstep is stricter: no fusion, one NaN, saturating conversions,
// evaluation from left to right, and the formulas for complex numbers.
//
// It needs the go command, and a working directory inside this module. Twins
// follow GOARCH and GOAMD64, and run under the emulator that -exec names in GOFLAGS.
//
// It shares no code with the compiler. Of this module it imports only grammar
// and trial.
package twin

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/lockstep-go/lockstep/internal/testing/randkernel/grammar"
	"github.com/lockstep-go/lockstep/internal/testing/randkernel/trial"
)

const strictPath = "github.com/lockstep-go/lockstep/internal/testing/randkernel/strict"

// A Judge makes and runs twins. It is not safe for concurrent use.
type Judge struct {
	dir      string // of a package that may import strict, and exists only in an overlay
	importer types.Importer
}

// NewJudge compiles what twins import.
func NewJudge(ctx context.Context) (*Judge, error) {
	out, err := goCommand(ctx, nil, "list", "-deps", "-export", "-json=ImportPath,Dir,Export", strictPath)
	if err != nil {
		return nil, err
	}
	j, exports := &Judge{}, map[string]string{}
	for d := json.NewDecoder(bytes.NewReader(out)); d.More(); {
		var p struct{ ImportPath, Dir, Export string }
		if err := d.Decode(&p); err != nil {
			return nil, err
		}
		if exports[p.ImportPath] = p.Export; p.ImportPath == strictPath {
			j.dir = filepath.Join(p.Dir, "twins")
		}
	}
	j.importer = importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) {
		return os.Open(exports[path])
	})
	return j, nil
}

// Twin returns the twin of a file of package main, or its first type error. If its
// code may fault, the twin also makes its checks in order.
func (j *Judge) Twin(name, source string, mayFault bool) (string, error) {
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, name, source, parser.SkipObjectResolution)
	if err != nil {
		return "", err
	}
	info := &types.Info{
		Types: map[ast.Expr]types.TypeAndValue{}, Selections: map[*ast.SelectorExpr]*types.Selection{},
		Defs: map[*ast.Ident]types.Object{}, Uses: map[*ast.Ident]types.Object{},
	}
	if _, err := (&types.Config{Importer: j.importer}).Check("main", fset, []*ast.File{file}, info); err != nil {
		return "", err
	}
	r := rewriter{Info: info, file: fset.File(file.Pos()), text: source, mayFault: mayFault}
	text := strings.Replace(r.node(file), "package main", fmt.Sprintf("package main; import %q", strictPath), 1)
	// The imports must count as used, whatever was rewritten.
	text += "\nvar _ = strict.Signbit\n"
	if strings.Contains(source, `"math"`) {
		text += "var _ = math.Pi\n"
	}
	return text, nil
}

// Run returns the outcomes of the twins of cases, whose names must differ.
func (j *Judge) Run(ctx context.Context, cases []grammar.Case) ([]trial.Outcome, error) {
	files := map[string]string{}
	var launches []trial.Launch
	var kernels []string
	for _, c := range cases {
		var err error
		if files[c.Name+".go"], err = j.Twin(c.Name, c.Source(), c.MayFault); err != nil {
			return nil, err
		}
		launches, kernels = append(launches, c.Launch), append(kernels, c.Name+c.TypeArgs)
	}
	files["main.go"] = fmt.Sprintf("package main\nimport %q\nfunc main() { if err := strict.Main(%s); err != nil { panic(err) } }\n",
		strictPath, strings.Join(kernels, ", "))

	tmp, err := os.MkdirTemp("", "twin")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(tmp) }()
	overlay, err := j.overlay(tmp, files)
	if err != nil {
		return nil, err
	}
	in, err := json.Marshal(launches)
	if err != nil {
		return nil, err
	}
	// Without its optimiser the Go compiler is quicker, and a plainer judge.
	out, err := goCommand(ctx, in, "run", "-overlay", overlay, "-gcflags=-N -l -dwarf=false", "-buildvcs=false", j.dir)
	if err != nil {
		return nil, err
	}
	var outcomes []trial.Outcome
	return outcomes, json.Unmarshal(out, &outcomes)
}

// overlay writes files to the folder tmp, and returns the path of the overlay that makes a package of them.
func (j *Judge) overlay(tmp string, files map[string]string) (string, error) {
	replace := map[string]string{}
	for name, text := range files {
		replace[filepath.Join(j.dir, name)] = filepath.Join(tmp, name)
		if err := os.WriteFile(filepath.Join(tmp, name), []byte(text), 0o600); err != nil {
			return "", err
		}
	}
	data, err := json.Marshal(struct{ Replace map[string]string }{replace})
	if err != nil {
		return "", err
	}
	overlay := filepath.Join(tmp, "overlay.json")
	return overlay, os.WriteFile(overlay, data, 0o600)
}

func goCommand(ctx context.Context, in []byte, args ...string) ([]byte, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(in), &stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w\n%s", cmd, err, &stderr)
	}
	return out, nil
}

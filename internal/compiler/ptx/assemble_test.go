package ptx_test

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/compiler"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/compiler/ptx"
	"github.com/lockstep-go/lockstep/internal/sources"
)

// assemble runs NVIDIA's assembler on text, and allows it no warning.
func assemble(t *testing.T, text string) {
	t.Helper()
	dir := t.TempDir()
	source := filepath.Join(dir, "kernels.ptx")
	must(t, os.WriteFile(source, []byte(text), 0o600))
	out, err := exec.CommandContext(t.Context(), "ptxas", "-arch=sm_90", "-O0", "--warning-as-error", "-o", filepath.Join(dir, "out"), source).CombinedOutput()
	if err != nil {
		t.Fatalf("ptxas: %v\n%s", err, out)
	}
}

func needAssembler(t *testing.T) {
	_, err := exec.LookPath("ptxas")
	if err != nil && !strings.Contains(os.Getenv("LOCKSTEP_REQUIRE"), "ptxas") {
		t.Skip(err)
	}
	must(t, err)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// projectPackages reads the kernel code of the whole module, by import path.
func projectPackages(t *testing.T) map[string]sources.Package {
	packages, module := map[string]sources.Package{}, os.DirFS("../../..")
	must(t, fs.WalkDir(module, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && (entry.Name() == "testdata" || entry.Name()[0] == '.'):
			return fs.SkipDir
		case !strings.HasSuffix(name, "_kernel.go"):
			return nil
		}
		text, err := fs.ReadFile(module, name)
		importPath := path.Join("github.com/lockstep-go/lockstep", path.Dir(name))
		packages[importPath] = sources.Package{Path: importPath, Files: append(packages[importPath].Files, sources.File{Name: name, Text: string(text)})}
		return err
	}))
	return packages
}

func compile(t *testing.T, source sources.Package, all map[string]sources.Package) *compiler.Module {
	t.Helper()
	p, err := compiler.Load(compiler.Config{Package: source, Import: func(path string) (sources.Package, bool) {
		imported, ok := all[path]
		return imported, ok
	}})
	must(t, err)
	m, err := p.Compile(t.Context(), p.Kernels()...)
	must(t, err)
	return m
}

func assembleModule(t *testing.T, m *compiler.Module) string {
	t.Helper()
	text, err := m.On(backend.MatrixUnits).PTX(backend.PTXTarget{Capability: 90})
	must(t, err)
	assemble(t, text)
	return text
}

func TestVariantsAssemble(t *testing.T) {
	needAssembler(t)
	packages := projectPackages(t)
	source := packages["github.com/lockstep-go/lockstep/conformance/internal/language"]
	source.Files = slices.DeleteFunc(source.Files, func(f sources.File) bool {
		return !slices.Contains([]string{"common_kernel.go", "faults_kernel.go", "grids_kernel.go", "wide_kernel.go"}, path.Base(f.Name))
	})
	m := compile(t, source, packages)
	must(t, m.AddGPUVariants(t.Context()))
	text := assembleModule(t, m)
	for _, want := range []string{"ld.global.v4", "st.global.v4", "ld.global.nc.v2", "mul.wide.s32"} {
		if !strings.Contains(text, want) {
			t.Errorf("no variant has %s", want)
		}
	}
}

func TestRegistersLeaveRoomForTheGroup(t *testing.T) {
	needAssembler(t)
	for options, want := range map[string]string{
		"registers=255 group=128": ".maxnreg 255", "registers=255 group=288": ".maxnreg 168",
		"registers=40 group=1024": ".maxnreg 40", "registers=100": ".maxnreg 64",
		"registers=3*16 group=128": ".maxnreg 48", "registers=0 group=512": ".reqntid 512, 1, 1",
	} {
		text := "package p\nimport \"github.com/lockstep-go/lockstep/kernel\"\n//lockstep:kernel " + options +
			"\nfunc k(t kernel.Thread, x []int) { x[t.X()] = t.LocalX() }"
		m := compile(t, sources.Package{Files: []sources.File{{Name: "k.go", Text: text}}}, nil)
		if got := assembleModule(t, m); !strings.Contains(got, want+"\n") {
			t.Errorf("%s: want %s, in\n%s", options, want, got)
		}
	}
}

func TestFlattenedBarriersAssemble(t *testing.T) {
	needAssembler(t)
	packages := projectPackages(t)
	source := packages["github.com/lockstep-go/lockstep/conformance/internal/language"]
	source.Files = slices.DeleteFunc(source.Files, func(f sources.File) bool {
		return !slices.Contains([]string{"common_kernel.go", "groups_kernel.go"}, path.Base(f.Name))
	})
	text, err := compile(t, source, packages).PTX(backend.PTXTarget{Capability: 61})
	if must(t, err); !strings.Contains(text, "bar.red.or") {
		t.Error("no kernel was flattened")
	}
	assemble(t, text)
}

func TestTheProjectAssembles(t *testing.T) {
	needAssembler(t)
	packages, programs := projectPackages(t), 0
	for name, source := range packages {
		if !slices.ContainsFunc(source.Files, func(f sources.File) bool { return strings.Contains(f.Text, "\n//lockstep:kernel") }) {
			continue
		}
		programs++
		t.Run(path.Dir(source.Files[0].Name), func(t *testing.T) {
			t.Parallel()
			assembleModule(t, compile(t, packages[name], packages))
		})
	}
	if programs == 0 {
		t.Error("found no kernels")
	}
}

// everyOperation returns a kernel with each well-typed operation, on registers and
// on constants in every mix. No optimiser would leave some of them.
func everyOperation() *ir.Kernel {
	k := &ir.Kernel{Symbol: "go_all", BlockSize: 64, UsesGroups: true}
	operands := []*ir.Value{k.Bool(true), k.Int(ir.I32, -1<<31), k.Int(ir.I64, -1<<63), k.Float(ir.F32, -1), k.Float(ir.F64, -1)}
	for _, mem := range []ir.Mem{ir.MemI32, ir.MemI64, ir.MemF32, ir.MemF64} {
		arg := k.NewValue(ir.Arg, mem.Type())
		arg.Mem = mem
		k.Body = append(k.Body, arg)
	}
	k.Body = append(k.Body, k.NewValue(ir.Eq, ir.Bool, k.Body[0], k.Body[0]))
	operands = append(operands, k.Body...)
	lists := [][]*ir.Value{nil}
	for i := 0; len(lists[i]) < 3; i++ {
		for _, x := range operands {
			lists = append(lists, append(slices.Clip(lists[i]), x))
		}
	}

	opening, end := k.Body, k.NewValue(ir.Return, ir.Void)
	for _, op := range ir.Ops() {
		if !op.IsArithmetic() && op != ir.Shuffle && op != ir.Ballot && op != ir.DivSmall {
			continue
		}
		for t := ir.Bool; t <= ir.F64; t++ {
			for _, args := range lists {
				trial := *k
				v := trial.NewValue(op, t, args...)
				if trial.Body = slices.Concat(opening, ir.Region{v, end}); ir.Verify(&trial) == nil {
					k.Body = append(k.Body, k.NewValue(op, t, args...))
				}
			}
		}
	}
	k.Body = append(k.Body, end)
	return k
}

func TestEveryOperationAssembles(t *testing.T) {
	needAssembler(t)
	k := everyOperation()
	for _, target := range []backend.PTXTarget{{Capability: 50}, {Capability: 90}, {Capability: 90, DependentLaunch: true}} {
		text, err := ptx.Emit([]*ir.Kernel{k}, target)
		must(t, err)
		assemble(t, text)
	}
}

// Any other form of these instructions may be fused, approximated or flushed.
func TestFloatInstructionsNameTheirRounding(t *testing.T) {
	text, err := ptx.Emit([]*ir.Kernel{everyOperation()}, backend.PTXTarget{Capability: 90})
	must(t, err)
	seen := map[string]bool{}
	for word := range strings.FieldsSeq(text) {
		name, rest, _ := strings.Cut(word, ".")
		if slices.Contains([]string{"add", "sub", "mul", "mad", "fma", "div", "sqrt"}, name) && strings.Contains(rest, "f") {
			if seen[word] = true; rest != "rn.f32" && rest != "rn.f64" {
				t.Errorf("found %s", word)
			}
		}
	}
	if len(seen) != 12 {
		t.Errorf("found %v, want six operations in two widths", seen)
	}
}

func TestTargets(t *testing.T) {
	for capability, want := range map[int]string{50: "sm_50", 61: "sm_50", 70: "sm_70", 120: "sm_70"} {
		if text, err := ptx.Emit(nil, backend.PTXTarget{Capability: capability}); !strings.Contains(text, ".version 6.0\n.target "+want) {
			t.Errorf("capability %d: got %q, %v; want %s", capability, text, err, want)
		}
	}
	if _, err := ptx.Emit(nil, backend.PTXTarget{Capability: 37}); !errors.Is(err, backend.ErrUnsupported) {
		t.Errorf("capability 37: got %v, want ErrUnsupported", err)
	}
}

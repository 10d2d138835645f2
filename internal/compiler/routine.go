package compiler

import (
	"context"
	"fmt"
	"io/fs"
	"strings"
	"sync"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/compiler/passes/legalize"
	"github.com/lockstep-go/lockstep/internal/softfloat"
	"github.com/lockstep-go/lockstep/internal/sources"
)

// Emulated returns those of a device's emulations that change the kernel's code.
func (k *Kernel) Emulated(device backend.Emulation) backend.Emulation {
	return legalize.Emulated(k.Optimized, device)
}

// Needs returns the features that the kernel needs of a device that has some emulations.
func (k *Kernel) Needs(device backend.Emulation) backend.Features {
	needs := k.Optimized.Needs
	if device&backend.EmulateFloat64 != 0 {
		needs &^= backend.Float64
	}
	if device&backend.EmulateAtomic64 != 0 && legalize.CanSplitAtomics(k.Optimized) {
		needs &^= backend.Atomic64
	}
	return needs
}

// routineTexts gives each operation on floats as an expression of package softfloat.
// To stands for the type of the result's bits.
var routineTexts = map[ir.Op]string{
	ir.FAdd: "Add(x, y)", ir.FSub: "Sub(x, y)", ir.FMul: "Mul(x, y)", ir.FDiv: "Div(x, y)", ir.FMA: "FMA(x, y, z)", ir.Sqrt: "Sqrt(x)",
	ir.Floor: "Floor(x)", ir.Ceil: "Ceil(x)", ir.Trunc: "Trunc(x)", ir.RoundEven: "RoundToEven(x)",
	ir.FEq: "Equal(x, y)", ir.FNe: "!Equal(x, y)", ir.FLt: "Less(x, y)", ir.FLe: "LessEqual(x, y)",
	ir.SToFloat: "FromSigned[To](x)", ir.UToFloat: "FromUnsigned[To](x)", ir.FloatToS: "ToSigned[To](x)", ir.FloatToU: "ToUnsigned[To](x)",
	ir.FloatConv: "Convert[To](x)", ir.FromHalf: "Convert[To](uint16(x))", ir.ToHalf: "To(Convert[uint16](x))",
}

// loadRoutines loads package softfloat, with a kernel for each routine.
var loadRoutines = sync.OnceValues(func() (*Package, error) {
	goTypes := map[ir.Type]string{ir.Bool: "bool", ir.I32: "uint32", ir.I64: "uint64"}
	var text strings.Builder
	text.WriteString("package softfloat\nimport \"github.com/lockstep-go/lockstep/kernel\"\n")
	for _, r := range ir.Routines() {
		if routineTexts[r.Op] == "" {
			return nil, fmt.Errorf("%s is missing from routineTexts", r.Op)
		}
		to := goTypes[r.To.AsBits()]
		fmt.Fprintf(&text, "//lockstep:kernel\nfunc %s(t kernel.Thread, result []%s, x, y, z %s) { result[0] = %s }\n",
			r, to, goTypes[r.From.AsBits()], strings.NewReplacer("[To]", "["+to+"]", "To(", to+"(").Replace(routineTexts[r.Op]))
	}
	pkg := sources.Package{Path: "softfloat", Files: []sources.File{{Name: "routines.go", Text: text.String()}}}
	err := fs.WalkDir(softfloat.Source, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := softfloat.Source.ReadFile(name)
		pkg.Files = append(pkg.Files, sources.File{Name: name, Text: string(data)})
		return err
	})
	if err != nil {
		return nil, err
	}
	return Load(Config{Package: pkg})
})

// routines compiles each routine when it is first called for.
var routines = sync.OnceValue(func() map[ir.Routine]func() (*ir.Kernel, error) {
	all := map[ir.Routine]func() (*ir.Kernel, error){}
	for _, r := range ir.Routines() {
		all[r] = sync.OnceValues(func() (*ir.Kernel, error) { return compileRoutine(r) })
	}
	return all
})

func compileRoutine(r ir.Routine) (*ir.Kernel, error) {
	pkg, err := loadRoutines()
	if err != nil {
		return nil, err
	}
	m, err := pkg.Compile(context.Background(), r.String())
	if err != nil {
		return nil, err
	}
	body := legalize.Function(m.Kernels[0].Optimized)
	return body, ir.Verify(body)
}

// routineBody returns the code of r, as [legalize.Function] leaves it.
func routineBody(r ir.Routine) (*ir.Kernel, error) {
	body, err := routines()[r]()
	if err != nil {
		return nil, fmt.Errorf("%w: routine %s: %v", ErrInternal, r, err) //nolint:errorlint // it is no error in the user's source
	}
	return body, nil
}

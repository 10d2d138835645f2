package clang

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"unsafe"

	"github.com/ebitengine/purego"

	"github.com/lockstep-go/lockstep/backend"
)

var (
	//go:embed c/builtins.cl
	builtins string
	//go:embed c/run.c
	runner string
)

func (*device) Lower(m backend.Module) (backend.Source, error) {
	text, err := m.OpenCL(backend.OpenCLTarget{Has: features, ExactDivide: true, NestedBarriers: true})
	return backend.Source{Language: backend.OpenCLC, Text: text, Module: m}, err
}

func (*device) Compiler(backend.Language) string { return "" }

func (d *device) Build(ctx context.Context, src backend.Source) (backend.Program, error) {
	if src.Module == nil {
		return nil, lacks("native programs")
	}
	dir, err := os.MkdirTemp("", "clang")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }() // the library stays mapped
	sigs := src.Module.Signatures()
	err = errors.Join(
		os.WriteFile(filepath.Join(dir, "kernels.cl"), []byte(builtins+src.Text), 0o600),
		os.WriteFile(filepath.Join(dir, "run.c"), []byte(runner+entries(sigs)), 0o600))
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, d.clang, "-shared", "-fPIC", "-Wl,-Bsymbolic", "-w", "-ffp-contract=off",
		"-cl-opt-disable", "-o", "kernels.so", "kernels.cl", "run.c", "-lm")
	cmd.Dir = dir
	if log, err := cmd.CombinedOutput(); err != nil {
		return nil, errors.Join(ctx.Err(), &backend.BuildError{Name: src.Name, Log: string(log), Err: err})
	}
	library, err := purego.Dlopen(filepath.Join(dir, "kernels.so"), purego.RTLD_NOW|purego.RTLD_LOCAL)
	if err != nil {
		return nil, err
	}
	return &program{library, sigs}, nil
}

// entries returns a C function for each kernel that passes it the parameters of
// [backend.Convention]: the buffers, the fault record, and the argument block by value.
func entries(sigs []backend.Signature) string {
	var c strings.Builder
	for _, sig := range sigs {
		args := []string{"p[0]"}
		for _, param := range sig.Params {
			if param.Buffer {
				args = append(args, fmt.Sprintf("p[%d]", len(args)))
			}
		}
		fmt.Fprintf(&c, "\ntypedef struct { long word[%d]; } block_%s;\n", sig.BlockSize/8, sig.Symbol)
		fmt.Fprintf(&c, "void %s(%sblock_%[1]s);\n", sig.Symbol, strings.Repeat("void *, ", len(args)))
		fmt.Fprintf(&c, "void enter_%s(void **p, void *block) { %[1]s(%s, *(block_%[1]s *)block); }\n", sig.Symbol, strings.Join(args, ", "))
	}
	return c.String()
}

type program struct {
	library uintptr
	sigs    []backend.Signature
}

func (p *program) Kernels() (symbols []string, _ error) {
	for _, sig := range p.sigs {
		symbols = append(symbols, sig.Symbol)
	}
	return symbols, nil
}

func (p *program) Kernel(symbol string) (backend.Kernel, error) {
	runGrid, err1 := purego.Dlsym(p.library, "run_grid")
	enter, err2 := purego.Dlsym(p.library, "enter_"+symbol)
	if err := errors.Join(err1, err2); err != nil {
		return nil, err
	}
	sig := p.sigs[slices.IndexFunc(p.sigs, func(s backend.Signature) bool { return s.Symbol == symbol })]
	return &kernel{runGrid, enter, sig.UsesGroups}, nil
}

func (*program) Binary() ([]byte, error) { return nil, lacks("binaries") }
func (p *program) Close() error          { return purego.Dlclose(p.library) }

type kernel struct {
	runGrid, enter uintptr
	usesGroups     bool
}

func (*kernel) Info() backend.KernelInfo {
	return backend.KernelInfo{MaxGroupSize: backend.MaxGroupSize}
}

func (k *kernel) run(l *backend.Launch) error {
	last := len(l.Args) - 1
	pointers := make([]uintptr, last)
	for i, arg := range l.Args[:last] {
		if arg.Buffer != nil {
			pointers[i] = arg.Buffer.Handle()
		}
	}
	var together uintptr
	if k.usesGroups {
		together = 1
	}
	ok, _, _ := purego.SyscallN(k.runGrid, k.enter, uintptr(unsafe.Pointer(&pointers[0])), uintptr(unsafe.Pointer(&l.Args[last].Value[0])),
		uintptr(unsafe.Pointer(&l.Groups)), uintptr(unsafe.Pointer(&l.Group)), together)
	if ok == 0 {
		return fmt.Errorf("%w: for the stacks of a group", backend.ErrOutOfMemory)
	}
	return nil
}

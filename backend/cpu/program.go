package cpu

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/compiler"
	"github.com/lockstep-go/lockstep/internal/compiler/exec"
)

func (d *device) Traits() backend.Traits {
	return backend.Traits{Variants: d.engine.variants, Addresses: true}
}

func (*device) Lower(m backend.Module) (backend.Source, error) {
	return backend.Source{Language: backend.Go, Module: m}, nil
}

func (*device) Compiler(backend.Language) string { return "" }

func (d *device) Build(ctx context.Context, src backend.Source) (backend.Program, error) {
	m, ok := src.Module.(*compiler.Module)
	if !ok {
		return nil, fmt.Errorf("%w: the CPU runs Go kernels, not %s", backend.ErrUnsupported, src.Language)
	}
	p := program{}
	for _, k := range m.Kernels {
		if err := ctx.Err(); err != nil {
			return nil, errors.Join(err, p.Close())
		}
		entries := k.Entries()
		codes, err := d.engine.compile(k, d.log)
		if err != nil {
			return nil, errors.Join(fmt.Errorf("kernel %s: %w", entries[0].Signature.Name, err), p.Close())
		}
		for i, entry := range entries {
			p[entry.Signature.Symbol] = &kernel{code: codes[i]}
		}
	}
	return p, nil
}

// A program holds kernels by symbol.
type program map[string]*kernel

func (p program) Kernels() ([]string, error) { return slices.Sorted(maps.Keys(p)), nil }

func (p program) Kernel(symbol string) (backend.Kernel, error) {
	k, ok := p[symbol]
	if !ok {
		return nil, fmt.Errorf("no kernel %s", symbol)
	}
	return k, nil
}

func (program) Binary() ([]byte, error) { return nil, backend.ErrUnsupported }

func (p program) Close() error {
	var errs []error
	for _, k := range p {
		errs = append(errs, k.code.Close())
	}
	return errors.Join(errs...)
}

type kernel struct {
	code exec.Code
	cost costModel
}

func (*kernel) Info() backend.KernelInfo {
	return backend.KernelInfo{MaxGroupSize: backend.MaxGroupSize}
}

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/compiler"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/listing"
	"github.com/lockstep-go/lockstep/kernel"
)

// cpuTargets are the targets that print the CPU's code. The first is the host's.
var cpuTargets = []string{"cpu", "avx512", "avx2", "neon"}

// A cpuEmitter holds the flags for the CPU's code, which depends on the launch.
type cpuEmitter struct {
	grid, group  dimensions
	onlyAccesses bool
}

// emit returns the listing of each kernel's variants, the fastest first, and then
// of its general code. That is the order in which a launch tries them.
func (e *cpuEmitter) emit(ctx context.Context, m *compiler.Module, target string) (_ string, err error) {
	set := jit.Set(strings.ToUpper(target))
	if target == cpuTargets[0] {
		if set, err = jit.Best(); err != nil {
			return "", fmt.Errorf("%w: choose from %s", err, strings.Join(cpuTargets[1:], ", "))
		}
	}
	if err := m.AddVariants(ctx, backend.CPUVariants); err != nil {
		return "", err
	}
	var texts []string
	for _, k := range m.Kernels {
		for i, v := range append(slices.Clip(k.Variants), compiler.Variant{Kernel: k.Optimized}) {
			role := "general code"
			if v.Fallback {
				role += " for contiguous views"
			} else if i < len(k.Variants) {
				role = fmt.Sprintf("variant %d", i+1)
			}
			text, err := e.list(v.Kernel, role, set)
			if err = cmp.Or(err, ctx.Err()); err != nil {
				return "", err
			}
			texts = append(texts, text)
		}
	}
	return strings.Join(texts, "\n"), nil
}

func (e *cpuEmitter) list(k *ir.Kernel, role string, set jit.Set) (string, error) {
	group := dimensions(cmp.Or(k.Group, e.group))
	if k.UsesSubgroups && group.threads()%kernel.SubgroupSize != 0 {
		return "", fmt.Errorf("kernel %s uses subgroups, so -group must give a multiple of %d threads", k.Name, kernel.SubgroupSize)
	}
	l, err := listing.New(k, set, e.grid, group)
	if err != nil {
		return "", err
	}
	text := fmt.Sprintf("kernel %s, %s, for %s: %s\n", k.Name, role, set, l.Layout())
	for row := range strings.Lines(l.Accesses()) {
		text += "  " + row
	}
	if !e.onlyAccesses {
		text += "\n" + l.Instructions()
	}
	return text, nil
}

// dimensions are the sizes of a grid or a group.
type dimensions [3]int

func (d dimensions) threads() int { return d[0] * d[1] * d[2] }

// parser returns the function of a flag that sets d, to at most so many threads.
func (d *dimensions) parser(limit int) func(string) error {
	return func(text string) error {
		*d = dimensions{1, 1, 1}
		for axis, size := range strings.SplitN(text, ",", len(d)) {
			n, err := strconv.Atoi(size)
			if err != nil || n < 1 {
				return errors.New("want up to three positive sizes, as in 16,16")
			}
			if n > limit/d.threads() {
				return fmt.Errorf("the limit is %d threads", limit)
			}
			d[axis] = n
		}
		return nil
	}
}

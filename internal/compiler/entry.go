package compiler

import (
	"context"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/compiler/guard"
)

// An Entry is an entry point of a kernel, as the launcher sees it. It keeps no IR alive.
type Entry struct {
	// Signature has no Sites for a variant that cannot fault. The general code keeps
	// its own, since the reference interpreter makes the checks that others drop.
	Signature backend.Signature
	// Guard admits the launches that may use the entry. It is nil for the general code.
	Guard *guard.Guard
	// Coarsening, if more than 1, is how many of the user's threads, neighbours
	// along x, each of the device's does.
	Coarsening int
	// TileWidth, if not zero, is the best width for a group on a grid that has rows.
	TileWidth int
	// TileAxes, if not zero, is the number of axes along which a group may be thicker
	// than one thread.
	TileAxes int
	// Fallback is set if the entry is the general code, but for contiguous views.
	Fallback bool
}

// Entries returns the general code of k, and then its variants, the fastest first.
func (k *Kernel) Entries() []Entry {
	entries := []Entry{{Signature: k.Optimized.Signature()}}
	for _, v := range k.Variants {
		sig := v.Signature()
		if !v.MayFault() {
			sig.Sites = nil
		}
		entries = append(entries, Entry{sig, v.Guard, v.Coarsening, v.TileWidth, v.TileAxes, v.Fallback})
	}
	return entries
}

// Alone returns a module with only one of k's entry points, by its index in [Kernel.Entries].
func (k *Kernel) Alone(entry int) *Module {
	m := &Module{Kernels: []*Kernel{k}}
	m.only = m.entries()[entry]
	return m
}

// AddVariants gives the kernels a family of variants, which become further entry
// points of the module.
func (m *Module) AddVariants(ctx context.Context, family backend.Variants) error {
	switch family {
	case backend.CPUVariants:
		return m.addCPUVariants(ctx)
	case backend.SerialVariants:
		return m.addEach(ctx, serialVariants)
	case backend.GPUVariants:
		return m.AddGPUVariants(ctx)
	}
	return nil
}

func (m *Module) addCPUVariants(ctx context.Context) error {
	for _, k := range m.Kernels {
		variants, err := k.CPUVariants(ctx)
		if err != nil {
			return err
		}
		k.Variants = variants
	}
	return nil
}

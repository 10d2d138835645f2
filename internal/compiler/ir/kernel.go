package ir

import (
	"slices"

	"github.com/lockstep-go/lockstep/backend"
)

// A Kernel is a function that each thread of a launch runs.
type Kernel struct {
	Name   string // as in the source, with any type arguments
	Symbol string // the name of its entry point in emitted code

	Body    Region
	Objects []*Object // those that Body accesses, and every buffer

	Params    []backend.Param
	BlockSize int             // of the argument block, in bytes
	Sites     []backend.Site  // where it can fault
	Prints    []backend.Print // its calls of println
	Tables    []string        // the package-level variables that it reads, as in [backend.Signature]

	Locate func(*Value) Line // see [Kernel.Line]; nil if the kernel has no source

	UsesGroups    bool   // it can observe the shape of its group
	UsesSubgroups bool   // its groups must be whole subgroups
	Group         [3]int // the shape that its directive fixes, or zero

	// Registers, if not zero, is how many its directive allows each thread on a GPU.
	Registers int

	// SubgroupsDiverge is set if some subgroups of a group may reach a subgroup
	// operation that others do not.
	SubgroupsDiverge bool

	SharedBytes  int // of each group
	PrivateBytes int // of each thread
	Needs        backend.Features

	// The next four are zero except in a variant.

	// Small is set if each launch is in one piece, so that its first group is
	// zero, and no position, size or length exceeds MaxSmall.
	Small bool
	// Coarsening, if not zero, is how many of the user's threads, neighbours along
	// x, each of the device's does. Global counts the device's threads, and
	// GridSize the user's. The kernel uses no groups. Its checks all stand in the last
	// loop of Body, whose first Param is the x of the user's thread.
	Coarsening int
	// TileWidth, if not zero, is the best width for a group on a grid that has rows.
	TileWidth int
	// TileAxes, if not zero, is the number of axes along which a group may be thicker than
	// one thread. So none sticks out of the grid along the others.
	TileAxes int

	// Serial is set in a legalized kernel if each of the device's threads does the work of a
	// whole group. It has no LocalID and no barrier, and LocalSize is that of the user's group.
	Serial bool

	values int
	consts [len(typeNames)]map[uint64]*Value // by type and bits
	slab   *slab[Value]
}

// The range of [Kernel.Registers]. With the least, a multiprocessor can still hold all its threads.
const (
	MinRegisters = 32
	MaxRegisters = 255
)

// MaxSmall is the greatest position, size or length in a Small launch.
const MaxSmall = 1<<31 - 1

// NumValues returns a bound on the IDs of k's values, for tables indexed by ID.
func (k *Kernel) NumValues() int { return k.values }

// ParamIndex returns the index in Params of the buffer o.
func (k *Kernel) ParamIndex(o *Object) int {
	return slices.IndexFunc(k.Params, func(p backend.Param) bool { return p.Buffer && p.Offset == o.Offset })
}

// AddObject gives o an ID, adds it to k and returns it.
func (k *Kernel) AddObject(o *Object) *Object {
	o.ID = 1
	for _, other := range k.Objects {
		o.ID = max(o.ID, other.ID+1)
	}
	k.Objects = append(k.Objects, o)
	return o
}

// ReadOnly reports whether nothing changes the object o while k runs.
func (k *Kernel) ReadOnly(o *Object) bool {
	return o.Space == Table || o.Disjoint && !k.Params[k.ParamIndex(o)].Writes
}

// MayFault reports whether a thread of k can fault.
func (k *Kernel) MayFault() (may bool) {
	k.Body.Walk(func(v *Value) { may = may || v.Op.MayFault() })
	return may
}

// Blank returns a kernel like k, with the same objects, that has no body yet.
func (k *Kernel) Blank() *Kernel {
	out := *k
	out.Body, out.Objects, out.values, out.slab = nil, slices.Clone(k.Objects), 0, nil
	clear(out.consts[:])
	return &out
}

// Signature describes k to a backend.
func (k *Kernel) Signature() backend.Signature {
	return backend.Signature{
		Name: k.Name, Symbol: k.Symbol, Params: k.Params, BlockSize: k.BlockSize,
		UsesGroups: k.UsesGroups, Group: k.Group, UsesSubgroups: k.UsesSubgroups,
		SharedBytes: k.SharedBytes, PrivateBytes: k.PrivateBytes, Needs: k.Needs,
		Sites: k.Sites, Prints: k.Prints, Tables: k.Tables,
		ConstantLoads: slices.ContainsFunc(k.Objects, func(o *Object) bool { return o.Space == Buffer && k.ReadOnly(o) }),
	}
}

package legalize

import (
	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

// recordFault appends what [backend.Convention] asks of a thread that has faulted at a site.
func recordFault(b *ir.Builder, site *ir.Value, has backend.Features) {
	l := launchOf(b)
	width, height := extent(b, 0), extent(b, 1)
	x, y, z := l.extend(l.global(0)), l.extend(l.global(1)), l.extend(l.global(2))
	thread := b.Op(ir.Add, b.Op(ir.Mul, b.Op(ir.Add, b.Op(ir.Mul, z, height), y), width), x)
	key := b.OpInt(ir.Xor, b.Op(ir.Or, b.OpInt(ir.Shl, thread, backend.SiteBits), l.extend(site)), -1)

	// When a whole grid faults, nearly all of it ends here instead of queueing for
	// atomics. Half of the key can be read in one piece on every device.
	r := newRecord(b)
	returnUnless(b, b.Op(ir.LeU, r.access(ir.Load, ir.MemI32, keyHigh), highHalf(b, key)))

	r.access(ir.Store, ir.MemI32, backend.FaultLaunch, r.launch)
	r.access(ir.Store, ir.MemI64, backend.FaultWidth, width)
	r.access(ir.Store, ir.MemI64, backend.FaultHeight, height)
	if has&backend.Atomic64 != 0 {
		r.access(ir.AtomicMaxU, ir.MemI64, backend.FaultKey, key)
	} else {
		r.raiseUnderLock(key)
	}
}

// extent returns the number of threads that run along an axis.
func extent(b *ir.Builder, axis int) *ir.Value {
	size := launch{b, ir.MemI64}.gridSize(axis)
	if side := int64(b.Group[axis]); side > 1 {
		size = b.OpInt(ir.Add, size, side-1)
		size = b.Op(ir.Sub, size, b.OpInt(ir.RemU, size, side))
	}
	return size
}

func highHalf(b *ir.Builder, x *ir.Value) *ir.Value {
	return b.Convert(ir.Narrow, ir.I32, b.OpInt(ir.ShrU, x, 32))
}

// The halves of the key in the record.
const (
	keyLow  = backend.FaultKey
	keyHigh = backend.FaultKey + 4
)

// A record appends accesses to the launch's fault record.
type record struct {
	*ir.Builder
	array  *ir.Object // of all records
	launch *ir.Value  // its number
	start  *ir.Value  // of its record, in bytes
}

func newRecord(b *ir.Builder) record {
	o := &ir.Object{ID: 1, Space: ir.Record, Size: backend.FaultSize}
	for _, other := range b.Objects {
		o.ID = max(o.ID, other.ID+1)
	}
	b.Objects = append(b.Objects, o)
	number := argument(b, ir.MemI32, backend.BlockLaunch)
	index := b.Convert(ir.ZExt, ir.I64, b.OpInt(ir.Add, number, -1))
	return record{b, o, number, b.OpInt(ir.Mul, index, backend.FaultSize)}
}

func (r record) access(op ir.Op, mem ir.Mem, field int64, operands ...*ir.Value) *ir.Value {
	v := ir.Value{Op: op, Mem: mem, Obj: r.array, Args: append([]*ir.Value{r.OpInt(ir.Add, r.start, field)}, operands...)}
	if op.Reads() {
		v.Type = mem.Type()
	}
	return r.Emit(v)
}

func (r record) fence() { r.Emit(ir.Value{Op: ir.MemoryFence}) }

// raiseUnderLock does an atomic maximum of the key with 32-bit atomics. Threads
// that run in step must not spin while one of them holds the lock, so it is
// released in the iteration that takes it. Most give up without ever having it.
func (r record) raiseUnderLock(key *ir.Value) {
	zero, one := r.Zero(ir.I32), r.Int(ir.I32, 1)
	r.Loop(nil, func(loop *ir.Value) {
		r.If(r.below(key), nil, func(*ir.Value) { r.Break(loop) })
		r.If(r.Op(ir.Eq, r.access(ir.AtomicCAS, ir.MemI32, backend.FaultLock, zero, one), zero), func(*ir.Value) {
			r.fence()
			r.If(r.below(key), func(*ir.Value) {
				r.access(ir.AtomicSwap, ir.MemI32, keyLow, r.Convert(ir.Narrow, ir.I32, key))
				r.fence()
				r.access(ir.AtomicSwap, ir.MemI32, keyHigh, highHalf(r.Builder, key))
			}, nil)
			r.fence()
			r.access(ir.AtomicSwap, ir.MemI32, backend.FaultLock, zero)
		}, nil)
	})
}

// below reports whether the record's key is below key. While that changes it may
// seem too low, but never too high: its high half never falls, and is written
// last and read first.
func (r record) below(key *ir.Value) *ir.Value {
	half := func(field int64) *ir.Value {
		return r.Convert(ir.ZExt, ir.I64, r.access(ir.AtomicOr, ir.MemI32, field, r.Zero(ir.I32)))
	}
	high := half(keyHigh)
	r.fence()
	return r.Op(ir.LtU, r.Op(ir.Or, r.OpInt(ir.Shl, high, 32), half(keyLow)), key)
}

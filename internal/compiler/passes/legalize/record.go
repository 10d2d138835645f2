package legalize

import (
	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

// recordFault appends what [backend.Convention] asks of a thread that has faulted at a site.
// The values come as 32-bit words, the lowest first. If x is nil, the thread is the first
// that the device's stands for.
func recordFault(b *ir.Builder, x, site *ir.Value, values []*ir.Value, has backend.Features) {
	l := launchOf(b)
	width, height := extent(b, 0), extent(b, 1)
	if x == nil {
		x = l.OpInt(ir.Mul, l.global(0), int64(max(b.Coarsening, 1)))
	}
	x, y, z := l.extend(x), l.extend(l.global(1)), l.extend(l.global(2))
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
		r.raise(key, values)
	} else {
		r.raiseUnderLock(key, values)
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
	o := b.AddObject(&ir.Object{Space: ir.Record, Size: backend.FaultSize})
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

// eachPiece appends a loop over the pieces of a fault's values, which are given as 32-bit
// words. It passes f the record, moved on by 8 bytes for each earlier piece, and the piece.
func (r record) eachPiece(words []*ir.Value, f func(moved record, piece *ir.Value)) {
	if len(words) == 0 {
		return
	}
	pieces := (32*len(words) + backend.SiteBits - 1) / backend.SiteBits
	r.Loop(append([]*ir.Value{r.Zero(ir.I32)}, words...), func(loop *ir.Value) {
		offset, words := loop.Params[0], loop.Params[1:]
		r.If(r.OpInt(ir.LtU, offset, int64(8*pieces)), nil, func(*ir.Value) { r.Break(loop) })
		moved := r
		moved.start = r.Op(ir.Add, r.start, r.Convert(ir.ZExt, ir.I64, offset))
		f(moved, r.OpInt(ir.And, words[0], pieceMask))
		next := []*ir.Value{r.OpInt(ir.Add, offset, 8)}
		for i, word := range words {
			if word = r.OpInt(ir.ShrU, word, backend.SiteBits); i+1 < len(words) {
				word = r.Op(ir.Or, word, r.OpInt(ir.Shl, words[i+1], 32-backend.SiteBits))
			}
			next = append(next, word)
		}
		r.Continue(loop, next...)
	})
}

const pieceMask = 1<<backend.SiteBits - 1

// raise makes the record describe this fault, unless a lower thread has faulted. A
// thread faults only once, so the same one wins every word.
func (r record) raise(key *ir.Value, values []*ir.Value) {
	returnUnless(r.Builder, r.Op(ir.LtU, r.access(ir.AtomicMaxU, ir.MemI64, backend.FaultKey, key), key))
	rank := r.OpInt(ir.And, key, ^pieceMask)
	r.eachPiece(values, func(moved record, piece *ir.Value) {
		moved.access(ir.AtomicMaxU, ir.MemI64, backend.FaultValues, r.Op(ir.Or, rank, r.Convert(ir.ZExt, ir.I64, piece)))
	})
}

// raiseUnderLock is raise with 32-bit atomics. Threads that run in step must not
// spin while one of them holds the lock, so it is released in the iteration that
// takes it. Most give up without ever having it.
func (r record) raiseUnderLock(key *ir.Value, values []*ir.Value) {
	zero, one := r.Zero(ir.I32), r.Int(ir.I32, 1)
	r.Loop(nil, func(loop *ir.Value) {
		r.If(r.below(key), nil, func(*ir.Value) { r.Break(loop) })
		r.If(r.Op(ir.Eq, r.access(ir.AtomicCAS, ir.MemI32, backend.FaultLock, zero, one), zero), func(*ir.Value) {
			r.fence()
			r.If(r.below(key), func(*ir.Value) {
				r.access(ir.AtomicSwap, ir.MemI32, keyLow, r.Convert(ir.Narrow, ir.I32, key))
				r.fence()
				r.access(ir.AtomicSwap, ir.MemI32, keyHigh, highHalf(r.Builder, key))
				r.eachPiece(values, func(moved record, piece *ir.Value) {
					moved.access(ir.AtomicSwap, ir.MemI32, backend.FaultValues, piece)
				})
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

package interp

import (
	"sync/atomic"
	"unsafe"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

type thread struct {
	global, local [3]int
	pc            int
	waits         bool // at the collective operation before pc
	registers     []uint64
	private       []byte
}

// An outcome says why a thread stopped.
type outcome uint8

const (
	returned  outcome = iota
	waiting           // at the collective operation before pc
	faulted           // at the check before pc
	stopped           // the launch is abandoned
	accessing         // at the watched access before pc
)

// run continues t as far as it can go alone.
func (m *machine) run(t *thread) outcome {
	r, code := t.registers, m.code
	for pc := t.pc; ; {
		in := &code[pc]
		pc++
		a, b, c := r[in.src[0]], r[in.src[1]], r[in.src[2]]
		switch op := in.op; {
		case op.IsArithmetic():
			r[in.dst] = ir.Eval(op, in.to, in.from, a, b, c)
		case op == ir.If:
			if a == 0 {
				pc = *in.next
			}
		case op == ir.Break:
			if m.jumpsLeft--; m.jumpsLeft == 0 || m.launch.Stop.Load() {
				return stopped
			}
			m.moving = m.moving[:0]
			for _, from := range in.args {
				m.moving = append(m.moving, r[from])
			}
			for i, to := range in.receivers {
				r[to] = m.moving[i]
			}
			pc = *in.next
		case op == ir.Check:
			if t.pc = pc; a == 0 {
				return faulted
			}
		case op == ir.Load:
			r[in.dst] = in.Mem.Decode(m.memory(t, in)[a:])
		case op == ir.Store:
			in.Mem.Encode(m.memory(t, in)[a:], b)
		case op.IsAtomic():
			r[in.dst] = update(in, unsafe.Pointer(&m.memory(t, in)[a]), b, c)
		case op.IsCollective():
			t.pc = pc
			return waiting
		case op == watched:
			t.pc = pc
			return accessing
		case op == ir.Return:
			return returned
		default:
			r[in.dst] = m.query(t, in)
		}
	}
}

func (m *machine) memory(t *thread, in *instruction) []byte {
	if o := in.Obj; o.Space == ir.Private {
		return t.private[o.Offset:][:o.Size]
	}
	return m.objects[in.object]
}

// query answers a question about the launch.
func (m *machine) query(t *thread, in *instruction) uint64 {
	switch l := m.launch; in.op {
	case ir.Arg:
		return in.Mem.Decode(l.Block[in.Imm:])
	case ir.Len:
		return uint64(len(m.objects[in.object]) / in.Obj.Size)
	case ir.Global:
		return uint64(t.global[in.Imm])
	case ir.GridSize:
		return ir.MemI64.Decode(l.Block[backend.BlockGrid+8*in.Imm:])
	case ir.Local:
		return uint64(t.local[in.Imm])
	case ir.Group:
		return uint64(t.global[in.Imm] / l.Group[in.Imm])
	case ir.GroupSize:
		return uint64(l.Group[in.Imm])
	default:
		panic("interp: cannot run " + in.op.String())
	}
}

// update does an atomic, which other goroutines may contend for.
func update(in *instruction, p unsafe.Pointer, a, b uint64) uint64 {
	for {
		if in.to == ir.I32 {
			old := atomic.LoadUint32((*uint32)(p))
			if atomic.CompareAndSwapUint32((*uint32)(p), old, uint32(ir.Combine(in.Op, in.to, uint64(old), a, b))) {
				return uint64(old)
			}
		} else if old := atomic.LoadUint64((*uint64)(p)); atomic.CompareAndSwapUint64((*uint64)(p), old, ir.Combine(in.Op, in.to, old, a, b)) {
			return old
		}
	}
}

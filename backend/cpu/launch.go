package cpu

import (
	"encoding/binary"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/compiler/exec"
)

// A launch is a queued run of a kernel.
type launch struct {
	exec.Launch
	kernel *kernel
	record []byte    // the fault record
	races  *sync.Map // the stream's
	words  []uint64  // holds Block, aligned
}

var launches = sync.Pool{New: func() any { return new(launch) }}

func (s *stream) Launch(k backend.Kernel, args *backend.Launch) error {
	l := launches.Get().(*launch)
	l.kernel, l.Stop, l.Group = k.(*kernel), s.stop.Load(), args.Group
	l.races = &s.races
	for axis, groups := range args.Groups {
		l.Grid[axis] = groups * args.Group[axis]
	}

	n := len(args.Args) - 2
	for _, arg := range args.Args[:n] {
		l.Buffers = append(l.Buffers, unsafe.Pointer(unsafe.SliceData(bytesOf(arg.Buffer))))
	}
	l.record = bytesOf(args.Args[n].Buffer)
	block := args.Args[n+1].Value
	l.words = slices.Grow(l.words, len(block)/8)
	l.Block = unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(l.words))), len(block))
	copy(l.Block, block)

	s.push(l)
	return nil
}

func (l *launch) execute(workers *workerPool) {
	if !l.Stop.Load() {
		threads := l.Grid[0] * l.Grid[1] * l.Grid[2]
		fault, work := workers.run(l, l.kernel.code.Tasks(&l.Launch), l.kernel.pace.predict(threads))
		l.kernel.pace.observe(threads, work)
		if fault != exec.NoFault && !l.Stop.Load() {
			l.report(fault)
		}
	}
	clear(l.Buffers)
	l.Buffers, l.kernel, l.record = l.Buffers[:0], nil, nil
	launches.Put(l)
}

func (l *launch) run(lo, hi int) exec.Fault {
	if l.Stop.Load() {
		return exec.NoFault
	}
	return l.kernel.code.Run(&l.Launch, lo, hi)
}

// report fills in the fault record, unless an earlier launch has.
func (l *launch) report(fault exec.Fault) {
	le := binary.LittleEndian
	if le.Uint32(l.record[backend.FaultLaunch:]) != 0 {
		return
	}
	if fault == exec.Raced {
		l.races.Store(le.Uint32(l.Block[backend.BlockLaunch:]), l.Race)
	}
	le.PutUint32(l.record[backend.FaultLaunch:], le.Uint32(l.Block[backend.BlockLaunch:]))
	le.PutUint32(l.record[backend.FaultKernel:], le.Uint32(l.Block[backend.BlockKernel:]))
	le.PutUint64(l.record[backend.FaultKey:], uint64(^fault))
	le.PutUint64(l.record[backend.FaultWidth:], uint64(l.Grid[0]))
	le.PutUint64(l.record[backend.FaultHeight:], uint64(l.Grid[1]))
}

// A pace remembers how long a kernel's threads took last time.
type pace struct {
	perThread atomic.Uint64 // a float64 in nanoseconds; zero before the first launch
}

func (p *pace) observe(threads int, work time.Duration) {
	p.perThread.Store(math.Float64bits(float64(work+1) / float64(threads)))
}

// predict returns the time that one core would need, erring on the long side
// for a kernel that has not run yet.
func (p *pace) predict(threads int) time.Duration {
	perThread := math.Float64frombits(p.perThread.Load())
	if perThread == 0 {
		return time.Hour
	}
	return time.Duration(min(perThread*float64(threads), float64(time.Hour)))
}

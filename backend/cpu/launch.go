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
	kernel  *kernel
	stream  *stream
	records []byte   // the array of fault records
	words   []uint64 // holds Block, aligned
}

var launches = sync.Pool{New: func() any { return new(launch) }}

func (s *stream) Launch(k backend.Kernel, args *backend.Launch) error {
	l := launches.Get().(*launch)
	l.kernel, l.Stop, l.Group = k.(*kernel), s.stop.Load(), args.Group
	l.stream = s
	for axis, groups := range args.Groups {
		l.Grid[axis] = groups * args.Group[axis]
	}

	n := len(args.Args) - 2
	for i := range n {
		l.Buffers = append(l.Buffers, unsafe.Pointer(unsafe.SliceData(bytesOf(args.Args[i].Buffer))))
	}
	l.records = bytesOf(args.Args[n].Buffer)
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
		fault, work := workers.run(l, l.kernel.code.Tasks(&l.Launch), l.kernel.cost.predict(threads))
		l.kernel.cost.observe(threads, work)
		if fault != exec.NoFault && !l.Stop.Load() {
			l.report(fault)
		}
	}
	l.stream.finished.Add(1)
	clear(l.Buffers)
	l.Buffers, l.kernel, l.stream, l.records = l.Buffers[:0], nil, nil, nil
	launches.Put(l)
}

func (l *launch) run(lo, hi int) exec.Fault {
	if l.Stop.Load() {
		return exec.NoFault
	}
	return l.kernel.code.Run(&l.Launch, lo, hi)
}

// report fills in the launch's fault record.
func (l *launch) report(fault exec.Fault) {
	le := binary.LittleEndian
	number := le.Uint32(l.Block[backend.BlockLaunch:])
	if fault == exec.Raced {
		l.stream.races.Store(number, l.Race)
	}
	record := l.records[(number-1)*backend.FaultSize:]
	le.PutUint32(record[backend.FaultLaunch:], number)
	le.PutUint64(record[backend.FaultKey:], ^fault.Key)
	le.PutUint64(record[backend.FaultWidth:], uint64(l.Grid[0]))
	le.PutUint64(record[backend.FaultHeight:], uint64(l.Grid[1]))
	low, high := fault.Values[0], fault.Values[1]
	for i := range backend.FaultPieces {
		le.PutUint64(record[backend.FaultValues+8*i:], low)
		low, high = low>>backend.SiteBits|high<<(64-backend.SiteBits), high>>backend.SiteBits
	}
}

// A costModel predicts the time of a launch from that of the kernel's last one.
type costModel struct {
	perThread atomic.Uint64 // a float64 in nanoseconds; zero before the first launch
}

func (m *costModel) observe(threads int, work time.Duration) {
	m.perThread.Store(math.Float64bits(float64(work+1) / float64(threads)))
}

// predict returns the time that one core would need, erring on the long side
// for a kernel that has not run yet.
func (m *costModel) predict(threads int) time.Duration {
	perThread := math.Float64frombits(m.perThread.Load())
	if perThread == 0 {
		return time.Hour
	}
	return time.Duration(min(perThread*float64(threads), float64(time.Hour)))
}

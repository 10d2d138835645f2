package cpu

import (
	"encoding/binary"
	"math"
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
	records []byte // the array of fault records
}

func (s *stream) Launch(k backend.Kernel, args *backend.Launch) error {
	s.mu.Lock()
	defer s.wake()
	b, n := &s.queue, len(args.Args)-2
	l := &extend(&b.launches, 1)[0]
	l.kernel, l.stream, l.Stop, l.Group = k.(*kernel), s, s.stop.Load(), args.Group
	for axis, groups := range &args.Groups {
		l.Grid[axis] = groups * args.Group[axis]
	}
	l.Buffers, l.records = extend(&b.pointers, n), bytesOf(args.Args[n].Buffer)
	for i := range n {
		l.Buffers[i] = unsafe.Pointer(unsafe.SliceData(bytesOf(args.Args[i].Buffer)))
	}
	block := args.Args[n+1].Value
	l.Block = unsafe.Slice((*byte)(unsafe.Pointer(&extend(&b.words, len(block)/8)[0])), len(block))
	copy(l.Block, block)
	b.commands = append(b.commands, l)
	return nil
}

// extend adds n elements to *s, and returns them. Earlier ones stay where they are.
func extend[T any](s *[]T, n int) []T {
	if cap(*s)-len(*s) < n {
		*s = make([]T, 0, 2*cap(*s)+n)
	}
	*s = (*s)[:len(*s)+n]
	return (*s)[len(*s)-n:]
}

func (l *launch) execute(workers *workerPool) {
	defer l.stream.finished.Add(1)
	if l.Stop.Load() {
		return
	}
	var fault exec.Fault
	if tasks := l.kernel.code.Tasks(&l.Launch); tasks == 1 {
		fault = l.run(0, 1)
	} else {
		var work time.Duration
		threads := l.Grid[0] * l.Grid[1] * l.Grid[2]
		fault, work = workers.run(l, tasks, l.kernel.cost.predict(threads))
		l.kernel.cost.observe(threads, work)
	}
	if fault != exec.NoFault && !l.Stop.Load() {
		l.report(fault)
	}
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

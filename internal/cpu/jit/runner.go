package jit

import (
	"math/bits"
	"slices"
	"unsafe"

	"github.com/lockstep-go/lockstep/internal/compiler/exec"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/cpu/jit/frame"
)

// timeSlice is the fuel that generated code gets at a time: about 100 µs of work.
const timeSlice = 1 << 20

// A runner is the memory that one goroutine needs to run a program.
//
// The frames of a group form a ring, and pass control round it at barriers
// without returning to Go. Only after a fault does Go take over, so that the
// code needs to know nothing of how a group leaves.
type runner struct {
	*program
	frames          []*frame.Header // one for each batch of a group, or one for all
	exit            *frame.Header   // resumes in Go
	shared, private []byte

	launch *exec.Launch
	fault  exec.Fault
}

func newRunner(p *program) *runner {
	n, privateSize := 1, (p.kernel.PrivateBytes+7)&^7*p.Lanes
	if p.kernel.UsesGroups {
		n = p.Batches()
	}
	r := &runner{program: p, shared: padded(p.kernel.SharedBytes), private: padded(n * privateSize)}
	stride := p.frameSize | frame.Align // odd in cache lines, so that the frames spread over the cache
	mem := padded((n + 1) * stride)
	header := func(i int) *frame.Header { return (*frame.Header)(unsafe.Pointer(&mem[i*stride])) }
	for i := range n {
		f := header(i)
		f.Batch, f.Shared, f.Tables = int64(i), address(r.shared), address(p.tables)
		f.Private = address(r.private) + uintptr(i*privateSize)
		r.frames = append(r.frames, f)
	}
	r.exit = header(n)
	r.exit.Resume = p.leave
	return r
}

func addressOf(f *frame.Header) uintptr { return uintptr(unsafe.Pointer(f)) }

// run runs tasks lo to hi-1, and returns their lowest fault.
func (r *runner) run(l *exec.Launch, lo, hi int64) exec.Fault {
	r.launch, r.fault = l, exec.NoFault
	for tasks := countTasks(l, r.Task); lo < hi; {
		at := [3]int64{lo % tasks[0], lo / tasks[0] % tasks[1], lo / tasks[0] / tasks[1]}
		if r.isPastFault(at) {
			break
		}
		for i, f := range r.frames {
			f.Resume, f.Next = r.text.Address(), addressOf(r.frames[(i+1)%len(r.frames)])
			f.Task, f.Tasks, f.Left, f.Failed = at, tasks, hi-lo, 0
			f.Block, f.Buffers = address(l.Block), address(l.Buffers)
		}
		f := r.resume(r.frames[0])
		for f != nil && !r.kernel.UsesGroups && !r.isPastFault(f.Task) {
			f = r.resume(f)
		}
		if f == nil || !r.kernel.UsesGroups {
			break
		}
		lo = f.Task[0] + tasks[0]*(f.Task[1]+tasks[1]*f.Task[2]) + 1
		r.finishGroup(f)
	}
	r.launch = nil
	return r.fault
}

// isPastFault reports whether a task and all that follow have only higher threads than one that has faulted.
func (r *runner) isPastFault(task [3]int64) bool {
	return r.fault != exec.NoFault && r.fault.Key < r.launch.Fault(r.Position(task, 0), 0).Key
}

// resume runs the code from a frame until some lanes fault, and returns their
// frame. It returns nil if the code ends, reaches the exit, or is stopped.
func (r *runner) resume(f *frame.Header) *frame.Header {
	for !r.launch.Stop.Load() {
		last := enter(f, timeSlice)
		f = (*frame.Header)(unsafe.Add(unsafe.Pointer(f), last-addressOf(f)))
		if f.Failed != 0 {
			thread := int(f.Batch)*r.Lanes + bits.TrailingZeros64(f.Failed)
			fault := r.launch.Fault(r.Position(f.Task, thread), int(f.Site))
			fault.Values, f.Values = f.Values, [2]uint64{}
			r.fault = exec.Lowest(r.fault, fault)
			f.Alive, f.Failed = f.Alive&^f.Failed, 0
			return f
		}
		if f.Resume == 0 || f == r.exit {
			break
		}
	}
	return nil
}

// finishGroup runs a group in which a batch has just faulted, up to the next
// barrier with a fault check. Its other threads may fault before that, and be lower.
func (r *runner) finishGroup(faulted *frame.Header) {
	for _, f := range r.frames {
		f.Next = addressOf(r.exit)
	}
	round := r.frames[faulted.Batch:]
	for len(round) > 0 && !r.launch.Stop.Load() {
		for _, f := range round {
			for f != nil {
				f = r.resume(f)
			}
		}
		if slices.ContainsFunc(r.frames, func(f *frame.Header) bool { return f.Waits&ir.FaultCheck != 0 }) {
			return
		}
		round = slices.DeleteFunc(slices.Clone(r.frames), func(f *frame.Header) bool { return f.Waits == 0 })
	}
}

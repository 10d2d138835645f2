package interp

import (
	"slices"
	"unsafe"

	"github.com/lockstep-go/lockstep/internal/compiler/exec"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

// A worker takes the tasks of a trial through their threads' accesses. To it,
// the threads of a task without groups are a group that meets no barrier.
type worker struct {
	*machine
	*trial
	clock
	shared []*page // by object

	size int // of the task
	spin spinTest
}

func (c *checker) newWorker() *worker {
	w := &worker{machine: c.newMachine(), shared: make([]*page, len(c.kernel.Objects))}
	for i, o := range c.kernel.Objects {
		if o.Space == ir.Shared {
			w.shared[i] = newPage(o.Size, grainOf(c.narrowest[i]))
		}
	}
	return w
}

// hire returns the trial's nth worker.
func (tr *trial) hire(n int) *worker {
	w, _ := tr.checker.idle.Get().(*worker)
	if w == nil {
		w = tr.checker.newWorker()
	}
	w.begin(tr.checked)
	w.trial, w.clock, w.runnable = tr, clock{several: stamp(n+1) * workerStamps}, w.runnable[:0]
	return w
}

func (w *worker) dismiss() {
	w.mu.Lock()
	w.lowest = exec.Lowest(w.lowest, w.fault)
	w.mu.Unlock()
	idle := &w.checker.idle
	w.end()
	w.trial = nil
	idle.Put(w)
}

// advance gives a turn to each runnable thread of w's task, taking a new task
// if need be. It reports whether there may be more to do.
func (w *worker) advance() bool {
	if len(w.runnable) == 0 && !w.takeTask() {
		return false
	}
	w.arrange(w.runnable)
	held := w.runnable[:0]
	for _, i := range w.runnable {
		switch w.turn(w.threads[i], w.phase+stamp(i)) {
		case stopped:
			return false
		case accessing:
			held = append(held, i)
		case waiting, returned, faulted:
		}
	}
	if w.runnable = held; len(held) == 0 && w.collect(w.threads[:w.size]) {
		w.tick(w.size)
	}
	return true
}

func (w *worker) takeTask() bool {
	task, ok := w.nextTask()
	if !ok {
		return false
	}
	w.size = 0
	for global, local := range w.members(task) {
		w.thread(w.size, global, local)
		w.runnable = append(w.runnable, w.size)
		w.size++
	}
	for _, p := range w.shared {
		if p != nil {
			clear(p.cells)
		}
	}
	w.tick(w.size)
	w.start = w.phase
	return true
}

// turn runs t as far as it can go alone, or until the schedule interrupts it
// after an access.
func (w *worker) turn(t *thread, me stamp) outcome {
	fresh := t.pc == 0 || w.code[t.pc-1].op != watched
	w.spin.accesses = 0
	for {
		if o := w.step(t); o != accessing {
			return o
		}
		in := &w.code[t.pc-1]
		if w.access(t, me, in); w.halted.Load() {
			return stopped
		}
		if in.use == ordering && w.interrupts(fresh) {
			return accessing
		}
	}
}

// access does what t has stopped at, unless that ends the trial.
func (w *worker) access(t *thread, me stamp, in *instruction) {
	r := t.registers
	offset := int(r[in.src[0]])
	p, at, start, u := w.shared[in.object], offset, place{-1 - in.object, offset}, in.use
	if p == nil {
		h := w.homes[in.object]
		if h.extent < 0 { // nothing writes it
			r[in.dst] = in.Mem.Decode(w.objects[in.object][offset:])
			return
		}
		d := w.drafts[h.extent]
		start = place{h.extent, h.place + offset}
		if p, at = d.page(start.at/pageSize), start.at%pageSize; d.printed {
			u = commuting
		}
	}

	for i := 0; i < in.Mem.Size(); i += 1 << p.grain {
		if met := p.note(at+i, &w.clock, me, u); met == writing || met == ordering || w.sought != nil {
			if w.notice(event{in, t.global, offset + i, place{start.extent, start.at + i}, me, w.clock}, met); w.halted.Load() {
				return
			}
		}
	}
	if changed := perform(in, r, p.data[at:]); w.order != interleaved && w.spin.repeats(t, changed) {
		w.halt(&finding{event: event{in: in, thread: t.global, offset: offset}, endless: true})
	}
}

// perform does an access to the start of mem, and reports whether that may have changed.
func perform(in *instruction, r []uint64, mem []byte) (changed bool) {
	switch a, b := r[in.src[1]], r[in.src[2]]; in.Op {
	case ir.Load:
		r[in.dst] = in.Mem.Decode(mem)
		return false
	case ir.Store:
		in.Mem.Encode(mem, a)
		return true
	default:
		old := update(in, unsafe.Pointer(&mem[0]), a, b)
		r[in.dst] = old
		return ir.Combine(in.Op, in.to, old, a, b) != old
	}
}

// A spinTest tells when a thread that runs alone is back in a state that it has
// been in, and so would never end.
type spinTest struct {
	accesses int // in this turn, since memory last changed
	earlier  thread
}

func (s *spinTest) repeats(t *thread, changed bool) bool {
	const every, within = 1 << 12, 64 // accesses; looking seldom keeps honest loops fast
	if s.accesses++; changed {
		s.accesses = 0
	}
	switch e := &s.earlier; {
	case s.accesses < every || s.accesses%every > within:
		return false
	case s.accesses%every == 0:
		e.pc, e.registers, e.private = t.pc, append(e.registers[:0], t.registers...), append(e.private[:0], t.private...)
		return false
	default:
		return e.pc == t.pc && slices.Equal(e.registers, t.registers) && slices.Equal(e.private, t.private)
	}
}

package queue

import (
	"io"
	"slices"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/runtime/memory"
	"github.com/lockstep-go/lockstep/internal/runtime/poison"
)

// This file holds what it takes to hand memory back and forth with another API.

// Direct is work that calls the driver's stream itself, on the goroutine that submits
// it. It must not be captured.
type Direct func(backend.Stream) error

func (f Direct) issue(s backend.Commands) error { return f(s.(backend.Stream)) }

// Users returns the last work that needs the memory of v, for each open queue that has any.
func (d *Device) Users(v *memory.View) (marks []Mark) {
	queues := d.queues.List()
	for _, p := range v.LastUses() {
		if i := slices.IndexFunc(queues, func(q *Queue) bool { return q.line == p.Timeline }); i >= 0 {
			marks = append(marks, Mark{queues[i], p.At})
		}
	}
	return marks
}

// AfterUsers holds back later work until the work so far that needs v has finished, on all queues.
func (h Handle) AfterUsers(v *memory.View) error {
	for _, m := range h.Queue.dev.Users(v) {
		if err := h.After(m); err != nil {
			return err
		}
	}
	return nil
}

// MaySpoil reports whether v is poisoned, or could be once the queue's work so far is
// retired. If not, its data can be passed on without waiting to find out. Only a fault
// counts, so this is not for a device that can abort.
func (h Handle) MaySpoil(v *memory.View) bool {
	q := h.Queue
	q.line.Lock()
	defer q.line.Unlock()
	ledger.Lock()
	defer ledger.Unlock()
	return q.open.maySpoil() || slices.ContainsFunc(q.segments, segment.maySpoil) ||
		v.Contents().Poison.Find(v.Offset(), v.Offset()+v.Size()) != nil
}

// maySpoil reports whether s has work that can fault, that meets poison, or that waits
// for another queue. The ledger is locked.
func (s segment) maySpoil() bool {
	return len(s.after) > 0 ||
		slices.ContainsFunc(s.outcomes, func(o outcome) bool { return o.fault.record != nil || o.race != nil }) ||
		slices.ContainsFunc(s.accesses, func(a poison.Access) bool { return a.Ranges.Find(a.Lo, a.Hi) != nil })
}

// Own has [Device.Free] close c, unless it is disowned first. The caller is inside the gate.
func (d *Device) Own(c io.Closer) { d.owned.Add(c) }

// Disown undoes Own.
func (d *Device) Disown(c io.Closer) { d.owned.Remove(c) }

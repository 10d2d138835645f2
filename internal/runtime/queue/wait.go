package queue

import (
	"context"

	"github.com/lockstep-go/lockstep/internal/runtime/memory"
	"github.com/lockstep-go/lockstep/internal/runtime/poison"
)

// A Ticket is the means to wait for the work that a queue had when it was taken.
type Ticket struct {
	queue      *Queue
	checkpoint *checkpoint
	wait       poison.Wait
}

// Ticket returns a ticket for the work so far.
func (h Handle) Ticket() (*Ticket, error) {
	q := h.Queue
	began := ledger.Now()
	if err := q.line.LockOpen(); err != nil {
		return nil, err
	}
	defer q.line.Unlock()
	if q.exposed {
		q.line.Issue(1)
	}
	c, err := q.checkpoint()
	if err != nil {
		return nil, err
	}
	return &Ticket{q, c, poison.Wait{Notices: &c.notices, Began: began}}, nil
}

// Sync waits for the work so far, and returns its errors.
func (h Handle) Sync() error {
	t, err := h.Ticket()
	if err != nil {
		return err
	}
	return t.Wait(h.Context)
}

// Wait waits for the ticket's work, and returns its errors.
func (t *Ticket) Wait(ctx context.Context) error {
	if err := t.arrive(ctx); err != nil {
		return err
	}
	ledger.Lock()
	defer ledger.Unlock()
	return ledger.Answer(&t.wait)
}

// WaitForRead is Wait for work that has read data for the caller. Retiring that
// work sets *cause.
func (t *Ticket) WaitForRead(ctx context.Context, cause **poison.Cause) error {
	if err := t.arrive(ctx); err != nil {
		return err
	}
	ledger.Lock()
	defer ledger.Unlock()
	return ledger.AnswerRead(&t.wait, *cause)
}

// arrive is the part of a user's wait that can be cancelled.
func (t *Ticket) arrive(ctx context.Context) error {
	q := t.queue
	if err := q.retireUpTo(ctx, t.checkpoint.at); err != nil {
		return err
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	q.hostWaited(t.checkpoint)
	q.dev.Timelines.Tidy()
	return nil
}

func (q *Queue) hostWaited(c *checkpoint) {
	if c.clock != nil {
		q.dev.checker.HostWaits(c.clock)
	}
}

// unreported returns the fault before a retired checkpoint that no wait has. It
// returns the other errors too if they have spoilt memory that the user can still
// read, unless a cancelled wait gave that work up.
func (q *Queue) unreported(c *checkpoint) error {
	q.hostWaited(c)
	ledger.Lock()
	defer ledger.Unlock()
	notices := c.notices
	if q.spoilt <= q.line.LastAbandoned() {
		notices = poison.Notices{poison.Fault: notices[poison.Fault]}
	}
	return ledger.Answer(&poison.Wait{Notices: &notices, Began: ledger.Now()})
}

// Poison returns the error that spoils v, as far as work has been retired, or nil.
func (d *Device) Poison(v *memory.View) error {
	ledger.Lock()
	defer ledger.Unlock()
	if cause := v.Contents().Poison.Find(v.Offset(), v.Offset()+v.Size()); cause != nil {
		return cause.Err
	}
	return nil
}

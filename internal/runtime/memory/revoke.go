package memory

import (
	"github.com/lockstep-go/lockstep/internal/runtime/errs"
	"github.com/lockstep-go/lockstep/internal/runtime/timeline"
)

// Revoke closes the first view v and ends its allocation, whatever holds that has. No
// more work can be queued on it, and an attempt gives err.
func (v *View) Revoke(err error) {
	v.owner.revoked.Store(&err)
	v.Close()
	v.owner.end()
}

// closedError returns the error for the use of a closed view.
func (o *owner) closedError() error {
	if err := o.revoked.Load(); err != nil {
		return *err
	}
	return errs.Closed("buffer")
}

// LastUses returns the last work on each stream that needs the memory of v. Once that
// is closed, only the user's own memory can be asked: the pool gives the rest to others.
func (v *View) LastUses() []timeline.Point {
	if v.owner.exposed.Load() {
		v.owner.pool.heap.timelines.NoteAll(&v.owner.usage)
	}
	return v.owner.usage.Last()
}

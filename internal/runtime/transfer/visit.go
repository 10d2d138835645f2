package transfer

import (
	"errors"

	"github.com/lockstep-go/lockstep/internal/runtime/memory"
	"github.com/lockstep-go/lockstep/internal/runtime/queue"
)

// The functions that these take see the bytes where they already lie: in the view itself
// on an idle stream of a host device, and otherwise in pinned memory. They run on the
// caller's goroutine, and must not keep the slice. No view is empty.

// WriteFunc is [Write] of the bytes that produce fills in.
func WriteFunc(h queue.Handle, dst *memory.View, mode queue.Mode, produce func([]byte) error) error {
	access := queue.Access{View: dst, Mode: mode}
	if visited, err := visitInPlace(h, "Write", access, produce); visited {
		return err
	}
	return withStage(h, dst.Size(), func(stage *memory.View) error {
		if err := produce(stage.Bytes()); err != nil {
			return err
		}
		return h.Submit(&queue.Command{
			Name: "Write", Work: queue.Write{Dst: dst, Src: stage}, Staged: stage.Size(), Accesses: []queue.Access{access, {View: stage}},
		})
	})
}

// ReadFunc is [Read], and gives the bytes to consume unless there is an error.
func ReadFunc(h queue.Handle, src *memory.View, consume func([]byte) error) error {
	if h.Queue.Device().InHost {
		if err := Verify(h, src); err != nil {
			return err
		}
		if visited, err := visitInPlace(h, "Read", queue.Access{View: src}, consume); visited {
			return err
		}
	}
	return withStage(h, src.Size(), func(stage *memory.View) error {
		r, err := startRead(h, src, stage)
		if err == nil {
			err = r.wait(h)
		}
		if err != nil {
			return err
		}
		return consume(stage.Bytes())
	})
}

// Verify waits and fails as [Read] does, but copies nothing.
func Verify(h queue.Handle, src *memory.View) error {
	r, err := startRead(h, src, nil)
	if err != nil {
		return err
	}
	return r.wait(h)
}

// visitInPlace calls visit with the view's own memory. It returns false if that has to be staged instead.
func visitInPlace(h queue.Handle, name string, a queue.Access, visit func([]byte) error) (done bool, err error) {
	if !h.Queue.Device().InHost {
		return false, nil
	}
	work := queue.Immediate(func() { err = visit(a.View.Bytes()) })
	if refusal := h.Submit(&queue.Command{Name: name, Work: work, Accesses: []queue.Access{a}}); refusal != nil {
		return !errors.Is(refusal, queue.ErrBusy), refusal
	}
	return true, err
}

// withStage calls f with pinned memory, which stays even if the device is closed meanwhile.
func withStage(h queue.Handle, size int, f func(stage *memory.View) error) error {
	gate := h.Queue.Device().Timelines.Gate
	if err := gate.Enter(); err != nil {
		return err
	}
	defer gate.Leave()
	stage := new(memory.View)
	if err := h.Stage(stage, size); err != nil {
		return err
	}
	defer stage.Close()
	return f(stage)
}

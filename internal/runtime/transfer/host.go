// Package transfer turns copies and fills of any size, alignment and overlap into
// the commands that drivers take.
//
// Of this module, it imports only the runtime's queue, memory, ordering and poison.
package transfer

import (
	"errors"

	"github.com/lockstep-go/lockstep/internal/runtime/memory"
	"github.com/lockstep-go/lockstep/internal/runtime/poison"
	"github.com/lockstep-go/lockstep/internal/runtime/queue"
)

// Go slices reach a driver through pinned memory, in chunks of this size. So no
// driver ever holds the caller's slice, and a cancelled read leaves nothing behind
// that could still write to it.
const stagingBytes = 4 << 20

// Write queues a copy of src to dst, which is as long. The mode is [queue.Writes],
// perhaps with more.
func Write(h queue.Handle, dst *memory.View, src []byte, mode queue.Mode) error {
	dev := h.Queue.Device()
	whole := &queue.Command{Name: "Write", Accesses: []queue.Access{{View: dst, Mode: mode}}}
	if dev.InHost && len(src) > 0 {
		whole.Work = queue.Immediate(func() { move(dst.Bytes(), src) })
	}
	if err := h.Submit(whole); (err != nil || whole.Work != nil) && !errors.Is(err, queue.ErrBusy) {
		return err
	}
	if err := dev.Timelines.Gate.Enter(); err != nil {
		return err
	}
	defer dev.Timelines.Gate.Leave()
	for offset := 0; offset < len(src); offset += stagingBytes {
		stage := new(memory.View)
		if err := h.Stage(stage, min(len(src)-offset, stagingBytes)); err != nil {
			return err
		}
		part := dst.Part(offset, copy(stage.Bytes(), src[offset:]))
		err := h.Submit(&queue.Command{
			Name: "Write", Work: queue.Write{Dst: part, Src: stage}, Staged: stage.Size(),
			Accesses: []queue.Access{{View: part, Mode: mode}, {View: stage}},
		})
		stage.Close()
		if err != nil {
			return err
		}
	}
	return nil
}

// move is copy in pieces, between which the goroutine can be preempted.
func move(dst, src []byte) {
	for len(src) > 0 {
		n := copy(dst, src[:min(len(src), stagingBytes)])
		dst, src = dst[n:], src[n:]
	}
}

// Read waits for the queue, and copies src to dst, which is as long.
func Read(h queue.Handle, dst []byte, src *memory.View) error {
	dev := h.Queue.Device()
	if dev.InHost || len(dst) == 0 {
		err := await(h, src)
		if err != nil || len(dst) == 0 {
			return err
		}
		err = h.Submit(&queue.Command{Name: "Read", Work: queue.Immediate(func() { move(dst, src.Bytes()) }), Accesses: []queue.Access{{View: src}}})
		if !errors.Is(err, queue.ErrBusy) {
			return err
		}
	}
	if err := dev.Timelines.Gate.Enter(); err != nil {
		return err
	}
	defer dev.Timelines.Gate.Leave()

	// Each chunk travels while the one before it is copied out.
	var stages [2]memory.View
	var arrived []byte
	for i := range min(len(stages), (len(dst)+stagingBytes-1)/stagingBytes) {
		if err := h.Stage(&stages[i], min(len(dst)-i*stagingBytes, stagingBytes)); err != nil {
			return err
		}
		defer stages[i].Close()
	}
	for offset := 0; offset < len(dst); offset += stagingBytes {
		stage := stages[offset/stagingBytes%2].Part(0, min(len(dst)-offset, stagingBytes))
		r, err := startRead(h, src.Part(offset, stage.Size()), stage)
		if err != nil {
			return err
		}
		copy(dst[offset-len(arrived):], arrived)
		if err := r.wait(h); err != nil {
			return err
		}
		arrived = stage.Bytes()
	}
	copy(dst[len(dst)-len(arrived):], arrived)
	return nil
}

// await waits for the queue as a read of src would, and returns the same errors.
func await(h queue.Handle, src *memory.View) error {
	r, err := startRead(h, src, nil)
	if err != nil {
		return err
	}
	return r.wait(h)
}

// A read is data on its way to the host.
type read struct {
	ticket *queue.Ticket
	poison *poison.Cause
}

// startRead queues a read of src into stage. With no stage it only finds out
// whether src is poisoned.
func startRead(h queue.Handle, src, stage *memory.View) (r *read, err error) {
	r = new(read)
	c := &queue.Command{
		Name: "Read", Work: queue.Nothing{}, Retired: func(c *poison.Cause) { r.poison = c },
		Accesses: []queue.Access{{View: src, Mode: queue.Reads | queue.Exports}},
	}
	if stage != nil {
		c.Work, c.Staged = queue.Read{Dst: stage, Src: src}, stage.Size()
		c.Accesses = append(c.Accesses, queue.Access{View: stage})
	}
	if err = h.Submit(c); err == nil {
		r.ticket, err = h.Ticket()
	}
	return r, err
}

func (r *read) wait(h queue.Handle) error { return r.ticket.WaitForRead(h.Context, &r.poison) }

// WriteAsync queues a copy from host memory, which is as long. The mode is as for [Write].
func WriteAsync(h queue.Handle, dst, src *memory.View, mode queue.Mode) error {
	return submitCopy(h, "WriteAsync", queue.Write{Dst: dst, Src: src}, queue.Access{View: dst, Mode: mode}, queue.Access{View: src, Mode: queue.Reads})
}

// ReadAsync queues a copy to the user's host buffer, which is as long.
func ReadAsync(h queue.Handle, dst, src *memory.View) error {
	return submitCopy(h, "ReadAsync", queue.Read{Dst: dst, Src: src},
		queue.Access{View: dst, Mode: queue.Writes}, queue.Access{View: src, Mode: queue.Reads | queue.Exports})
}

package transfer

import (
	"context"

	"github.com/lockstep-go/lockstep/internal/runtime/memory"
	"github.com/lockstep-go/lockstep/internal/runtime/queue"
)

// Between copies src to dst, which is as long and may be on another device.
func Between(to queue.Handle, dst *memory.View, from queue.Handle, src *memory.View) error {
	// A direct copy must wait for both queues, which gains nothing on host memory.
	if dev := to.Queue.Device(); !dev.InHost && dev.Reaches(from.Queue.Device()) && src.Size() > 0 && !dst.Overlaps(src) {
		return direct(to, dst, from, src)
	}
	size := min(src.Size(), 4*stagingBytes)
	if dst.Overlaps(src) {
		size = src.Size() // read it all before any is overwritten
	}
	relay := make([]byte, size)
	for offset := 0; ; offset += size {
		relay = relay[:min(size, src.Size()-offset)]
		if err := Read(from, relay, src.Part(offset, len(relay))); err != nil {
			return err
		}
		err := Write(to, dst.Part(offset, len(relay)), relay, queue.Writes)
		if err != nil || offset+len(relay) == src.Size() {
			return err
		}
	}
}

// direct has the driver of to read src where it lies, and waits for that. The queue
// knows nothing of src, which is held, with its device, until the copy has run.
func direct(to queue.Handle, dst *memory.View, from queue.Handle, src *memory.View) error {
	if err := await(from, src); err != nil {
		return err
	}
	gate := from.Queue.Device().Timelines.Gate
	if err := gate.Enter(); err != nil {
		return err
	}
	hold, err := src.Hold()
	if err != nil {
		gate.Leave()
		return err
	}
	release := func() { hold.Release(); gate.Leave() }
	err = to.Submit(&queue.Command{Name: "Transfer", Work: Whole(dst, src), Accesses: []queue.Access{{View: dst, Mode: queue.Writes}}})
	if err != nil {
		release()
		return err
	}
	copied, done := to.Mark(), make(chan error, 1)
	go func() {
		err := copied.Wait(context.Background())
		release()
		done <- err
	}()
	select {
	case err := <-done:
		return err
	case <-to.Context.Done():
		return to.Context.Err()
	}
}

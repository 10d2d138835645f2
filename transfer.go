package lockstep

import (
	"cmp"
	"context"

	"github.com/lockstep-go/lockstep/internal/hostmem"
	"github.com/lockstep-go/lockstep/internal/runtime/memory"
	"github.com/lockstep-go/lockstep/internal/runtime/queue"
	"github.com/lockstep-go/lockstep/internal/runtime/transfer"
)

// Upload returns a new buffer that holds a copy of data. Like [Write], it is
// done with data when it returns. Any stream may use the buffer at once.
func Upload[T any](s *Stream, data []T) (*Buffer[T], error) {
	return newBuffer[T](s, len(data), func(v *memory.View) error {
		return s.write(v, hostmem.Bytes(data), queue.Writes|queue.Initialises)
	})
}

// Write queues a copy of src to dst, which must be as long. It is done with src
// when it returns.
func Write[T any](s *Stream, dst *Buffer[T], src []T) error {
	if err := cmp.Or(dst.view().Valid(), s.valid(), sameLength(dst.Len(), len(src))); err != nil {
		return err
	}
	return s.write(&dst.v, hostmem.Bytes(src), queue.Writes)
}

func (s *Stream) write(dst *memory.View, src []byte, mode queue.Mode) error {
	if s.recording != nil {
		return s.recording.Write(s.handle, s.origin, dst, src, mode)
	}
	return transfer.Write(s.handle, dst, src, mode)
}

// Download is [Read] into a new slice.
func Download[T any](ctx context.Context, s *Stream, src *Buffer[T]) ([]T, error) {
	if err := src.view().Valid(); err != nil {
		return nil, err
	}
	data := make([]T, src.Len())
	if err := Read(ctx, s, data, src); err != nil {
		return nil, err
	}
	return data, nil
}

// Read waits for the stream, as [Stream.Sync] does, and copies src to dst, which
// must be as long. It is done with dst when it returns, even if ctx is cancelled.
//
// If src holds the output of a launch that faulted or was dropped, or anything
// computed from that, Read returns that launch's error, even if another wait has.
// That ends when work queued after the first such wait writes src again.
func Read[T any](ctx context.Context, s *Stream, dst []T, src *Buffer[T]) error {
	h, err := s.waiting(ctx)
	if err = cmp.Or(src.view().Valid(), err, sameLength(len(dst), src.Len())); err != nil {
		return err
	}
	return transfer.Read(h, hostmem.Bytes(dst), &src.v)
}

// Transfer copies src to dst, which must be as long, between any two devices.
// It waits for the stream from as [Read] does, and queues the write on to. Between
// CUDA devices it copies directly, and then waits for to as well.
func Transfer[T any](ctx context.Context, to *Stream, dst *Buffer[T], from *Stream, src *Buffer[T]) error {
	writer, err := to.waiting(ctx)
	if err != nil {
		return err
	}
	reader, err := from.waiting(ctx)
	if err == nil {
		err = checkCopy[T](to.WithContext(ctx), dst.view(), src.view())
	}
	if err != nil {
		return err
	}
	return transfer.Between(writer, &dst.v, reader, &src.v)
}

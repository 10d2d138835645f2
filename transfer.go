package lockstep

import "context"

// Go slices reach a driver through pinned memory, in chunks of this size. So no
// driver ever holds a Go pointer, and a cancelled read leaves nothing behind
// that could still write to the caller's slice.
const stagingBytes = 4 << 20

// Upload returns a new buffer that holds a copy of data. Like [Write], it is
// done with data when it returns.
func Upload[T any](s *Stream, data []T) (*Buffer[T], error) {
	return newBuffer[T](s, len(data), func(v *view) error {
		return s.write(context.Background(), v, asBytes(data))
	})
}

// Write queues a copy of src to dst, which must be as long. It is done with src
// when it returns.
func Write[T any](s *Stream, dst *Buffer[T], src []T) error {
	if err := fits(dst.view(), len(src), sizeOf[T](), writing); err != nil {
		return err
	}
	return s.write(context.Background(), &dst.v, asBytes(src))
}

// Download waits for the stream, as [Stream.Sync] does, and returns a copy of src.
func Download[T any](ctx context.Context, s *Stream, src *Buffer[T]) ([]T, error) {
	if err := src.view().valid(); err != nil {
		return nil, err
	}
	data := make([]T, src.Len())
	if err := s.read(ctx, asBytes(data), &src.v); err != nil {
		return nil, err
	}
	return data, nil
}

// Read waits for the stream, as [Stream.Sync] does, and copies src to dst, which
// must be as long. It is done with dst when it returns, even if ctx is cancelled.
func Read[T any](ctx context.Context, s *Stream, dst []T, src *Buffer[T]) error {
	if err := fits(src.view(), len(dst), sizeOf[T](), reading); err != nil {
		return err
	}
	return s.read(ctx, asBytes(dst), &src.v)
}

// Transfer copies src to dst, which must be as long, between any two devices.
// It waits for the stream from as [Read] does, and queues the write on to.
func Transfer[T any](ctx context.Context, to *Stream, dst *Buffer[T], from *Stream, src *Buffer[T]) error {
	if err := src.view().valid(); err != nil {
		return err
	}
	if err := fits(dst.view(), src.Len(), sizeOf[T](), writing); err != nil {
		return err
	}
	size := min(src.v.size, 4*stagingBytes)
	if dst.Overlaps(src) {
		size = src.v.size // read it all before any is overwritten
	}
	relay := make([]byte, size)
	for offset := 0; ; offset += size {
		relay = relay[:min(size, src.v.size-offset)]
		if err := from.read(ctx, relay, src.v.part(offset, len(relay))); err != nil {
			return err
		}
		err := to.write(ctx, dst.v.part(offset, len(relay)), relay)
		if err != nil || offset+len(relay) == src.v.size {
			return err
		}
	}
}

// fits checks that v has the n elements of the other side of a copy.
func fits(v *view, n, elemSize int, how access) error {
	if err := v.valid(); err != nil {
		return err
	}
	if how == writing {
		return sameLength(v.size, n*elemSize, elemSize)
	}
	return sameLength(n*elemSize, v.size, elemSize)
}

func sameLength(dstSize, srcSize, elemSize int) error {
	if dstSize != srcSize {
		return invalid("a copy of %d elements into %d: slice the longer side", srcSize/elemSize, dstSize/elemSize)
	}
	return nil
}

// check reports whether s could use v.
func (s *Stream) check(v *view, how access) error {
	if err := s.lock(); err != nil {
		return err
	}
	defer s.mu.Unlock()
	return v.use(s, how)
}

// direct calls op at once, in place of queued work, if the host can address v
// and the stream is idle. It reports whether that settles the matter.
func (s *Stream) direct(v *view, how access, op func()) (bool, error) {
	if err := s.lock(); err != nil {
		return true, err
	}
	defer s.mu.Unlock()
	if err := v.use(s, how); err != nil || v.size == 0 {
		return true, err
	}
	if !s.dev.inHost || s.done.Load() != s.queued {
		return false, nil
	}
	s.queued++
	defer s.advance(s.queued)
	if err := v.use(s, how); err != nil {
		return true, err
	}
	op()
	return true, nil
}

// move is copy in pieces, between which the goroutine can be preempted.
func move(dst, src []byte) {
	for len(src) > 0 {
		n := copy(dst, src[:min(len(src), stagingBytes)])
		dst, src = dst[n:], src[n:]
	}
}

func (s *Stream) write(ctx context.Context, dst *view, src []byte) error {
	if settled, err := s.direct(dst, writing, func() { move(dst.host(), src) }); settled {
		return err
	}
	if err := s.dev.enter(); err != nil {
		return err
	}
	defer s.dev.leave()
	for offset := 0; offset < len(src); offset += stagingBytes {
		stage, err := s.dev.pinned.take(min(len(src)-offset, stagingBytes), nil)
		if err != nil {
			return err
		}
		chunk := stage.bytes[:stage.size]
		copy(chunk, src[offset:])
		err = s.staged(ctx, stage, dst, writing, func() error {
			return s.driver.Write(dst.buffer, dst.offset+offset, chunk)
		})
		stage.release()
		if err != nil {
			return err
		}
	}
	return nil
}

// staged has op queue a copy between v and stage.
func (s *Stream) staged(ctx context.Context, stage *allocation, v *view, how access, op func() error) error {
	if err := s.begin(ctx, stage.size); err != nil {
		return err
	}
	defer s.mu.Unlock()
	if err := v.use(s, how); err != nil {
		return err
	}
	stage.usage.note(s)
	return op()
}

func (s *Stream) read(ctx context.Context, dst []byte, src *view) error {
	if err := s.check(src, reading); err != nil {
		return err
	}
	if s.dev.inHost || len(dst) == 0 {
		if err := s.Sync(ctx); err != nil {
			return err
		}
		if settled, err := s.direct(src, reading, func() { move(dst, src.host()) }); settled {
			return err
		}
	}
	if err := s.dev.enter(); err != nil {
		return err
	}
	defer s.dev.leave()

	// Each chunk travels while the one before it is copied out.
	var stages [2]*allocation
	defer func() {
		for _, stage := range stages {
			if stage != nil {
				stage.release()
			}
		}
	}()
	var arrived []byte
	for offset := 0; offset < len(dst); offset += stagingBytes {
		stage := &stages[offset/stagingBytes%2]
		size := min(len(dst)-offset, stagingBytes)
		if *stage == nil {
			var err error
			if *stage, err = s.dev.pinned.take(size, nil); err != nil {
				return err
			}
		}
		chunk := (*stage).bytes[:size]
		err := s.staged(ctx, *stage, src, reading, func() error {
			return s.driver.Read(chunk, src.buffer, src.offset+offset)
		})
		if err != nil {
			return err
		}
		at, err := s.checkpoint()
		if err != nil {
			return err
		}
		copy(dst[offset-len(arrived):], arrived)
		if err := s.finish(ctx, at); err != nil {
			return err
		}
		arrived = chunk
	}
	copy(dst[len(dst)-len(arrived):], arrived)
	return nil
}

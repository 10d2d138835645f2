package lockstep

import (
	"bytes"
	"cmp"
	"context"
)

// Copy queues a copy of src to dst, which must be as long and on the stream's
// device. Like Go's copy, it works when the two overlap. See also [Transfer].
func Copy[T any](s *Stream, dst, src *Buffer[T]) error {
	if err := src.view().valid(); err != nil {
		return err
	}
	if err := fits(dst.view(), src.Len(), sizeOf[T](), writing); err != nil {
		return err
	}
	return s.copyRows(&dst.v, src.v.size, &src.v, src.v.size, src.v.size, 1)
}

// Copy2D queues a copy of rows that are width elements long. The first starts
// each buffer, and a stride is the number of elements from one row's start to
// the next. The buffers may overlap.
func Copy2D[T any](s *Stream, dst *Buffer[T], dstStride int, src *Buffer[T], srcStride, width, rows int) error {
	if width < 0 || rows < 0 {
		return invalid("a region of negative size %d x %d", width, rows)
	}
	to, err := rectangle(dst, dstStride, width, rows)
	if err != nil {
		return err
	}
	from, err := rectangle(src, srcStride, width, rows)
	if err != nil {
		return err
	}
	size := sizeOf[T]()
	return s.copyRows(to, dstStride*size, from, srcStride*size, width*size, rows)
}

// rectangle returns the view from the start of the first row to the end of the last.
func rectangle[T any](b *Buffer[T], stride, width, rows int) (*view, error) {
	if err := b.view().valid(); err != nil {
		return nil, err
	}
	switch {
	case stride < width:
		return nil, invalid("rows of %d elements with a stride of %d", width, stride)
	case width == 0 || rows == 0:
		return b.v.part(0, 0), nil
	case width > b.Len() || rows-1 > (b.Len()-width)/stride:
		return nil, invalid("%d rows of %d elements with a stride of %d, in a buffer of length %d", rows, width, stride, b.Len())
	}
	return b.v.part(0, ((rows-1)*stride+width)*sizeOf[T]()), nil
}

func (s *Stream) copyRows(dst *view, dstPitch int, src *view, srcPitch, width, rows int) error {
	if dst.overlaps(src) {
		var spare view
		if err := s.allocate(&spare, width*rows); err != nil {
			return err
		}
		defer spare.close()
		if err := s.copyRows(&spare, width, src, srcPitch, width, rows); err != nil {
			return err
		}
		src, srcPitch = &spare, width
	}
	if err := s.beginCopy(dst, src); err != nil {
		return err
	}
	defer s.mu.Unlock()
	if dst.size == 0 {
		return nil
	}
	if dstPitch == width && srcPitch == width {
		width, rows = width*rows, 1
	}
	return s.driver.Copy(dst.region(dstPitch), src.region(srcPitch), width, rows)
}

// beginCopy begins an operation that reads src and writes dst.
func (s *Stream) beginCopy(dst, src *view) error {
	if err := s.begin(context.Background(), 0); err != nil {
		return err
	}
	err := cmp.Or(dst.use(s, writing), src.use(s, reading))
	if err != nil {
		s.mu.Unlock()
	}
	return err
}

// Fill queues the setting of every element of dst to value.
func Fill[T any](s *Stream, dst *Buffer[T], value T) error {
	if err := dst.view().valid(); err != nil {
		return err
	}
	return s.fill(&dst.v, asBytes([]T{value}))
}

// fill repeats pattern over dst. Drivers repeat at most an aligned word; anything
// longer is written once and then doubled.
func (s *Stream) fill(dst *view, pattern []byte) error {
	for _, n := range [...]int{4, 2, 1} {
		word, ok := asWord(pattern, n)
		if !ok || (dst.offset|dst.size|int(dst.handle))%n != 0 {
			continue
		}
		if err := s.begin(context.Background(), 0); err != nil {
			return err
		}
		defer s.mu.Unlock()
		if err := dst.use(s, writing); err != nil || dst.size == 0 {
			return err
		}
		return s.driver.Fill(dst.buffer, dst.offset, dst.size, word)
	}

	const seedBytes = 64 << 10
	seed := bytes.Repeat(pattern, min(dst.size/len(pattern), 1+seedBytes/len(pattern)))
	err := s.write(context.Background(), dst.part(0, len(seed)), seed)
	for done := len(seed); err == nil && done < dst.size; done *= 2 {
		n := min(done, dst.size-done)
		err = s.copyRows(dst.part(done, n), n, dst.part(0, n), n, n, 1)
	}
	return err
}

// asWord returns n bytes that give the same as pattern when repeated, if any do.
func asWord(pattern []byte, n int) ([]byte, bool) {
	if len(pattern) < n {
		return bytes.Repeat(pattern, n/len(pattern)), n%len(pattern) == 0
	}
	uniform := bytes.Equal(pattern[1:], pattern[:len(pattern)-1])
	return pattern[:n], uniform || len(pattern)%n == 0 && bytes.Equal(pattern[n:], pattern[:len(pattern)-n])
}

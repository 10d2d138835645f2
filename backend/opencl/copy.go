package opencl

import (
	"errors"
	"unsafe"

	"github.com/lockstep-go/lockstep/backend"
)

// maxScratch is the most device memory that a copy within one buffer borrows.
const maxScratch = 4 << 20

func (s *stream) Copy(dst, src backend.Region, width, rows int) error {
	// Within one buffer OpenCL copies a rectangle only at equal pitches, and its
	// test for overlap takes some disjoint rectangles for overlapping.
	if rows <= 2 || dst.Buffer.Handle() != src.Buffer.Handle() || dst.Pitch == src.Pitch {
		if err := s.copyDirectly(dst, src, width, rows); !errors.Is(err, errMemCopyOverlap) {
			return err
		}
	}
	band := min(rows, maxScratch/width)
	if band <= 2 {
		return s.copyRows(dst, src, width, rows)
	}
	scratch, err := s.d.Alloc(band * width)
	if err != nil {
		return s.copyRows(dst, src, width, rows) // slower, but it needs no memory
	}
	packed := backend.Region{Buffer: scratch, Pitch: width}
	for row := 0; row < rows && err == nil; row += band {
		n := min(band, rows-row)
		if err = s.copyDirectly(packed, fromRow(src, row), width, n); err == nil {
			err = s.copyDirectly(fromRow(dst, row), packed, width, n)
		}
	}
	return errors.Join(err, scratch.Close()) // the driver keeps it for the queued copies
}

// fromRow returns the part of r that starts at a row.
func fromRow(r backend.Region, row int) backend.Region {
	r.Offset += row * r.Pitch
	return r
}

func (s *stream) copyDirectly(dst, src backend.Region, width, rows int) error {
	if rows <= 2 {
		return s.copyRows(dst, src, width, rows)
	}
	// NVIDIA's driver wants room for a whole pitch after a rectangle's last row,
	// so the last row is copied separately.
	last := rows - 1
	if err := s.copyRectangle(dst, src, width, last); err != nil {
		return err
	}
	return s.copyRows(fromRow(dst, last), fromRow(src, last), width, 1)
}

// copyRows queues a copy for each row.
func (s *stream) copyRows(dst, src backend.Region, width, rows int) error {
	for row := range rows {
		err := s.d.call(&s.d.cl.enqueueCopyBuffer, s.queue, src.Buffer.Handle(), dst.Buffer.Handle(),
			uintptr(fromRow(src, row).Offset), uintptr(fromRow(dst, row).Offset), uintptr(width), 0, 0, 0)
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *stream) copyRectangle(dst, src backend.Region, width, rows int) error {
	from := [3]int{src.Offset % src.Pitch, src.Offset / src.Pitch, 0}
	to := [3]int{dst.Offset % dst.Pitch, dst.Offset / dst.Pitch, 0}
	size := [3]int{width, rows, 1}
	return s.d.call(&s.d.cl.enqueueCopyBufferRect, s.queue, src.Buffer.Handle(), dst.Buffer.Handle(),
		uintptr(unsafe.Pointer(&from)), uintptr(unsafe.Pointer(&to)), uintptr(unsafe.Pointer(&size)),
		uintptr(src.Pitch), 0, uintptr(dst.Pitch), 0, 0, 0, 0)
}

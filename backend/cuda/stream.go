package cuda

import (
	"encoding/binary"
	"errors"
	"unsafe"

	"github.com/lockstep-go/lockstep/backend"
)

// A stream is a CUstream.
type stream struct {
	d       *device
	handle  uintptr
	adopted bool
	scratch scratch
}

func (d *device) NewStream() (backend.Stream, error) {
	s := &stream{d: d}
	if err := d.call(&d.cu.streamCreate, uintptr(unsafe.Pointer(&s.handle)), streamNonBlocking); err != nil {
		return nil, err
	}
	return s, nil
}

func (d *device) AdoptStream(handle uintptr) (backend.Stream, error) {
	if handle == streamPerThread {
		return nil, errors.New("the per-thread stream would change as goroutines move between threads")
	}
	var context uintptr
	if err := d.call(&d.cu.streamGetCtx, handle, uintptr(unsafe.Pointer(&context))); err != nil {
		return nil, err
	}
	if context != d.context {
		return nil, errors.New("the stream belongs to another context")
	}
	return &stream{d: d, handle: handle, adopted: true}, nil
}

func (s *stream) Handle() uintptr { return s.handle }

func (s *stream) Write(dst backend.Buffer, offset int, src []byte) error {
	return s.d.call(&s.d.cu.memcpyHtoD, address(dst, offset), uintptr(unsafe.Pointer(&src[0])), uintptr(len(src)), s.handle)
}

func (s *stream) Read(dst []byte, src backend.Buffer, offset int) error {
	return s.d.call(&s.d.cu.memcpyDtoH, uintptr(unsafe.Pointer(&dst[0])), address(src, offset), uintptr(len(dst)), s.handle)
}

func address(b backend.Buffer, offset int) uintptr { return b.Handle() + uintptr(offset) }

func (s *stream) Copy(dst, src backend.Region, width, rows int) error {
	if b, ok := src.Buffer.(*buffer); ok && b.d.context != s.d.context {
		return s.copyFromPeer(dst, src, b.d, width)
	}
	if rows > 1 && max(dst.Pitch, src.Pitch) <= s.d.maxPitch {
		// The driver may refuse any pitch that cuMemAllocPitch did not choose.
		if err := s.copyRectangle(dst, src, width, rows); !errors.Is(err, errInvalidValue) {
			return err
		}
	}
	for row := range rows {
		err := s.d.call(&s.d.cu.memcpyDtoD, address(dst.Buffer, dst.Offset+row*dst.Pitch),
			address(src.Buffer, src.Offset+row*src.Pitch), uintptr(width), s.handle)
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *stream) copyRectangle(dst, src backend.Region, width, rows int) error {
	side := func(r backend.Region) copy2DSide {
		return copy2DSide{memoryType: memoryTypeDevice, device: address(r.Buffer, r.Offset), pitch: r.Pitch}
	}
	c := copy2D{src: side(src), dst: side(dst), width: width, height: rows}
	return s.d.call(&s.d.cu.memcpy2D, uintptr(unsafe.Pointer(&c)), s.handle)
}

func (s *stream) Fill(dst backend.Buffer, offset, size int, pattern []byte) error {
	set, value := &s.d.cu.memsetD8, uintptr(pattern[0])
	switch len(pattern) {
	case 2:
		set, value = &s.d.cu.memsetD16, uintptr(binary.LittleEndian.Uint16(pattern))
	case 4:
		set, value = &s.d.cu.memsetD32, uintptr(binary.LittleEndian.Uint32(pattern))
	}
	return s.d.call(set, address(dst, offset), value, uintptr(size/len(pattern)), s.handle)
}

func (s *stream) Abort() error { return backend.ErrUnsupported }

func (s *stream) Close() error {
	if s.adopted {
		return nil
	}
	return s.d.release(&s.d.cu.streamDestroy, s.handle)
}

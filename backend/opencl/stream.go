package opencl

import (
	"errors"
	"unsafe"

	"github.com/lockstep-go/lockstep/backend"
)

// A stream is a reference to an in-order command queue.
type stream struct {
	d     *device
	queue uintptr
}

func (d *device) NewStream() (backend.Stream, error) {
	queue, err := d.cl.createCommandQueue.create(d.context, d.id, queueProfiling)
	if err != nil {
		return nil, d.judge(err)
	}
	return &stream{d, queue}, nil
}

func (d *device) AdoptStream(handle uintptr) (backend.Stream, error) {
	if handle == 0 {
		return nil, errors.New("OpenCL has no default command queue")
	}
	q := d.cl.getCommandQueueInfo.query(handle)
	context, id, properties := q.number(queueContext), q.number(queueDevice), q.number(queueProperties)
	switch {
	case q.err != nil:
		return nil, q.err
	case uintptr(context) != d.context || uintptr(id) != d.id:
		return nil, errors.New("the command queue belongs to another context or device")
	case properties&queueOutOfOrder != 0:
		return nil, errors.New("the command queue runs its work out of order")
	}
	if err := d.call(&d.cl.retainCommandQueue, handle); err != nil {
		return nil, err
	}
	return &stream{d, handle}, nil
}

func (s *stream) Handle() uintptr { return s.queue }

func (s *stream) Write(dst backend.Buffer, offset int, src []byte) error {
	return s.d.call(&s.d.cl.enqueueWriteBuffer, s.queue, dst.Handle(), nonBlocking,
		uintptr(offset), uintptr(len(src)), uintptr(unsafe.Pointer(&src[0])), 0, 0, 0)
}

func (s *stream) Read(dst []byte, src backend.Buffer, offset int) error {
	return s.d.call(&s.d.cl.enqueueReadBuffer, s.queue, src.Handle(), nonBlocking,
		uintptr(offset), uintptr(len(dst)), uintptr(unsafe.Pointer(&dst[0])), 0, 0, 0)
}

func (s *stream) Copy(dst, src backend.Region, width, rows int) error {
	// OpenCL copies a rectangle within one buffer only at equal pitches. NVIDIA's
	// driver wants room for a whole pitch after the last row, so that goes alone.
	first := 0
	if rows > 2 && (dst.Buffer.Handle() != src.Buffer.Handle() || dst.Pitch == src.Pitch) {
		first = rows - 1
		if err := s.copyRectangle(dst, src, width, first); err != nil {
			return err
		}
	}
	for row := first; row < rows; row++ {
		err := s.d.call(&s.d.cl.enqueueCopyBuffer, s.queue, src.Buffer.Handle(), dst.Buffer.Handle(),
			uintptr(src.Offset+row*src.Pitch), uintptr(dst.Offset+row*dst.Pitch), uintptr(width), 0, 0, 0)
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

// fillWindow is the most that one fill reaches from the start of its buffer.
// NVIDIA's driver cuts the offset to 32 bits, and fills the wrong place.
const fillWindow = 1 << 30

func (s *stream) Fill(dst backend.Buffer, offset, size int, pattern []byte) error {
	for end := offset + size; offset < end; offset += size {
		start := offset &^ (fillWindow - 1)
		size = min(end, start+fillWindow) - offset
		if err := s.fillFrom(dst, start, offset-start, size, pattern); err != nil {
			return err
		}
	}
	return nil
}

// fillFrom fills at an offset from start, through a sub-buffer that begins there.
func (s *stream) fillFrom(dst backend.Buffer, start, offset, size int, pattern []byte) (err error) {
	mem := dst.Handle()
	if start > 0 {
		if mem, err = s.d.subBuffer(dst, start, offset+size); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, s.d.release(&s.d.cl.releaseMemObject, mem)) }()
	}
	return s.d.call(&s.d.cl.enqueueFillBuffer, s.queue, mem,
		uintptr(unsafe.Pointer(&pattern[0])), uintptr(len(pattern)), uintptr(offset), uintptr(size), 0, 0, 0)
}

func (s *stream) Launch(k backend.Kernel, l *backend.Launch) error { return k.(*kernel).launch(s, l) }

func (s *stream) Abort() error { return backend.ErrUnsupported }

func (s *stream) Close() error { return s.d.release(&s.d.cl.releaseCommandQueue, s.queue) }

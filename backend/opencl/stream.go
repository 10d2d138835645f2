package opencl

import (
	"errors"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/lockstep-go/lockstep/backend"
)

// A stream is a reference to an in-order command queue.
type stream struct {
	d     *device
	queue uintptr

	// mu lets a [launchGate] record an event while another goroutine closes the stream.
	mu     sync.Mutex
	closed atomic.Bool
}

func (d *device) NewStream() (backend.Stream, error) {
	queue, err := d.cl.createCommandQueue.create(d.context, d.id, queueProfiling)
	if err != nil {
		return nil, d.judge(err)
	}
	return &stream{d: d, queue: queue}, nil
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
	return &stream{d: d, queue: handle}, nil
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

func (s *stream) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed.Store(true)
	return s.d.release(&s.d.cl.releaseCommandQueue, s.queue)
}

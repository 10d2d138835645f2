package opencl

import (
	"errors"
	"syscall"
	"testing"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/testing/drivertest"
)

// A CPU device runs out when the host refuses it memory.
func TestHostOutOfMemory(t *testing.T) {
	if !drivertest.InChild(t) {
		return
	}
	drivertest.Each(t, system, func(r *drivertest.Rig) {
		const size = 2 << 30
		if r.Info.Kind != backend.CPU || r.Info.MaxBufferBytes < size {
			r.Skip("it needs a CPU device with large buffers")
		}
		var limit syscall.Rlimit
		r.Check(syscall.Getrlimit(syscall.RLIMIT_DATA, &limit))
		r.Check(syscall.Setrlimit(syscall.RLIMIT_DATA, &syscall.Rlimit{Cur: size, Max: limit.Max}))
		b, err := r.Device.Alloc(size)
		if err == nil {
			r.Keep(b, err)
			err = errors.Join(r.Stream.Fill(b, 0, 1, []byte{1}), drivertest.Sync(r.Stream))
		}
		r.Check(syscall.Setrlimit(syscall.RLIMIT_DATA, &limit))
		if !errors.Is(err, backend.ErrOutOfMemory) {
			r.Errorf("got %v, want out of memory", err)
		}
		r.Expect(r.Upload([]byte{1, 2, 3}), 0, []byte{1, 2, 3})
	})
}

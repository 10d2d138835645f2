// Package drivertest holds the tests that the CUDA and OpenCL backends share.
// They use the backend interfaces and hand-written kernels, and so work without
// package lockstep and the compiler.
//
// Of this module, it imports only backend.
package drivertest

import (
	"io"
	"log/slog"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"github.com/lockstep-go/lockstep/backend"
)

// Devices returns the devices of b. If it has none the test is skipped, unless
// LOCKSTEP_REQUIRE lists the backend.
func Devices(t *testing.T, b backend.Backend) []backend.DeviceInfo {
	t.Helper()
	infos, err := b.Devices()
	if err != nil {
		if slices.Contains(strings.Split(os.Getenv("LOCKSTEP_REQUIRE"), ","), b.Name()) {
			t.Fatal(err)
		}
		t.Skip(err)
	}
	return infos
}

// Each runs test as a subtest on each device of b.
func Each(t *testing.T, b backend.Backend, test func(*Rig)) {
	t.Helper()
	for index, info := range Devices(t, b) {
		t.Run(info.Name, func(t *testing.T) { test(Open(t, b, index, backend.Options{})) })
	}
}

// InChild reports whether this is a process that runs only the calling test.
// If not, it runs the test in such a process, with env added to its
// environment, and reports that one's failure.
func InChild(t *testing.T, env ...string) bool {
	t.Helper()
	const marker = "LOCKSTEP_TEST_CHILD"
	if os.Getenv(marker) == t.Name() {
		return true
	}
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.timeout=2m", "-test.run=^"+t.Name()+"$")
	cmd.Env = slices.Concat(os.Environ(), env, []string{marker + "=" + t.Name()})
	out, err := cmd.CombinedOutput()
	switch {
	case strings.Contains(string(out), "--- SKIP: "+t.Name()+" "):
		t.Skipf("in the child:\n%s", out)
	case err != nil || !strings.Contains(string(out), "--- PASS: "+t.Name()+" "):
		t.Errorf("in the child: %v\n%s", err, out)
	}
	return false
}

// A Rig is an open device with a stream. Its methods fail the test on an error,
// and what they make is closed when the test ends.
type Rig struct {
	*testing.T
	Backend backend.Backend
	Index   int
	Info    backend.DeviceInfo
	Device  backend.Device
	Stream  backend.Stream
}

// Open opens a device of b.
func Open(t *testing.T, b backend.Backend, index int, opts backend.Options) *Rig {
	t.Helper()
	if opts.Logger == nil {
		opts.Logger = slog.New(slog.DiscardHandler)
	}
	r := &Rig{T: t, Backend: b, Index: index, Info: Devices(t, b)[index]}
	var err error
	r.Device, err = b.Open(index, opts)
	r.Keep(r.Device, err)
	r.Stream = r.NewStream()
	return r
}

// Sub runs a subtest on the same device and stream.
func (r *Rig) Sub(name string, test func(*Rig)) {
	r.Run(name, func(t *testing.T) {
		sub := *r
		sub.T = t
		test(&sub)
	})
}

// Check fails the test if err is not nil.
func (r *Rig) Check(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

// Keep checks the error of making c, and closes c when the test ends.
func (r *Rig) Keep(c io.Closer, err error) {
	r.Helper()
	r.Check(err)
	r.Cleanup(func() {
		if err := c.Close(); err != nil {
			r.Errorf("closing %T: %v", c, err)
		}
	})
}

// NewStream returns another stream.
func (r *Rig) NewStream() backend.Stream {
	r.Helper()
	s, err := r.Device.NewStream()
	r.Keep(s, err)
	return s
}

// Record returns an event for the work queued on s.
func (r *Rig) Record(s backend.Stream) backend.Event {
	r.Helper()
	e, err := s.Record()
	r.Keep(e, err)
	return e
}

// Sync waits for the work queued on s.
func Sync(s backend.Stream) error {
	e, err := s.Record()
	if err != nil {
		return err
	}
	defer e.Close()
	return e.Wait()
}

// Alloc returns device memory.
func (r *Rig) Alloc(size int) backend.Buffer {
	r.Helper()
	b, err := r.Device.Alloc(size)
	r.Keep(b, err)
	return b
}

// Host returns pinned memory.
func (r *Rig) Host(size int) []byte {
	r.Helper()
	h, err := r.Device.AllocHost(size)
	r.Keep(h, err)
	return h.Bytes()
}

// Write copies data to the device.
func (r *Rig) Write(b backend.Buffer, offset int, data []byte) {
	r.Helper()
	staged := r.Host(len(data))
	copy(staged, data)
	r.Check(r.Stream.Write(b, offset, staged))
	r.Check(Sync(r.Stream))
}

// Upload returns a buffer that holds data.
func (r *Rig) Upload(data []byte) backend.Buffer {
	r.Helper()
	b := r.Alloc(len(data))
	r.Write(b, 0, data)
	return b
}

// Read returns bytes of the device's, once the stream has finished.
func (r *Rig) Read(b backend.Buffer, offset, size int) []byte {
	r.Helper()
	staged := r.Host(size)
	r.Check(r.Stream.Read(staged, b, offset))
	r.Check(Sync(r.Stream))
	return slices.Clone(staged)
}

// Expect fails the test unless b holds want at offset.
func (r *Rig) Expect(b backend.Buffer, offset int, want []byte) {
	r.Helper()
	for i, got := range r.Read(b, offset, len(want)) {
		if got != want[i] {
			r.Fatalf("byte %d is %#x, want %#x", offset+i, got, want[i])
		}
	}
}

// Build builds a program.
func (r *Rig) Build(src backend.Source) backend.Program {
	r.Helper()
	p, err := r.Device.Build(r.Context(), src)
	r.Keep(p, err)
	return p
}

// Kernel builds a program, and returns one of its kernels.
func (r *Rig) Kernel(src backend.Source, name string) backend.Kernel {
	r.Helper()
	k, err := r.Build(src).Kernel(name)
	r.Check(err)
	return k
}

// Line returns the launch of one row of groups.
func Line(groups, size int, args ...backend.Arg) *backend.Launch {
	return &backend.Launch{Groups: [3]int{groups, 1, 1}, Group: [3]int{size, 1, 1}, Dims: 1, Args: args}
}

// Words returns the memory of some numbers.
func Words(words ...uint32) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(&words[0])), 4*len(words))
}

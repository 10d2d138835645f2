package lockstep_test

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/testing/devicetest"
	"github.com/lockstep-go/lockstep/registry"
)

// A rig is a backend, written with the exported API alone, that makes the CPU
// behave like a GPU: its memory is out of the host's reach, and it has binaries,
// which are its PTX. Tests bend it, and it checks what backends are promised.
type rig struct {
	describe      func(*backend.DeviceInfo)
	compiler      string
	onBuild       func(backend.Source) error
	refusesGraphs bool
	peers         bool // its devices can use each other's memory and events

	fromText, fromBinary atomic.Int32
	graphRuns            atomic.Int32
	waits, mostWaits     atomic.Int32 // for events, at one time
	programs             atomic.Int32 // that are open
	starvedFills         atomic.Int32 // so many more fail for lack of memory
	lost                 atomic.Bool
	removed              atomic.Bool
}

// install registers r as the backend "rig" until the test ends.
func (r *rig) install(tb testing.TB) *rig {
	registry.RegisterBackend(r)
	tb.Cleanup(func() { r.removed.Store(true) })
	return r
}

func (r *rig) open(tb testing.TB, opts ...lockstep.OpenOption) *lockstep.Device {
	r.install(tb)
	// Tests count the builds, so a cache that the environment names must not spare any.
	return devicetest.Open(tb, "rig", append([]lockstep.OpenOption{lockstep.CacheDir("")}, opts...)...)
}

func cpuBackend() backend.Backend {
	b, _ := registry.Backend("cpu")
	return b
}

func (*rig) Name() string { return "rig" }

func (r *rig) Devices() ([]backend.DeviceInfo, error) {
	if r.removed.Load() {
		return nil, errors.New("its test is over")
	}
	infos, err := cpuBackend().Devices()
	info := infos[0]
	info.ID, info.BinaryFormat = "", "rig 1"
	if r.describe != nil {
		r.describe(&info)
	}
	return []backend.DeviceInfo{info}, err
}

func (r *rig) Open(_ int, opts backend.Options) (backend.Device, error) {
	if r.lost.Load() {
		return nil, backend.ErrDeviceLost
	}
	d, err := cpuBackend().Open(0, opts)
	return &rigDevice{Device: d, rig: r}, err
}

type rigDevice struct {
	backend.Device
	rig  *rig
	open sync.Map // the streams, events, programs and host buffers not yet closed
}

func (d *rigDevice) made(object fmt.Stringer) { d.open.Store(object, nil) }

func (d *rigDevice) closing(object fmt.Stringer) {
	if _, ok := d.open.LoadAndDelete(object); !ok {
		panic(object.String() + " closed twice")
	}
}

func (d *rigDevice) Close() (err error) {
	for object := range d.open.Range {
		err = errors.Join(err, fmt.Errorf("%s is still open", object))
	}
	return cmp.Or(err, d.Device.Close())
}

func (d *rigDevice) Lower(m backend.Module) (backend.Source, error) {
	text, err := m.PTX(backend.PTXTarget{Capability: 90})
	return backend.Source{Language: backend.PTX, Text: text, Module: m}, err
}

func (d *rigDevice) Reaches(other backend.Device) bool {
	_, is := other.(*rigDevice)
	return is && d.rig.peers
}

func (d *rigDevice) Compiler(backend.Language) string { return d.rig.compiler }

func (d *rigDevice) Build(ctx context.Context, src backend.Source) (backend.Program, error) {
	if d.rig.onBuild != nil {
		if err := d.rig.onBuild(src); err != nil {
			return nil, err
		}
	}
	switch {
	case src.Binary == nil:
		d.rig.fromText.Add(1)
	case string(src.Binary) == src.Text:
		d.rig.fromBinary.Add(1)
	default:
		panic("given the binary of other source")
	}
	inner, err := d.Device.Build(ctx, src)
	if err != nil {
		return nil, err
	}
	p := &rigProgram{inner, d, src.Text}
	d.made(p)
	d.rig.programs.Add(1)
	return p, nil
}

type rigProgram struct {
	backend.Program
	dev  *rigDevice
	text string
}

func (*rigProgram) String() string            { return "a program" }
func (p *rigProgram) Binary() ([]byte, error) { return []byte(p.text), nil }

func (p *rigProgram) Close() error {
	p.dev.closing(p)
	p.dev.rig.programs.Add(-1)
	return p.Program.Close()
}

func (d *rigDevice) AllocHost(size int) (backend.HostBuffer, error) {
	inner, err := d.Device.AllocHost(size)
	if err != nil {
		return nil, err
	}
	h := &rigHostBuffer{inner, d}
	d.made(h)
	return h, nil
}

type rigHostBuffer struct {
	backend.HostBuffer
	dev *rigDevice
}

func (*rigHostBuffer) String() string { return "a host buffer" }
func (h *rigHostBuffer) Close() error { h.dev.closing(h); return h.HostBuffer.Close() }

// Alloc gives dirty memory, as a driver may.
func (d *rigDevice) Alloc(size int) (backend.Buffer, error) {
	b, err := d.Device.Alloc(size)
	if err == nil && size <= 1<<20 {
		copy(b.(backend.HostBuffer).Bytes(), bytes.Repeat([]byte{0xa5}, size))
	}
	return b, err
}

func (d *rigDevice) NewStream() (backend.Stream, error) {
	inner, err := d.Device.NewStream()
	s := &rigStream{inner, d}
	d.made(s)
	return s, err
}

type rigStream struct {
	backend.Stream
	dev *rigDevice
}

func (*rigStream) String() string { return "a stream" }
func (s *rigStream) Close() error { s.dev.closing(s); return s.Stream.Close() }

func (s *rigStream) Wait(e backend.Event) error { return s.Stream.Wait(e.(*rigEvent).Event) }

func (s *rigStream) Fill(dst backend.Buffer, offset, size int, pattern []byte) error {
	if starved := &s.dev.rig.starvedFills; starved.Load() > 0 {
		starved.Add(-1)
		return backend.ErrOutOfMemory
	}
	return s.Stream.Fill(dst, offset, size, pattern)
}

func (s *rigStream) Record() (backend.Event, error) {
	if s.dev.rig.lost.Load() {
		inner, _ := s.Stream.Record()
		return nil, errors.Join(inner.Wait(), backend.ErrDeviceLost) // a lost device does no more work
	}
	inner, err := s.Stream.Record()
	e := &rigEvent{inner, s.dev}
	s.dev.made(e)
	return e, err
}

type rigEvent struct {
	backend.Event
	dev *rigDevice
}

func (*rigEvent) String() string { return "an event" }
func (e *rigEvent) Close() error { e.dev.closing(e); return e.Event.Close() }

func (e *rigEvent) Wait() error {
	r := e.dev.rig
	if n := r.waits.Add(1); n > r.mostWaits.Load() {
		r.mostWaits.Store(n)
	}
	defer r.waits.Add(-1)
	return e.Event.Wait()
}

func (e *rigEvent) Since(start backend.Event) (time.Duration, error) {
	return e.Event.Since(start.(*rigEvent).Event)
}

// onEveryDriver runs test on a device of its own of each backend, and on a rig.
func onEveryDriver(t *testing.T, test func(*testing.T, *lockstep.Device), opts ...lockstep.OpenOption) {
	for _, name := range []string{"cpu", "opencl", "cuda"} {
		t.Run(name, func(t *testing.T) { test(t, devicetest.Open(t, name, opts...)) })
	}
	t.Run("rig", func(t *testing.T) { test(t, new(rig).open(t, opts...)) })
}

const preamble = "package p\n\nimport \"github.com/lockstep-go/lockstep/kernel\"\n\n"

// source returns a file of the given declarations.
func source(decls string) lockstep.Source { return lockstep.GoSource("k.go", preamble+decls) }

// kernelOf builds declarations that hold one kernel.
func kernelOf(tb testing.TB, dev *lockstep.Device, decls string) *lockstep.Kernel {
	tb.Helper()
	prog, err := dev.Build(tb.Context(), source(decls))
	ok(tb, err)
	k, err := prog.Kernel(prog.Kernels()[0])
	ok(tb, err)
	return k
}

// constant is a kernel that stores a Go expression.
func constant(name, expr string) string {
	return "//lockstep:kernel\nfunc " + name + "(t kernel.Thread, out []int32) { out[t.X()] = " + expr + " }\n"
}

// resultOf runs a kernel like constant on one thread.
func resultOf(tb testing.TB, dev *lockstep.Device, k *lockstep.Kernel) int32 {
	tb.Helper()
	out := must(lockstep.Alloc[int32](dev.Stream(), 1))
	defer out.Close()
	ok(tb, k.Launch(dev.Stream(), lockstep.Grid(1), out))
	return must(lockstep.Download(tb.Context(), dev.Stream(), out))[0]
}

func ok(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func equal[T comparable](tb testing.TB, what string, got, want T) {
	tb.Helper()
	if got != want {
		tb.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// fails checks that err is of a kind and mentions each of some phrases.
func fails(tb testing.TB, err, kind error, phrases ...string) {
	tb.Helper()
	if !errors.Is(err, kind) || slices.ContainsFunc(phrases, func(p string) bool { return !strings.Contains(err.Error(), p) }) {
		tb.Errorf("got error %v, want %q with %q", err, kind, phrases)
	}
}

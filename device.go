package lockstep

import (
	"context"
	"fmt"
	"go/constant"
	"io"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/diskcache"
)

// A Device is an open CPU, GPU or accelerator.
type Device struct {
	driver   backend.Device
	info     DeviceInfo
	inHost   bool // the driver is a backend.HostDevice
	fallback error
	log      *slog.Logger
	defaults settings
	cache    *diskcache.Cache // nil if it is off
	stream   *Stream

	printing sync.Mutex
	output   io.Writer

	memory, pinned *pool
	retired        graveyard

	streams set[*Stream]
	events  set[*heldMark]
	code    set[*code]

	shared    futures[sharedKey, *Program] // the registered programs
	bindings  atomic.Pointer[[][]binding]  // by Launcher.index; replaced, never changed
	kernelIDs atomic.Uint32

	// The driver stays open while busy is not zero: during calls between enter
	// and leave, and while a mark exists.
	gate    sync.RWMutex
	busy    sync.WaitGroup
	life    context.Context // ends when Close begins
	end     context.CancelFunc
	closing sync.Once
}

func newDevice(b backend.Backend, index int, info DeviceInfo, cfg *config) (*Device, error) {
	log := cfg.logger.With("device", info.ID)
	driver, err := b.Open(index, backend.Options{Logger: log, Context: cfg.context})
	if err != nil {
		return nil, fmt.Errorf("opening %s: %w", info.ID, err)
	}
	d := &Device{driver: driver, info: info, log: log, defaults: cfg.defaults, output: cfg.output}
	_, d.inHost = driver.(backend.HostDevice)
	d.life, d.end = context.WithCancel(context.Background())
	d.bindings.Store(new([][]binding))
	d.memory, d.pinned = newDevicePool(d, cfg.memoryLimit), newPinnedPool(d)
	if cfg.cacheDir != "" && info.BinaryFormat != "" {
		d.cache = diskcache.New(cfg.cacheDir)
	}
	if d.stream, err = d.NewStream(); err != nil {
		return nil, together(fmt.Errorf("opening %s: %w", info.ID, err), d.Close())
	}
	return d, nil
}

// Info describes the device.
func (d *Device) Info() DeviceInfo { return d.info }

// String returns the device's ID and name.
func (d *Device) String() string { return d.info.ID + " (" + d.info.Name + ")" }

// Fallback says why "auto" passed over the backends and devices that it tried
// before this one. It is nil if there were none.
func (d *Device) Fallback() error { return d.fallback }

// Defaults returns the constants that the [Defaults] option defined.
func (d *Device) Defaults() map[string]constant.Value { return constants(d.defaults.Defines) }

// Handle returns the device's CUcontext or cl_context, or zero on the CPU or
// once it is closed.
func (d *Device) Handle() uintptr {
	if d.enter() != nil {
		return 0
	}
	defer d.leave()
	return d.driver.Handle()
}

// enter keeps the driver open until leave.
func (d *Device) enter() error {
	if d == nil || d.driver == nil {
		return invalid("the device is nil")
	}
	d.gate.RLock()
	defer d.gate.RUnlock()
	if d.life.Err() != nil {
		return closed("device")
	}
	d.busy.Add(1)
	return nil
}

func (d *Device) leave() { d.busy.Done() }

// Close waits for the queued work and frees all that the device made. If a wait
// for some of that work was cancelled, it first tries [Stream.Abort] on every
// stream. It returns the faults that no wait has returned.
func (d *Device) Close() error {
	if d == nil || d.driver == nil {
		return nil
	}
	var errs []error
	d.closing.Do(func() {
		d.gate.Lock()
		d.end()
		d.gate.Unlock()

		streams := d.streams.seal()
		if slices.ContainsFunc(streams, (*Stream).givenUp) {
			for _, s := range streams { // all, since that one may be waiting for another
				s.tryAbort()
			}
		}
		for _, s := range streams {
			errs = append(errs, s.close())
		}
		for _, e := range d.events.seal() {
			e.drop()
		}
		d.busy.Wait()

		errs = append(errs, d.retired.reap(), d.memory.close(), d.pinned.close())
		for _, c := range d.code.seal() {
			c.usage.close()
			errs = append(errs, c.program.Close())
		}
		errs = append(errs, d.driver.Close())
	})
	return together(errs...)
}

// A set holds the objects of one kind that a device must close.
type set[T comparable] struct {
	mu      sync.Mutex
	members map[T]struct{}
	sealed  bool
}

// add reports whether there is still someone to close v.
func (s *set[T]) add(v T) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.sealed {
		return false
	}
	if s.members == nil {
		s.members = map[T]struct{}{}
	}
	s.members[v] = struct{}{}
	return true
}

func (s *set[T]) remove(v T) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.members, v)
}

func (s *set[T]) list() []T {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Keys(s.members))
}

// seal returns the members, and refuses any more.
func (s *set[T]) seal() []T {
	s.mu.Lock()
	s.sealed = true
	s.mu.Unlock()
	return s.list()
}

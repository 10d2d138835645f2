package lockstep

import (
	"context"
	"fmt"
	"go/constant"
	"sync"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/runtime/errs"
	"github.com/lockstep-go/lockstep/internal/runtime/launch"
	"github.com/lockstep-go/lockstep/internal/runtime/lifetime"
	"github.com/lockstep-go/lockstep/internal/runtime/profile"
	"github.com/lockstep-go/lockstep/internal/runtime/program"
	"github.com/lockstep-go/lockstep/internal/runtime/queue"
	"github.com/lockstep-go/lockstep/internal/runtime/timeline"
)

// A Device is an open CPU, GPU or accelerator.
type Device struct {
	gate     *lifetime.Gate
	queues   *queue.Device
	kernels  *launch.Device
	programs *program.Device

	stream   *Stream
	fallback error
	report   profileReport
	closing  sync.Once
}

func newDevice(b backend.Backend, index int, info DeviceInfo, cfg *config) (*Device, error) {
	log := cfg.logger.With("device", info.ID)
	driver, err := b.Open(index, backend.Options{Logger: log, Context: cfg.context, GL: cfg.gl, Emulate: cfg.emulate})
	if err != nil {
		return nil, fmt.Errorf("opening %s: %w", info.ID, err)
	}
	if p, ok := driver.(backend.Prober); ok {
		p.Probe(&info)
	}
	d := &Device{gate: lifetime.NewGate()}
	_, inHost := driver.(backend.HostDevice)
	timelines := &timeline.Device{Gate: d.gate, Log: log, CheapWaits: inHost}
	queues := queue.Config{Driver: driver, Info: info, Timelines: timelines, MemoryLimit: cfg.memoryLimit, NewFault: newFault}
	if cfg.profiling || cfg.report.table {
		queues.Profile = profile.New(info.ID + " (" + info.Name + ")")
	}
	d.queues = queue.NewDevice(queues)
	d.kernels = &launch.Device{Info: info, Queues: d.queues, Log: log, Output: cfg.output}
	d.programs = program.NewDevice(d.kernels, cfg.defaults, cfg.cacheDir)
	if d.stream, err = d.NewStream(); err != nil {
		return nil, errs.Join(fmt.Errorf("opening %s: %w", info.ID, err), d.Close())
	}
	d.report = cfg.report
	return d, nil
}

// valid checks that [Open] made d.
func (d *Device) valid() error {
	if d == nil || d.gate == nil {
		return errs.Nil("device")
	}
	return nil
}

func (d *Device) validWith(ctx context.Context) error {
	if ctx == nil {
		return errs.Nil("context")
	}
	return d.valid()
}

// Info describes the device.
func (d *Device) Info() DeviceInfo {
	if d.valid() != nil {
		return DeviceInfo{}
	}
	return d.kernels.Info
}

// String returns the device's ID and name.
func (d *Device) String() string {
	if d.valid() != nil {
		return "<nil>"
	}
	return d.Info().ID + " (" + d.Info().Name + ")"
}

// Fallback says why "auto" passed over the backends and devices that it tried
// before this one. It is nil if there were none.
func (d *Device) Fallback() error {
	if d == nil {
		return nil
	}
	return d.fallback
}

// Defaults returns the constants that the [Defaults] option defined.
func (d *Device) Defaults() map[string]constant.Value {
	if d.valid() != nil {
		return nil
	}
	return d.programs.Defaults().Constants()
}

// Handle returns the device's CUcontext or cl_context, or zero on the CPU or
// once it is closed.
func (d *Device) Handle() uintptr {
	if d.valid() != nil || d.gate.Enter() != nil {
		return 0
	}
	defer d.gate.Leave()
	return d.queues.Driver.Handle()
}

// Close waits for the queued work and frees all that the device made. If a wait
// for some of that work was cancelled, it first tries [Stream.Abort] on every
// stream. It returns what [Stream.Close] would for each.
func (d *Device) Close() (err error) {
	if d.valid() == nil {
		d.closing.Do(func() {
			q := d.queues
			d.gate.Shut()
			err = q.Close()
			d.gate.Wait()
			err = errs.Join(err, q.Free(), d.programs.Close(), q.Driver.Close(), d.report.write(d))
		})
	}
	return err
}

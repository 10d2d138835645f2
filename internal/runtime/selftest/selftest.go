// Package selftest finds out whether a device's matrix units give the bits of plain
// loops, which their makers do not promise for floats. Its kernels are compiled like a
// user's, so it also tests the code that a user gets, and the driver's compiler.
//
// Of this module, it imports backend, kernel, sources, fpmode and the compiler.
package selftest

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"encoding/binary"
	"errors"
	"log/slog"
	"math/rand/v2"
	"sync"
	"sync/atomic"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/compiler"
	"github.com/lockstep-go/lockstep/internal/fpmode"
	"github.com/lockstep-go/lockstep/internal/sources"
	"github.com/lockstep-go/lockstep/kernel"
)

//go:embed trial_kernel.go
var source string

// A test is that of one kind of matrix unit.
type test struct {
	unit    backend.Features
	element string
	kernel  string
	trials  func(*rand.Rand) (before, after []byte)
}

var tests = []test{
	{backend.MatrixFloat64, "float64", "Floats", floatTrials},
	{backend.MatrixInt8, "int8", "Bytes", byteTrials},
}

var errInexact = errors.New("their results differ from those of plain loops")

// A Device is an open device, and what is known of its matrix units.
type Device struct {
	Driver backend.Device
	// Build stands in for the driver's, so that binaries can be cached.
	Build func(context.Context, backend.Source) (backend.Program, error)
	Log   *slog.Logger

	mu            sync.Mutex    // held during a test
	tested, exact atomic.Uint32 // sets of units
}

// Known returns what [Device.Exact] would, if that needs no test. It never waits.
func (d *Device) Known(units backend.Features) (exact backend.Features, ok bool) {
	ok = units&^backend.Features(d.tested.Load()) == 0
	return units & backend.Features(d.exact.Load()), ok
}

// Exact returns those of the given matrix units that pass their test, which each
// takes when it is first asked for. A failure is logged.
func (d *Device) Exact(ctx context.Context, units backend.Features) backend.Features {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, t := range tests {
		if _, ok := d.Known(units & t.unit); ok {
			continue
		}
		err := d.run(ctx, t)
		if err == nil {
			d.exact.Or(uint32(t.unit))
		} else {
			d.Log.Warn("tiles will be multiplied without the matrix units", "type", t.element, "because", err)
		}
		// Any other failure, such as a lack of memory, may be gone by the next call.
		if _, refused := errors.AsType[*backend.BuildError](err); err == nil || refused ||
			errors.Is(err, errInexact) || errors.Is(err, backend.ErrUnsupported) {
			d.tested.Or(uint32(t.unit))
		}
	}
	return units & backend.Features(d.exact.Load())
}

// run returns nil if the device passes.
func (d *Device) run(ctx context.Context, t test) (err error) {
	pkg, err := compiler.Load(compiler.Config{Package: sources.Package{Files: []sources.File{{Name: "trial_kernel.go", Text: source}}}})
	if err != nil {
		return err
	}
	m, err := pkg.Compile(ctx, t.kernel)
	if err != nil {
		return err
	}
	src, err := d.Driver.Lower(m.On(t.unit))
	if err != nil {
		return err
	}
	src.Name = "selftest." + t.kernel
	program, err := d.Build(ctx, src)
	if err != nil {
		return err
	}
	defer closeInto(&err, program)
	sig := m.Signatures()[0]
	k, err := program.Kernel(sig.Symbol)
	if err != nil {
		return err
	}
	var data, want []byte
	fpmode.Do(func() { data, want = t.trials(rand.New(rand.NewPCG(1, 2))) })
	if err = d.launch(k, sig, data); err == nil && !bytes.Equal(data, want) {
		return errInexact
	}
	return err
}

// launch has a kernel do some trials in place. It goes straight to the driver, on a
// stream of its own, so no profile, graph or stream of the user's sees it.
func (d *Device) launch(k backend.Kernel, sig backend.Signature, data []byte) (err error) {
	host, err := d.Driver.AllocHost(len(data))
	if err != nil {
		return err
	}
	defer closeInto(&err, host)
	memory, err := d.Driver.Alloc(len(data))
	if err != nil {
		return err
	}
	defer closeInto(&err, memory)
	s, err := d.Driver.NewStream()
	if err != nil {
		return err
	}
	defer closeInto(&err, s)

	le, block := binary.LittleEndian, make([]byte, sig.BlockSize)
	for axis, n := range [...]uint64{trialCount * kernel.SubgroupSize, 1, 1} {
		le.PutUint64(block[backend.BlockGrid+8*axis:], n)
	}
	le.PutUint32(block[backend.BlockLaunch:], 1)
	le.PutUint64(block[sig.Params[0].Offset+8:], trialCount)
	l := &backend.Launch{
		Groups: [3]int{trialCount, 1, 1}, Group: sig.Group, Dims: 1,
		Args: []backend.Arg{{Buffer: memory}, {}, {Value: block}}, // the kernel cannot fault
	}

	staged := host.Bytes()[:len(data)]
	copy(staged, data)
	queued := cmp.Or(s.Write(memory, 0, staged), s.Launch(k, l), s.Read(staged, memory, 0))
	done, err := s.Record()
	if err != nil {
		return cmp.Or(queued, err)
	}
	defer closeInto(&err, done)
	err = cmp.Or(queued, done.Wait())
	copy(data, staged)
	return err
}

func closeInto(err *error, c interface{ Close() error }) { *err = errors.Join(*err, c.Close()) }

// Package check is what conformance cases are written with: a counterpart of
// testing.T that works outside "go test", and comparisons of bytes.
//
// Of this module, it imports only the root package, internal/fpmode, internal/hostmem and internal/mismatch.
package check

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"slices"

	"github.com/lockstep-go/lockstep"

	"github.com/lockstep-go/lockstep/internal/fpmode"
)

// A Case is one named check of a device. Others may run on it at the same time.
type Case struct {
	Name string // the area, a slash and the rest: "language/structs/buffers"
	Run  func(*T)
}

// A T is one run of a case. Its methods that end the case must be called from
// the case's own goroutine.
type T struct {
	Ctx    context.Context
	Device *lockstep.Device
	Stream *lockstep.Stream // the case's own

	programs *Programs
	cleanups []func() error
	digest   hash.Hash
	outcome  Outcome
}

// An Outcome is what a case found.
type Outcome struct {
	Failures []string
	Skip     string            // why the case did not finish
	Digest   [sha256.Size]byte // of all that it compared
}

// stop is the panic that ends a case early.
type stop struct{}

// Run runs c on dev.
func Run(ctx context.Context, dev *lockstep.Device, programs *Programs, c Case) Outcome {
	t := &T{Ctx: ctx, Device: dev, programs: programs, digest: sha256.New()}
	t.call(func(t *T) {
		t.Must(ctx.Err())
		t.Stream = t.NewStream()
		fpmode.Do(func() { c.Run(t) }) // expected values are computed natively
	})
	for _, cleanup := range slices.Backward(t.cleanups) {
		if err := cleanup(); err != nil {
			t.Errorf("cleaning up: %v", err)
		}
	}
	t.digest.Sum(t.outcome.Digest[:0])
	return t.outcome
}

func (t *T) call(f func(*T)) {
	defer func() {
		if v := recover(); v != nil && v != (stop{}) {
			t.Errorf("panic: %v", v)
		}
	}()
	f(t)
}

// Errorf records a failure, and lets the case go on.
func (t *T) Errorf(format string, args ...any) {
	t.outcome.Failures = append(t.outcome.Failures, fmt.Errorf(format, args...).Error())
}

// Fatalf records a failure and ends the case.
func (t *T) Fatalf(format string, args ...any) {
	t.Errorf(format, args...)
	panic(stop{})
}

// Skipf ends a case that means nothing on this device, and says why.
func (t *T) Skipf(format string, args ...any) {
	t.outcome.Skip = fmt.Sprintf(format, args...)
	panic(stop{})
}

// Must ends the case if there is an error. It is a skip if the device has
// refused the work with [lockstep.ErrUnsupported], and otherwise a failure.
func (t *T) Must(err error) {
	if errors.Is(err, lockstep.ErrUnsupported) {
		t.Skipf("%v", err)
	}
	if err != nil {
		t.Fatalf("%v", err)
	}
}

// Cleanup has f called when the case ends, the latest first.
func (t *T) Cleanup(f func() error) { t.cleanups = append(t.cleanups, f) }

// NewStream returns a stream that lasts to the end of the case.
func (t *T) NewStream() *lockstep.Stream {
	s, err := t.Device.NewStream()
	t.Must(err)
	t.Cleanup(s.Close)
	return s
}

// Reopen opens the case's device once more, with other options, until the case ends.
func (t *T) Reopen(opts ...lockstep.OpenOption) *lockstep.Device {
	dev, err := lockstep.Open(t.Device.Info().ID, opts...)
	t.Must(err)
	t.Cleanup(dev.Close)
	return dev
}

// MoveTo makes dev, which [T.Reopen] returned, the device for the rest of the case.
func (t *T) MoveTo(dev *lockstep.Device) {
	t.Device, t.Stream, t.programs = dev, dev.Stream(), &Programs{}
}

// Program builds src, unless another case has built a program of that name.
func (t *T) Program(name string, src lockstep.Source, opts ...lockstep.BuildOption) *lockstep.Program {
	p, err := t.programs.get(name, func() (*lockstep.Program, error) { return t.Device.Build(t.Ctx, src, opts...) })
	t.Must(err)
	return p
}

// Kernel returns one of p's kernels.
func (t *T) Kernel(p *lockstep.Program, name string) *lockstep.Kernel {
	k, err := p.Kernel(name)
	t.Must(err)
	return k
}

// Upload returns a copy of data that lasts to the end of the case.
func Upload[E any](t *T, data []E) *lockstep.Buffer[E] {
	b, err := lockstep.Upload(t.Stream, data)
	t.Must(err)
	t.Cleanup(b.Close)
	return b
}

// Alloc returns n zeros that last to the end of the case.
func Alloc[E any](t *T, n int) *lockstep.Buffer[E] {
	b, err := lockstep.Alloc[E](t.Stream, n)
	t.Must(err)
	t.Cleanup(b.Close)
	return b
}

// Download waits for the case's stream and returns a copy of b.
func Download[E any](t *T, b *lockstep.Buffer[E]) []E {
	data, err := lockstep.Download(t.Ctx, t.Stream, b)
	t.Must(err)
	return data
}

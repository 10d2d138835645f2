// Package runtimetest lets the packages under internal/runtime be tested without a
// compiler or a real device. Its [Driver] runs work only when a test lets it.
//
// Of this module, it imports backend and those packages.
package runtimetest

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/runtime/lifetime"
	"github.com/lockstep-go/lockstep/internal/runtime/memory"
	"github.com/lockstep-go/lockstep/internal/runtime/queue"
	"github.com/lockstep-go/lockstep/internal/runtime/report"
	"github.com/lockstep-go/lockstep/internal/runtime/timeline"
)

// Info describes a [Driver].
var Info = backend.DeviceInfo{
	ID: "fake", Kind: backend.GPU, MemoryBytes: 1 << 30, MaxBufferBytes: 1 << 28, MaxSharedBytes: 1024, MaxArgBytes: 256,
	GroupSize: 256, MaxGroupSize: 1024, MaxGroup: [3]int{1024, 1024, 64}, MaxGroups: [3]int{1 << 20, 100, 100}, BinaryFormat: "fake 1",
}

// Timelines returns the timelines of a device that has no streams yet.
func Timelines() *timeline.Device {
	return &timeline.Device{Gate: lifetime.NewGate(), Log: slog.New(slog.DiscardHandler)}
}

// Open returns the queues of a device on d. When the test ends it closes them, and
// checks that nothing of the driver's is left open.
func Open(tb testing.TB, d *Driver) *queue.Device {
	dev := queue.NewDevice(queue.Config{Driver: d, Info: Info, Timelines: Timelines(), NewFault: func(f report.Fault) error {
		return fmt.Errorf("%w in %s", ErrFault, f.Kernel)
	}})
	tb.Cleanup(func() {
		dev.Timelines.Gate.Shut()
		d.ResumeAll()
		_ = dev.Close() // a test may leave faults behind
		dev.Timelines.Gate.Wait()
		OK(tb, dev.Free())
		Equal(tb, "objects left open", d.Open(), 0)
	})
	return dev
}

// ErrFault is the error of a launch that has called [Fault].
var ErrFault = errors.New("fault")

// NewQueue returns a queue of dev, and the stream behind it.
func NewQueue(dev *queue.Device) (queue.Handle, *Stream) {
	q, d := Must(dev.NewQueue()), dev.Driver.(*Driver)
	return queue.Handle{Queue: q, Context: context.Background()}, d.streams[len(d.streams)-1]
}

// Buffer returns device memory that holds data.
func Buffer(h queue.Handle, data ...byte) *memory.View {
	v := new(memory.View)
	copy(Must(v, h.Alloc(v, len(data))).Bytes(), data)
	return v
}

// Cancelled returns a context that has ended.
func Cancelled() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return ctx
}

// Must returns v, and panics on an error.
func Must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// OK ends the test at the first error.
func OK(tb testing.TB, errs ...error) {
	tb.Helper()
	if err := errors.Join(errs...); err != nil {
		tb.Fatal(err)
	}
}

// Equal checks that two values are deeply equal.
func Equal[T any](tb testing.TB, what string, got, want T) {
	tb.Helper()
	if !reflect.DeepEqual(got, want) {
		tb.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

// Fails checks that err is of a kind and mentions each of some phrases.
func Fails(tb testing.TB, err, kind error, phrases ...string) {
	tb.Helper()
	if !errors.Is(err, kind) || slices.ContainsFunc(phrases, func(p string) bool { return !strings.Contains(err.Error(), p) }) {
		tb.Errorf("got error %v, want %q with %q", err, kind, phrases)
	}
}

package job_test

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/testing/devicetest"
	"github.com/lockstep-go/lockstep/registry"
)

// A stalledBackend is the CPU's, except that no build ends before the device closes.
type stalledBackend struct{ backend.Backend }

type stalledDevice struct{ backend.Device }

func init() {
	cpu, _ := registry.Backend("cpu")
	registry.RegisterBackend(stalledBackend{cpu})
}

func (stalledBackend) Name() string { return "stalled" }

func (b stalledBackend) Devices() ([]backend.DeviceInfo, error) {
	infos, err := b.Backend.Devices()
	info := infos[0]
	info.ID = ""
	return []backend.DeviceInfo{info}, err
}

func (b stalledBackend) Open(index int, opts backend.Options) (backend.Device, error) {
	dev, err := b.Backend.Open(index, opts)
	return stalledDevice{dev}, err
}

func (stalledDevice) Build(ctx context.Context, _ backend.Source) (backend.Program, error) {
	<-ctx.Done()
	return nil, ctx.Err()
}

// contextArg returns the place of c's context, counted from 1, or -1.
func (c call) contextArg() int {
	return slices.IndexFunc(c, func(arg any) bool { _, ok := arg.(context.Context); return ok })
}

// giveUp makes a call under a short deadline. It returns the call's error, and
// ends the test if the call ignores the deadline.
func giveUp(t *testing.T, c call) error {
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Millisecond)
	defer cancel()
	done := make(chan error, 1)
	go func() { done <- c.with(c.contextArg(), reflect.ValueOf(ctx)) }()
	select {
	case err := <-done:
		return err
	case <-time.After(time.Minute):
		t.Fatalf("%v outlasts its context", c)
		return nil
	}
}

func waitingCalls(t *testing.T, s *lockstep.Stream) []call {
	return slices.DeleteFunc(calls(t.Context(), s), func(c call) bool { return c.contextArg() < 0 })
}

func TestContextEndsTheWaitForABuild(t *testing.T) {
	s := devicetest.Open(t, "stalled:0").Stream()
	for _, c := range waitingCalls(t, s) {
		// The downloads build nothing here, and so may succeed.
		if err := giveUp(t, c); !errors.Is(err, context.DeadlineExceeded) && (err != nil || !strings.Contains(c.String(), ".Download")) {
			t.Errorf("%v: got %v, want the context's error", c, err)
		}
	}
}

const spin = `package p

import "github.com/lockstep-go/lockstep/kernel"

//lockstep:kernel
func spin(t kernel.Thread, x []uint32) {
	for x[0] == 0 {
		x[1]++
	}
}`

func TestContextEndsTheWaitForRoom(t *testing.T) {
	dev := devicetest.Open(t, "cpu")
	s, x := dev.Stream(), must(lockstep.Alloc[uint32](dev.Stream(), 2))
	waiting := waitingCalls(t, s)
	for _, c := range waiting { // so that nothing is left to build
		if err := c.with(0, reflect.Value{}); err != nil {
			t.Fatalf("%v: %v", c, err)
		}
	}
	k := must(must(dev.Build(t.Context(), lockstep.GoSource("p.go", spin))).Kernel("spin"))
	defer func() {
		if err := s.Abort(); err != nil {
			t.Error(err)
		}
	}()
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	var full error
	for full == nil {
		full = k.Launch(s.WithContext(ended), lockstep.Grid(1), x)
	}
	if !errors.Is(full, context.Canceled) {
		t.Fatal(full)
	}
	for _, c := range waiting {
		if err := giveUp(t, c); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("%v: got %v, want the context's error", c, err)
		}
	}
}

package kerneltest

import (
	"errors"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/digest"
	"github.com/lockstep-go/lockstep/internal/fpmode"
	"github.com/lockstep-go/lockstep/internal/hostmem"
	"github.com/lockstep-go/lockstep/internal/mismatch"
)

// A T is the part of a comparison that runs on one device.
type T struct {
	testing.TB
	// Stream is the default one of a device that is open for this test alone,
	// so nothing made with it needs closing.
	Stream *lockstep.Stream

	results results
}

// results are what a run has kept, by name.
type results map[string]result

type result struct {
	elem  reflect.Type
	bytes []byte
}

func (r results) names() []string { return slices.Sorted(maps.Keys(r)) }

// Must ends the run if there is an error. That fails the test, unless the device
// has refused the work with [lockstep.ErrUnsupported], which skips that device.
func (t *T) Must(err error) {
	t.Helper()
	if errors.Is(err, lockstep.ErrUnsupported) {
		t.Skip(err)
	}
	if err != nil {
		t.Fatal(err)
	}
}

// Keep waits for t's stream, and makes the contents of b a result of the run.
// It returns them, for the caller's own checks.
func Keep[E any](t *T, name string, b *lockstep.Buffer[E]) []E {
	t.Helper()
	data, err := lockstep.Download(t.Context(), t.Stream, b)
	t.Must(err)
	t.keep(name, result{reflect.TypeFor[E](), slices.Clone(hostmem.Bytes(data))})
	return data
}

// KeepValues is like [Keep], for results that are on the host, such as a sum.
// E is a type that a buffer can hold. Its padding is ignored.
func KeepValues[E any](t *T, name string, values ...E) {
	t.Helper()
	r := result{reflect.TypeFor[E](), slices.Clone(hostmem.Bytes(values))}
	for _, p := range mismatch.Parts(r.elem) {
		if p.Kind > reflect.Float64 {
			t.Fatalf("result %q holds a %s; keep only numbers, bools, and arrays and structs of those", name, p.Kind)
		}
		for i := 0; p.Kind == reflect.Invalid && i < len(values); i++ {
			clear(p.In(r.bytes[i*int(r.elem.Size()):]))
		}
	}
	t.keep(name, r)
}

func (t *T) keep(name string, r result) {
	t.Helper()
	if _, ok := t.results[name]; ok {
		t.Fatalf("two results are named %q", name)
	}
	t.results[name] = r
}

// Compare calls run in a subtest for each device, and fails unless all of them
// [Keep] the same bytes. It also fails if all are skipped.
//
// It starts with "cpu:check", which reports races, and ends there if that fails.
// Then come the devices that LOCKSTEP_TEST_DEVICES names, between commas, or
// else all of [lockstep.Devices].
func Compare(t *testing.T, run func(*T)) {
	t.Helper()
	compare(t, run)
}

const checker = "cpu:check"

// compare returns the first device's results, and the devices that gave the
// same. It returns none if the test has failed, or go test has left out all.
func compare(t *testing.T, run func(*T)) (agreed results, devices []string) {
	t.Helper()
	var first string
	began := false
	for _, name := range deviceNames() {
		passed := t.Run(name, func(t *testing.T) {
			t.Helper()
			began = true
			got, info := runOn(t, name, run)
			if agreed == nil {
				agreed, first = got, name
			}
			got.mustEqual(t, agreed, name+" disagrees with "+first)
			devices = append(devices, digest.Describe(info))
		})
		if !passed && name == checker {
			break // a kernel with a race may hang a GPU
		}
	}
	if began && agreed == nil && !t.Failed() {
		t.Error("every device was skipped, so nothing was compared")
	}
	if t.Failed() {
		return nil, nil
	}
	return agreed, devices
}

func deviceNames() []string {
	names := strings.Fields(strings.ReplaceAll(os.Getenv("LOCKSTEP_TEST_DEVICES"), ",", " "))
	if len(names) == 0 {
		for _, info := range lockstep.Devices() {
			names = append(names, info.ID)
		}
	}
	return append([]string{checker}, slices.DeleteFunc(names, func(name string) bool { return name == checker })...)
}

func runOn(t *testing.T, device string, run func(*T)) (results, lockstep.DeviceInfo) {
	t.Helper()
	dev, err := lockstep.Open(device, lockstep.Output(t.Output()))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := dev.Close(); err != nil {
			t.Error(err)
		}
	})
	on := &T{t, dev.Stream(), results{}}
	fpmode.Do(func() { run(on) }) // it may compute its inputs and expected values
	on.Must(on.Stream.Sync(t.Context()))
	if len(on.results) == 0 {
		t.Fatal("there is nothing to compare: call Keep or KeepValues")
	}
	return on.results, dev.Info()
}

func (r results) mustEqual(t *testing.T, want results, who string) {
	t.Helper()
	if !slices.Equal(r.names(), want.names()) {
		t.Fatalf("%s: its results are %q, want %q", who, r.names(), want.names())
	}
	for _, name := range r.names() {
		if got, want := r[name], want[name]; got.elem != want.elem {
			t.Errorf("%s: %s holds %s, want %s", who, name, got.elem, want.elem)
		} else if text := mismatch.Describe(name, got.elem, got.bytes, want.bytes); text != "" {
			t.Errorf("%s: %s", who, text)
		}
	}
}

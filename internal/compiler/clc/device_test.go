package clc_test

import (
	"testing"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/devicetest"
	"github.com/lockstep-go/lockstep/registry"
)

// bare is the OpenCL backend, given the code for a device that has no optional
// feature: no float64, no 64-bit atomics and no exact division.
type bare struct{ backend.Backend }

func (bare) Name() string { return "bare" }

func (b bare) Open(index int, opts backend.Options) (backend.Device, error) {
	dev, err := b.Backend.Open(index, opts)
	return bareDevice{dev}, err
}

type bareDevice struct{ backend.Device }

func (bareDevice) Lower(m backend.Module) (backend.Source, error) {
	text, err := m.OpenCL(backend.OpenCLTarget{})
	return backend.Source{Language: backend.OpenCLC, Name: "bare.cl", Text: text, Options: []string{"-cl-std=CL1.2"}, Module: m}, err
}

func openBare(t *testing.T) *lockstep.Device {
	t.Helper()
	devicetest.Open(t, "opencl") // skips or fails if there is none
	devicetest.All(t)            // lists the devices before this one joins them
	opencl, _ := registry.Backend("opencl")
	registry.RegisterBackend(bare{opencl})
	return devicetest.Open(t, "bare")
}

func build(t *testing.T, dev *lockstep.Device, text string) *lockstep.Program {
	t.Helper()
	program, err := dev.Build(t.Context(), lockstep.GoSource("k.go", preamble+text))
	must(t, err)
	return program
}

const preamble = "package k\n\nimport \"github.com/lockstep-go/lockstep/kernel\"\n"

// run launches a kernel on a copy of data, its first argument, and returns what
// became of it.
func run[T any](t *testing.T, dev *lockstep.Device, p *lockstep.Program, name string, grid lockstep.Shape, data []T, args ...any) ([]T, error) {
	t.Helper()
	k, err := p.Kernel(name)
	must(t, err)
	s := dev.Stream()
	buffer, err := lockstep.Upload(s, data)
	must(t, err)
	defer buffer.Close()
	must(t, k.Launch(s, grid, append([]any{buffer}, args...)...))
	return lockstep.Download(t.Context(), s, buffer)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

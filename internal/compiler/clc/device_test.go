package clc_test

import (
	"testing"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/testing/devicetest"
	"github.com/lockstep-go/lockstep/registry"
)

// retargeted is the OpenCL backend, given the code for another device.
type retargeted struct {
	backend.Backend
	name   string
	target backend.OpenCLTarget
}

func (b retargeted) Name() string { return b.name }

func (b retargeted) Open(index int, opts backend.Options) (backend.Device, error) {
	dev, err := b.Backend.Open(index, opts)
	return retargetedDevice{dev, b.target}, err
}

type retargetedDevice struct {
	backend.Device
	target backend.OpenCLTarget
}

func (d retargetedDevice) Lower(m backend.Module) (backend.Source, error) {
	text, err := m.OpenCL(d.target)
	return backend.Source{Language: backend.OpenCLC, Name: "k.cl", Text: text, Options: []string{"-cl-std=CL1.2"}, Module: m}, err
}

func openAs(t *testing.T, name string, target backend.OpenCLTarget) *lockstep.Device {
	t.Helper()
	devicetest.Open(t, "opencl") // skips or fails if there is none
	devicetest.All(t)            // lists the devices before this one joins them
	opencl, _ := registry.Backend("opencl")
	registry.RegisterBackend(retargeted{opencl, name, target})
	return devicetest.Open(t, name)
}

// openBare opens a device that has no optional feature: no float64, no 64-bit
// atomics and no exact division.
func openBare(t *testing.T) *lockstep.Device { return openAs(t, "bare", backend.OpenCLTarget{}) }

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

package devicetest

import (
	"errors"
	"slices"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/registry"
)

// AsGPU names a device that is the first OpenCL driver for the CPU, passed off
// as a GPU. It gets the variants and the tile sizes of one, and the limits of NVIDIA's OpenCL,
// so that those are tested where there is none. It is there once this package has opened it.
const AsGPU = "opencl-as-gpu:0"

type asGPU struct{}

func (asGPU) Name() string { return "opencl-as-gpu" }

func (asGPU) find() (b backend.Backend, index int, info backend.DeviceInfo, err error) {
	b, ok := registry.Backend("opencl")
	if !ok {
		return nil, 0, info, errors.New("not linked: build with -tags opencl")
	}
	infos, err := b.Devices()
	index = slices.IndexFunc(infos, func(info backend.DeviceInfo) bool { return info.Kind == backend.CPU })
	if index < 0 {
		return nil, 0, info, errors.Join(errors.New("no OpenCL device is a CPU"), err)
	}
	return b, index, infos[index], nil
}

func (a asGPU) Devices() ([]backend.DeviceInfo, error) {
	_, _, info, err := a.find()
	if err != nil {
		return nil, err
	}
	info.ID, info.Kind, info.Unlisted = AsGPU, backend.GPU, true
	info.MaxSharedBytes, info.MaxGroupSize = min(info.MaxSharedBytes, 48<<10), min(info.MaxGroupSize, 1024)
	for axis := range 3 {
		info.MaxGroup[axis] = min(info.MaxGroup[axis], [3]int{1024, 1024, 64}[axis])
		info.MaxGroups[axis] = min(info.MaxGroups[axis], [3]int{1<<31 - 1, 65535, 65535}[axis])
	}
	return []backend.DeviceInfo{info}, nil
}

func (a asGPU) Open(_ int, opts backend.Options) (backend.Device, error) {
	b, index, _, err := a.find()
	if err != nil {
		return nil, err
	}
	d, err := b.Open(index, opts)
	if err != nil {
		return nil, err
	}
	return gpuDevice{d}, nil
}

type gpuDevice struct{ backend.Device }

func (d gpuDevice) Lower(m backend.Module) (backend.Source, error) {
	return d.Device.Lower(gpuModule{m})
}

// A gpuModule has a work-item for each thread.
type gpuModule struct{ backend.Module }

func (m gpuModule) OpenCL(t backend.OpenCLTarget) (string, error) {
	t.SerialStack = 0
	return m.Module.OpenCL(t)
}

func (gpuDevice) Traits() backend.Traits { return backend.Traits{Variants: backend.GPUVariants} }

func (d gpuDevice) Probe(info *backend.DeviceInfo) { d.Device.(backend.Prober).Probe(info) }

package cuda

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"unsafe"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/ffi"
)

const (
	// groupSize lets every generation fill a multiprocessor with whole groups.
	groupSize = 256
	// maxArgBytes is the room for a kernel's parameters on every device.
	maxArgBytes = 4096
	// minCapability is the oldest compute capability that Go kernels are compiled for.
	minCapability = 50
)

// hardware is a device that need not be open.
type hardware struct {
	cu   *api
	id   uintptr // the CUdevice
	info backend.DeviceInfo

	capability int // such as 90 for 9.0
	maxPitch   int // of a two-dimensional copy
}

func describe(cu *api, ordinal int) (*hardware, error) {
	hw := &hardware{cu: cu}
	if err := cu.deviceGet.call(uintptr(unsafe.Pointer(&hw.id)), uintptr(ordinal)); err != nil {
		return nil, err
	}
	var name [256]byte
	var memory, version int
	err := errors.Join(
		cu.deviceGetName.call(uintptr(unsafe.Pointer(&name)), uintptr(len(name)), hw.id),
		cu.deviceTotalMem.call(uintptr(unsafe.Pointer(&memory)), hw.id),
		cu.driverGetVersion.call(uintptr(unsafe.Pointer(&version))))
	attribute := func(name uintptr) int {
		var value int32
		if err == nil {
			err = cu.deviceGetAttribute.call(uintptr(unsafe.Pointer(&value)), name, hw.id)
		}
		return int(value)
	}
	axes := func(x uintptr) [3]int { return [3]int{attribute(x), attribute(x + 1), attribute(x + 2)} }

	hw.capability = 10*attribute(deviceCapabilityMajor) + attribute(deviceCapabilityMinor)
	hw.maxPitch = attribute(deviceMaxPitch)
	hw.info = backend.DeviceInfo{
		Name:           ffi.Text(name[:]),
		Vendor:         "NVIDIA Corporation",
		Driver:         fmt.Sprintf("CUDA %d.%d%s", version/1000, version%1000/10, driverRelease()),
		Kind:           backend.GPU,
		Units:          attribute(deviceMultiprocessorCount),
		AddressBits:    64,
		Has:            backend.Float64 | backend.Atomic64 | matrixUnits(hw.capability),
		MemoryBytes:    memory,
		MaxBufferBytes: memory,
		MaxSharedBytes: attribute(deviceMaxSharedPerBlockOptIn),
		MaxArgBytes:    maxArgBytes,
		MaxGroupSize:   attribute(deviceMaxThreadsPerBlock),
		MaxGroup:       axes(deviceMaxBlockDimX),
		MaxGroups:      axes(deviceMaxGridDimX),
		GroupSize:      groupSize,
	}
	if hw.capability < minCapability {
		hw.info.Unfit = fmt.Sprintf("it lacks compute capability 5.0, having %d.%d", hw.capability/10, hw.capability%10)
	}
	hw.info.BinaryFormat = fmt.Sprintf("cubin; sm_%d; %s", hw.capability, hw.info.Driver)
	return hw, err
}

// driverRelease returns the kernel module's release, as ", driver 580.95.05",
// where the system tells it. Many releases share one version of CUDA, and the
// driver API gives only that.
func driverRelease() string {
	release, err := os.ReadFile("/sys/module/nvidia/version")
	if err != nil {
		return ""
	}
	return ", driver " + strings.TrimSpace(string(release))
}

// matrixUnits returns those of a compute capability. Float64 counts only on the chips
// for data centres: on the others its matrix instructions are no faster than FMAs.
func matrixUnits(capability int) (has backend.Features) {
	if capability >= 75 {
		has |= backend.MatrixInt8
	}
	if capability == 80 || capability == 90 || capability == 100 {
		has |= backend.MatrixFloat64
	}
	return has
}

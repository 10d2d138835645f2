package opencl

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/lockstep-go/lockstep/backend"
)

const (
	vendorNVIDIA = 0x10de
	// groupSize fills whole warps and wavefronts, and is within the limit of
	// every desktop GPU.
	groupSize = 256
)

// hardware is a device that need not be open.
type hardware struct {
	cl           *api
	platform, id uintptr
	info         backend.DeviceInfo

	rank         int  // lower is a better default
	integrated   bool // a GPU that shares the host's memory
	outdated     bool // older than OpenCL 1.2
	nvidia, pocl bool // whose driver it is
	capability   int  // the major compute capability, with NVIDIA's driver
	exactDivide  bool // float32 division and square root can be rounded correctly
	alignment    int  // of a sub-buffer, in bytes
	noLinker     bool // the driver would abort in any build
	// workerStack is the size of the stack on which a CPU's driver keeps the
	// private data of a whole group, or zero if there is no such limit.
	workerStack int

	probed struct {
		sync.Mutex
		results map[backend.Emulation]backend.Emulation // by what was forced
	}
}

func describe(cl *api, platform, id uintptr) (*hardware, error) {
	p := cl.getPlatformInfo.query(platform)
	platformText := p.text(platformName)
	platformBuild := p.text(platformVersion)
	if p.err != nil {
		return nil, p.err
	}

	q := cl.getDeviceInfo.query(id)
	version := q.text(deviceVersion)
	extensions := strings.Fields(q.text(deviceExtensions))
	hw := &hardware{
		cl: cl, platform: platform, id: id,
		outdated:    strings.HasPrefix(version, "OpenCL 1.0") || strings.HasPrefix(version, "OpenCL 1.1"),
		nvidia:      q.number(deviceVendorID) == vendorNVIDIA && strings.HasPrefix(platformText, "NVIDIA"),
		pocl:        platformText == "Portable Computing Language",
		exactDivide: q.number(deviceSingleFPConfig)&fpExactDivide != 0,
		alignment:   max(q.number(deviceMemBaseAddrAlign)/8, 1), // the driver counts bits
		info: backend.DeviceInfo{
			Name:           strings.TrimSpace(q.text(deviceName)),
			Vendor:         q.text(deviceVendor),
			Driver:         platformText + " " + q.text(driverVersion),
			Kind:           kindOf(q.number(deviceType)),
			Units:          q.number(deviceMaxComputeUnits),
			AddressBits:    q.number(deviceAddressBits),
			Has:            featuresOf(extensions),
			MemoryBytes:    q.number(deviceGlobalMemSize),
			MaxBufferBytes: q.number(deviceMaxMemAllocSize),
			MaxSharedBytes: q.number(deviceLocalMemSize),
			MaxArgBytes:    q.number(deviceMaxParameterSize),
			MaxGroupSize:   q.number(deviceMaxWorkGroupSize),
			MaxGroup:       q.shape(deviceMaxWorkItemSizes),
		},
	}
	info := &hw.info
	if hw.outdated {
		info.Unfit = "it lacks OpenCL 1.2, having " + strings.TrimSpace(version)
	} else if missing := shortcomings(q, extensions); len(missing) > 0 {
		info.Unfit = "it lacks " + strings.Join(missing, ", ")
	}
	if hw.poclCPU() && !poclFindsLinker(platform) {
		hw.noLinker, info.Unfit = true, "PoCL links each kernel with ld, which is not on the PATH: install binutils"
	}
	if hw.intelCPU() {
		hw.cl = cl.withWorkStealing()
	}
	hw.workerStack = hw.findWorkerStack()
	hw.integrated = info.Kind == backend.GPU && q.number(deviceHostUnifiedMemory) != 0
	hw.describeEmulations(info, claimedEmulations(q.number(deviceSingleFPConfig), info.Has))
	hw.rank = rankOf(info, hw.integrated)
	if q.err != nil {
		return nil, q.err
	}

	if info.AddressBits < 64 {
		info.MaxBufferBytes = min(info.MaxBufferBytes, math.MaxInt32)
	}
	if hw.nvidia && slices.Contains(extensions, "cl_nv_device_attribute_query") {
		hw.capability = q.number(deviceCapabilityMajorNV)
	}
	if hw.nvidia {
		// The driver reports a quarter of the memory, OpenCL's minimum, but allocates any size.
		info.MaxBufferBytes = info.MemoryBytes
	}
	info.GroupSize = min(groupSize, info.MaxGroupSize)
	info.MaxGroups = hw.maxGroups()
	info.BinaryFormat = fmt.Sprintf("OpenCL; %s; %s; %s; %s; %d bits",
		info.Name, version, info.Driver, platformBuild, info.AddressBits)
	return hw, nil
}

// shortcomings lists what Go kernels need and the device reports that it lacks.
func shortcomings(q *query, extensions []string) []string {
	embedded := q.text(deviceProfile) == "EMBEDDED_PROFILE"
	var missing []string
	for _, need := range []struct {
		what string
		met  bool
	}{
		{"a compiler", q.number(deviceCompilerAvailable) != 0},
		{"little-endian byte order", q.number(deviceEndianLittle) != 0},
		{"64-bit integers (cles_khr_int64)", !embedded || slices.Contains(extensions, "cles_khr_int64")},
	} {
		if !need.met {
			missing = append(missing, need.what)
		}
	}
	return missing
}

func featuresOf(extensions []string) backend.Features {
	var has backend.Features
	if slices.Contains(extensions, "cl_khr_fp64") {
		has |= backend.Float64
	}
	if slices.Contains(extensions, "cl_khr_int64_base_atomics") && slices.Contains(extensions, "cl_khr_int64_extended_atomics") {
		has |= backend.Atomic64
	}
	return has
}

func kindOf(types int) backend.DeviceKind {
	switch {
	case types&deviceTypeGPU != 0:
		return backend.GPU
	case types&deviceTypeCPU != 0:
		return backend.CPU
	default:
		return backend.Accelerator
	}
}

func rankOf(info *backend.DeviceInfo, integrated bool) int {
	switch {
	case info.Unfit != "":
		return 4
	case info.Kind != backend.GPU:
		return 3
	case info.Emulated&(backend.EmulateSubnormals|backend.EmulateFloat32) != 0: // it may have a better driver too
		return 2
	case integrated:
		return 1
	default:
		return 0
	}
}

// maxGroups returns the limits of one launch, for which OpenCL has no query.
func (hw *hardware) maxGroups() [3]int {
	switch {
	case hw.nvidia:
		return [3]int{math.MaxInt32, math.MaxUint16, math.MaxUint16}
	case hw.info.Kind == backend.CPU && hw.info.AddressBits == 64:
		return [3]int{math.MaxInt32, math.MaxInt32, math.MaxInt32}
	default: // the hardware may count an axis's threads in 32 bits
		n := math.MaxUint32 / max(hw.info.MaxGroupSize, 2)
		return [3]int{n, n, n}
	}
}

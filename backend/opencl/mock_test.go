package opencl

import (
	"errors"
	"log/slog"
	"math"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"
	"unsafe"

	"github.com/ebitengine/purego"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/ffi"
	"github.com/lockstep-go/lockstep/internal/sealed"
	"github.com/lockstep-go/lockstep/internal/testing/drivertest"
)

// mocked returns a backend on the system's loader, with one function replaced by
// what wrap makes of the real one. A nil result removes it.
func mocked(t *testing.T, symbol string, wrap func(original uintptr) any) backend.Backend {
	drivertest.Devices(t, system)
	lib, err := openLibrary()
	if err != nil {
		t.Fatal(err)
	}
	var replacement uintptr
	if f := wrap(lib(symbol)); f != nil {
		replacement = purego.NewCallback(f)
	}
	return newDriver(func() (ffi.Library, error) {
		return func(name string) uintptr {
			if name == symbol {
				return replacement
			}
			return lib(name)
		}, nil
	})
}

// returning returns a wrapper whose function only gives a status, with rubbish
// in the upper half of the register.
func returning(code status) func(uintptr) any {
	return func(uintptr) any { return func() uintptr { return 0xbad<<32 | uintptr(uint32(code)) } }
}

// claiming returns a backend whose devices report other properties.
func claiming(t *testing.T, properties map[uint32]string) backend.Backend {
	return mocked(t, "clGetDeviceInfo", func(original uintptr) any {
		return func(id uintptr, name uint32, size uintptr, value *byte, sizeOut *int) uintptr {
			claim, ok := properties[name]
			if !ok {
				code, _, _ := purego.SyscallN(original, id, uintptr(name), size, uintptr(unsafe.Pointer(value)), uintptr(unsafe.Pointer(sizeOut)))
				return code
			}
			copy(unsafe.Slice(value, size), claim)
			if sizeOut != nil {
				*sizeOut = len(claim)
			}
			return 0
		}
	})
}

func number(n uint32) string { return string(drivertest.Words(n)) }

// A module stands for compiled Go kernels, whose code is that of testdata.
type module struct {
	sealed.Mark
	signatures []backend.Signature
	target     backend.OpenCLTarget
	stackBytes int
}

func (m *module) Signatures() []backend.Signature     { return m.signatures }
func (m *module) StackBytes(string) int               { return m.stackBytes }
func (*module) PTX(backend.PTXTarget) (string, error) { return "", backend.ErrUnsupported }
func (m *module) OpenCL(target backend.OpenCLTarget) (string, error) {
	m.target = target
	return kernelsText, nil
}

func TestUnusableLoader(t *testing.T) {
	for want, b := range map[string]backend.Backend{
		"no-such-library":                     newDriver(func() (ffi.Library, error) { return ffi.Open("no-such-library") }),
		"1.2: it lacks clEnqueueFillBuffer":   mocked(t, "clEnqueueFillBuffer", func(uintptr) any { return nil }),
		"finds no platform":                   mocked(t, "clGetPlatformIDs", returning(errPlatformNotFound)),
		"clGetDeviceIDs: CL_DEVICE_NOT_FOUND": mocked(t, "clGetDeviceIDs", returning(-1)),
	} {
		if infos, err := b.Devices(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, %v, want an error with %q", infos, err, want)
		}
	}
}

func TestUnfitDevices(t *testing.T) {
	for want, properties := range map[string]map[uint32]string{
		"little-endian":   {deviceEndianLittle: number(0)},
		"a compiler":      {deviceCompilerAvailable: number(0)},
		"64-bit integers": {deviceProfile: "EMBEDDED_PROFILE"},
	} {
		r := drivertest.Open(t, claiming(t, properties), 0, backend.Options{})
		if _, err := r.Device.Lower(new(module)); !errors.Is(err, backend.ErrUnsupported) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want a refusal that names %s", err, want)
		}
		r.CheckAdd(r.Kernel(kernels, "add")) // native programs make no promise
	}

	_, err := claiming(t, map[uint32]string{deviceVersion: "OpenCL 1.1 old"}).Open(0, backend.Options{Logger: slog.Default()})
	if !errors.Is(err, backend.ErrUnsupported) || !strings.Contains(err.Error(), "OpenCL 1.1") {
		t.Errorf("got %v, want a refusal that names the version", err)
	}
}

func TestDevicesEmulateWhatTheyDoNotClaim(t *testing.T) {
	const all, extensions = fpDenorm | fpInfNaN | fpRoundToNearest | fpExactDivide, "cl_khr_fp64 cl_khr_int64_base_atomics cl_khr_int64_extended_atomics"
	for lacks, want := range map[uint32]backend.Emulation{
		0: 0, fpDenorm: backend.EmulateSubnormals, fpExactDivide: backend.EmulateDivision,
		fpInfNaN: backend.EmulateFloat32, fpRoundToNearest: backend.EmulateFloat32,
	} {
		b := claiming(t, map[uint32]string{deviceSingleFPConfig: number(all &^ lacks), deviceExtensions: extensions})
		if info := drivertest.Devices(t, b)[0]; info.Emulated != want || info.Unfit != "" {
			t.Errorf("without the flag %#x: it emulates %q, want %q; unfit: %q", lacks, info.Emulated, want, info.Unfit)
		}
	}
}

// A device that lacks only what compiled code can do without gets other code.
func TestModestDevice(t *testing.T) {
	r := drivertest.Open(t, claiming(t, map[uint32]string{
		deviceSingleFPConfig: number(fpDenorm | fpInfNaN | fpRoundToNearest),
		deviceExtensions:     "cl_khr_int64_base_atomics",
		deviceAddressBits:    number(32),
		deviceVendorID:       number(1),
	}), 0, backend.Options{})
	m := &module{signatures: []backend.Signature{{Symbol: "add"}}}
	src, err := r.Device.Lower(m)
	r.Check(err)
	if m.target.Has != 0 || m.target.ExactDivide || strings.Contains(strings.Join(src.Options, " "), "correctly-rounded") {
		t.Errorf("the target is %+v, with options %q", m.target, src.Options)
	}
	if r.Info.MaxBufferBytes > math.MaxInt32 || r.Info.MaxGroups[0]*r.Info.MaxGroupSize > math.MaxUint32 {
		t.Errorf("the limits do not fit 32 bits: %+v", r.Info)
	}
	r.CheckAdd(r.Kernel(src, "add"))
}

// The driver claims subnormals, and flushes them by an option of its own.
func TestLyingDevice(t *testing.T) {
	b := mocked(t, "clBuildProgram", func(original uintptr) any {
		return func(program, n, devices uintptr, options *byte) uintptr {
			flushing := ffi.CString(ffi.GoString(options) + " -cl-denorms-are-zero")
			code, _, _ := purego.SyscallN(original, program, n, devices, uintptr(unsafe.Pointer(flushing)), 0, 0)
			return code
		}
	})
	drivertest.Each(t, b, func(r *drivertest.Rig) {
		if d := r.Device.(*device); !d.pocl && !d.nvidia {
			r.Skip("the option is only a hint")
		}
		m, info := new(module), r.Info
		_, err := r.Device.Lower(m)
		r.Check(err)
		if r.Device.(backend.Prober).Probe(&info); info.Emulated&backend.EmulateSubnormals == 0 || m.target.Emulate != info.Emulated {
			r.Errorf("the device emulates %q and its code %q, want subnormals in both", info.Emulated, m.target.Emulate)
		}
	})
}

func TestDeviceThatCannotBeProbed(t *testing.T) {
	r := drivertest.Open(t, mocked(t, "clBuildProgram", returning(errOutOfResources)), 0, backend.Options{})
	info := r.Info
	r.Device.(backend.Prober).Probe(&info)
	if _, err := r.Device.Lower(new(module)); err == nil || !strings.Contains(info.Unfit, "probing") {
		t.Errorf("lowering gives %v and Unfit is %q, want both to fail", err, info.Unfit)
	}
}

func TestFailedWorkLosesTheDevice(t *testing.T) {
	b := mocked(t, "clGetEventInfo", func(uintptr) any {
		return func(_, _, _ uintptr, state *status) uintptr {
			*state = errOutOfResources
			return 0
		}
	})
	r := drivertest.Open(t, b, 0, backend.Options{})
	if _, err := r.Record(r.Stream).Done(); !errors.Is(err, backend.ErrDeviceLost) || !errors.Is(err, errOutOfResources) {
		t.Errorf("got %v, want a lost device and the cause", err)
	}
}

// All contexts share one callback, of which a process can have only 2000.
func TestNotifications(t *testing.T) {
	callbacks := map[uintptr]bool{}
	var post []func(text string)
	b := mocked(t, "clCreateContext", func(original uintptr) any {
		return func(properties, n, devices, callback, data, code uintptr) uintptr {
			callbacks[callback] = true
			post = append(post, func(text string) { purego.SyscallN(callback, uintptr(unsafe.Pointer(ffi.CString(text))), 0, 0, data) })
			context, _, _ := purego.SyscallN(original, properties, n, devices, callback, data, code)
			return context
		}
	})
	var logs [2]strings.Builder
	t.Run("open", func(t *testing.T) {
		for i := range logs {
			drivertest.Open(t, b, 0, backend.Options{Logger: slog.New(slog.NewTextHandler(&logs[i], nil))})
		}
		post[1]("running hot")
	})
	post[0]("too late")
	if logs[0].Len() > 0 || !strings.Contains(logs[1].String(), "running hot") || len(callbacks) != 1 {
		t.Errorf("%d callbacks logged %q and %q, want one to log only to the second device", len(callbacks), &logs[0], &logs[1])
	}
}

// OpenCL promises a kernel's parameters only for a program built from source.
func TestBinaryKeepsParams(t *testing.T) {
	var forget atomic.Bool
	b := mocked(t, "clGetKernelArgInfo", func(original uintptr) any {
		return func(kernel, index, name, size, value, sizeOut uintptr) status {
			if forget.Load() {
				return errKernelArgInfoNotAvailable
			}
			code, _, _ := purego.SyscallN(original, kernel, index, name, size, value, sizeOut)
			return status(code)
		}
	})
	r := drivertest.Open(t, b, 0, backend.Options{})
	want, loaded := r.Kernel(kernels, "reverse").Info(), kernels
	binary, err := r.Build(kernels).Binary()
	r.Check(err)
	_, bare, err := unpackBinary(binary)
	r.Check(err)

	forget.Store(true)
	loaded.Binary = binary
	for range 2 { // a loaded program can be exported again
		if got := r.Kernel(loaded, "reverse").Info(); !reflect.DeepEqual(got, want) || got.Params[2].Kind != backend.LocalParam {
			t.Errorf("got %+v\nwant %+v", got, want)
		}
		loaded.Binary, err = r.Build(loaded).Binary()
		r.Check(err)
	}
	for want, binary := range map[string][]byte{"does not describe": bare, "damaged": binary[:len(binaryHeader)+9]} {
		loaded.Binary = binary
		_, err := r.Device.Build(t.Context(), loaded)
		if _, ok := errors.AsType[*backend.BuildError](err); !ok || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want a BuildError with %q", err, want)
		}
	}
}

func TestCompilersDefects(t *testing.T) {
	if target := (&device{hardware: &hardware{nvidia: true}}).target(); target.FreeOf != backend.UnsafeVectorizer {
		t.Errorf("NVIDIA's driver is free of %b", target.FreeOf)
	}
	for _, c := range []struct {
		info backend.DeviceInfo
		free backend.Defects
	}{
		{backend.DeviceInfo{Vendor: "NVIDIA Corporation", Driver: "Portable Computing Language 5.0", Kind: backend.GPU}, backend.UnsafeVectorizer},
		{backend.DeviceInfo{Vendor: "GenuineIntel", Driver: "Portable Computing Language 3.1", Kind: backend.CPU}, backend.LostNegation | backend.UnsafeVectorizer | backend.MergedRetries},
		{backend.DeviceInfo{Vendor: "Intel(R) Corporation", Driver: "Intel(R) OpenCL 2026", Kind: backend.CPU}, backend.MergedRetries},
		{backend.DeviceInfo{Vendor: "Intel(R) Corporation", Driver: "Intel(R) OpenCL Graphics", Kind: backend.GPU}, backend.UnsafeVectorizer | backend.MergedRetries},
	} {
		if target := (&device{hardware: &hardware{info: c.info}}).target(); target.FreeOf != c.free {
			t.Errorf("%s on %s is free of %b, want %b", c.info.Driver, c.info.Vendor, target.FreeOf, c.free)
		}
	}
}

package opencl

import (
	"fmt"
	"os"
	"strings"

	"github.com/lockstep-go/lockstep/backend"
)

func (d *device) Traits() backend.Traits {
	if d.poclCPU() {
		// For a binary, PoCL compiles each kernel a second time, for groups of any size.
		return backend.Traits{Variants: backend.SerialVariants, OwnCache: poclCaches()}
	}
	if d.info.Kind == backend.CPU { // those compilers are too slow to be given each kernel three times
		return backend.Traits{}
	}
	return backend.Traits{Variants: backend.GPUVariants}
}

// poclCaches reports whether PoCL's cache is on, as it is unless the environment says otherwise.
func poclCaches() bool {
	setting, set := os.LookupEnv("POCL_KERNEL_CACHE")
	return !set || strings.HasPrefix(setting, "1")
}

func (d *device) Lower(m backend.Module) (backend.Source, error) {
	if d.info.Unfit != "" {
		return backend.Source{}, d.refuse(d.info.Unfit)
	}
	target := d.target()
	var err error
	if target.Emulate, err = d.emulations(); err != nil {
		return backend.Source{}, err
	}
	text, err := m.OpenCL(target)
	return backend.Source{Language: backend.OpenCLC, Name: "kernels.cl", Text: text, Options: d.exactOptions(), Module: m}, err
}

// target describes the device to the compiler. It is never free of LostZeroSign,
// since any driver may be built on LLVM.
func (d *device) target() backend.OpenCLTarget {
	t := backend.OpenCLTarget{Has: d.info.Has, ExactDivide: d.exactDivide, NestedBarriers: !d.pocl, Warps: d.nvidia}
	t.IndependentThreads = d.capability >= 7
	if d.poclCPU() {
		const enough = 1 << 20 // so that the code is the same on most hosts
		t.SerialStack = min(d.workerStack/4, enough)
	}
	intel := strings.HasPrefix(d.info.Driver, "Intel")
	// PoCL uses NVIDIA's assembler for NVIDIA's devices too.
	if !d.nvidia && !strings.Contains(d.info.Vendor, "NVIDIA") {
		if t.FreeOf |= backend.MergedRetries; !intel {
			t.FreeOf |= backend.LostNegation
		}
	}
	// Intel's emulator of FPGAs, which is no CPU, has the same vectoriser.
	if !intel || d.info.Kind == backend.GPU {
		t.FreeOf |= backend.UnsafeVectorizer
	}
	return t
}

func (d *device) refuse(reason string) error {
	return fmt.Errorf("%w: %s cannot run Go kernels: %s", backend.ErrUnsupported, d.info.Name, reason)
}

// exactOptions returns the build options of Go kernels.
func (d *device) exactOptions() []string {
	options := []string{"-cl-std=CL1.2", "-w"}
	if d.exactDivide {
		options = append(options, "-cl-fp32-correctly-rounded-divide-sqrt")
	}
	if d.forced&backend.EmulateSubnormals != 0 { // so that the emulation is put to the test
		options = append(options, "-cl-denorms-are-zero")
	}
	return options
}

package opencl

import (
	"fmt"

	"github.com/lockstep-go/lockstep/backend"
)

func (d *device) Traits() backend.Traits {
	if d.info.Kind == backend.CPU { // those compilers are too slow to be given each kernel three times
		return backend.Traits{}
	}
	return backend.Traits{Variants: backend.GPUVariants}
}

func (d *device) Lower(m backend.Module) (backend.Source, error) {
	if d.info.Unfit != "" {
		return backend.Source{}, d.refuse(d.info.Unfit)
	}
	text, err := m.OpenCL(backend.OpenCLTarget{Has: d.info.Has, ExactDivide: d.exactDivide, NestedBarriers: !d.pocl})
	return backend.Source{Language: backend.OpenCLC, Name: "kernels.cl", Text: text, Options: d.exactOptions(), Module: m}, err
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
	return options
}

package cuda

import "github.com/lockstep-go/lockstep/backend"

// queueDepth stays below the 1024 or so operations at which the driver blocks. The
// runtime adds a few of its own to those that it counts.
const queueDepth = 640

func (*device) Traits() backend.Traits {
	return backend.Traits{Variants: backend.GPUVariants, Addresses: true, QueueDepth: queueDepth}
}

// Lower asks for line information, which NVIDIA's tools need to show Go source. It
// changes no instruction.
func (d *device) Lower(m backend.Module) (backend.Source, error) {
	text, err := m.PTX(backend.PTXTarget{Capability: d.capability})
	return backend.Source{Language: backend.PTX, Name: "kernels.ptx", Text: text, Options: []string{"-lineinfo"}, Module: m}, err
}

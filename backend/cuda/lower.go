package cuda

import "github.com/lockstep-go/lockstep/backend"

// queueDepth stays below the 1024 or so operations at which the driver blocks. The
// runtime adds a few of its own to those that it counts.
const queueDepth = 640

func (*device) Traits() backend.Traits {
	return backend.Traits{Variants: backend.GPUVariants, Addresses: true, QueueDepth: queueDepth}
}

// hasDependentLaunch reports whether a Go kernel in a graph may start before the one ahead
// of it has finished. Its code then does the waiting, which hides part of the launch.
func (d *device) hasDependentLaunch() bool { return d.capability >= 90 && d.cu.graphAddEdges.Exists() }

// Lower asks for line information, which NVIDIA's tools need to show Go source. It
// changes no instruction.
func (d *device) Lower(m backend.Module) (backend.Source, error) {
	text, err := m.PTX(backend.PTXTarget{Capability: d.capability, DependentLaunch: d.hasDependentLaunch()})
	return backend.Source{Language: backend.PTX, Name: "kernels.ptx", Text: text, Options: []string{"-lineinfo"}, Module: m}, err
}

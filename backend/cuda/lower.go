package cuda

import "github.com/lockstep-go/lockstep/backend"

func (*device) Traits() backend.Traits {
	return backend.Traits{Variants: backend.GPUVariants, Addresses: true}
}

func (d *device) Lower(m backend.Module) (backend.Source, error) {
	text, err := m.PTX(backend.PTXTarget{Capability: d.capability})
	return backend.Source{Language: backend.PTX, Name: "kernels.ptx", Text: text, Module: m}, err
}

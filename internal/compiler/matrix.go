package compiler

import (
	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
)

// MatrixUnits returns those for which the module has work.
func (m *Module) MatrixUnits() (units backend.Features) {
	for _, k := range m.entries() {
		for _, t := range [...]ir.Type{ir.F64, ir.I32} {
			if k.UsesSubgroups && k.Body.Contains(func(v *ir.Value) bool { return v.Op == ir.MMA && v.Type == t }) {
				units |= ir.MatrixUnit(t)
			}
		}
	}
	return units
}

// On returns a copy of m whose PTX uses the given matrix units, if the target has them.
// The caller vouches that they are exact. Otherwise a module uses none.
func (m *Module) On(units backend.Features) *Module {
	on := *m
	on.units = units
	return &on
}

package compiler

import "github.com/lockstep-go/lockstep/internal/compiler/analysis"

// StackBytes returns [analysis.StackBytes] of an entry point, or zero if m has none of that name.
func (m *Module) StackBytes(symbol string) int {
	for _, k := range m.entries() {
		if k.Symbol == symbol {
			return analysis.StackBytes(k)
		}
	}
	return 0
}

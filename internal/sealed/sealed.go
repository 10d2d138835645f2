// Package sealed keeps other modules from implementing an exported interface,
// which can then gain methods. It imports nothing.
package sealed

// Interface is embedded in the interface.
type Interface interface{ sealed() }

// Mark is embedded in the types that implement it.
type Mark struct{}

func (Mark) sealed() {}

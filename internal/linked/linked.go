// Package linked holds what package conformance uses only if the executable links it
// anyway. Code that loads C libraries would make every importer depend on the system's.
//
// It imports nothing of this module.
package linked

import "context"

// An Equal is told bytes that a check has got, and those that it wants.
type Equal func(what string, got, want []byte)

// OpenGL runs a check of package glcheck on a device, both given by name. It is nil
// unless that package is linked.
var OpenGL func(ctx context.Context, check, device string, equal Equal) error

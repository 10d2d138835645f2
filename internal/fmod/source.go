// Package fmod is the floating-point remainder behind both kmath.Mod and the
// kernels' math.Mod and math.Remainder. Go compiles it for the one, and the
// front end for kernels.
//
// The package imports nothing of this module, and mod.go nothing at all, since
// the front end's package math rests on it.
package fmod

import _ "embed"

// Source is the text of mod.go.
//
//go:embed mod.go
var Source string

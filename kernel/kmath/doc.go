// Package kmath holds elementary functions that give the same bits on every
// device, and in ordinary Go too. Kernels call them in place of their namesakes
// in package math, whose bits vary by machine.
//
// Each function takes float32 or float64, covers the whole range, and has the
// special cases of package math. The float32 versions use no float64. A NaN
// argument gives a NaN unless noted, and that NaN is always 0x7fc00000 or
// 0x7ff8000000000000.
//
// Errors are stated in ulp: the distance from the true value, divided by the
// spacing of floats at the true value. The results themselves, and not only
// these bounds, stay the same in every release. Package crmath has correctly
// rounded versions of some float32 functions.
//
// In ordinary Go a thread's flush or rounding mode, which C code in the process
// may have changed, makes no difference either.
//
// Of this module, the package imports only kernel, registry, and the leaves fmod
// and fpmode of internal/.
package kmath

//go:generate go run ./internal/coefficients
//go:generate go run github.com/lockstep-go/lockstep/internal/cmd/gen -library

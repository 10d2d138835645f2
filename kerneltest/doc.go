// Package kerneltest helps to test kernels.
//
// [Compare] runs a test on every device, with a check for races, and compares
// the results bit for bit. [CompareRecorded] also compares them with those of
// another machine.
//
//	kerneltest.Compare(t, func(t *kerneltest.T) {
//		y, err := lockstep.Upload(t.Stream, []float32{1, 2, 3})
//		t.Must(err)
//		t.Must(Saxpy(t.Stream, lockstep.Grid(y.Len()), 2, y, y))
//		kerneltest.Keep(t, "y", y)
//	})
//
// [Run] runs a kernel as natively compiled Go, so that a debugger can step
// through it and "go test -cover" can measure it.
//
//	err := kerneltest.Run(lockstep.Grid(len(y)), func(t kernel.Thread) {
//		saxpy(t, 2, x, y)
//	})
//
// One thread runs at a time, in an order that never changes. Barriers, shared
// memory, subgroup operations and atomics all work.
//
// # Where native Go departs from a device
//
// The Go compiler follows the language specification, which leaves open some
// things that Lockstep fixes:
//
//   - Go may fuse a*b + c into one rounding, and does on arm64, riscv64,
//     ppc64, s390x and loong64, and with GOAMD64=v3. A conversion, as in
//     float32(a*b) + c, forbids that.
//   - A NaN has whatever sign and payload the processor gives it. A device
//     stores one canonical NaN.
//   - Converting a NaN, or a float out of range, to an integer gives a value
//     that depends on the processor. A device saturates, and gives 0 for NaN.
//   - Go may read a variable before or after a call in the same expression
//     that changes it. A device goes from left to right.
//   - Go multiplies and divides complex64 in float64. A device rounds each
//     step to float32.
//   - Storing a struct may leave any bytes in its padding and blank fields. A
//     bool whose byte is neither 0 nor 1 has no defined meaning.
//   - math.Ldexp overflows on an exponent near the limits of int. A device
//     gives the zero or infinity that is right.
//   - print and println write to standard error at once, so threads take turns
//     at each barrier. A device delivers each thread's output together.
//
// Directives are comments here. Marked constants have the values in the source,
// indexes are always checked, and a group= directive must be repeated with
// [lockstep.Shape.Group]. Nothing checks that the code is within the kernel
// language.
//
// Of this module, the package imports the root package, kernel, backend, and
// internal/{bounds,native,digest,fpmode,hostmem,mismatch}.
package kerneltest

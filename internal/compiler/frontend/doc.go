// Package frontend turns Go source into IR. [Load] parses and type-checks a
// package, and [Package.Lower] translates one kernel, inlining every call. With
// [Config.Lazy] that also checks the bodies of the functions that the kernel uses.
//
// This is the one place that knows Go's rules: wrapping of small integers, wide
// shifts, MinInt / -1, bounds, evaluation order, struct layout. The translation
// is naive on purpose. Every variable is a private object, and every pointer is
// a pair of a reference and an offset; package lower turns those into SSA
// values and fixed objects.
//
// Of this module, it imports only backend, ir, bounds, fmod, sources and kernel.
package frontend

// Limits on a program. Each keeps a hostile or runaway input from taking more
// than a moment to refuse.
const (
	MaxSourceBytes = 4 << 20  // in one package
	MaxSyntaxDepth = 2000     // nested expressions and statements, through calls too
	MaxCallDepth   = 200      // nested calls
	MaxSteps       = 1 << 20  // expressions, statements and IR values in a kernel, after inlining
	MaxTypeBytes   = 16 << 20 // in one type
	MaxTypeFields  = 1 << 16  // in one type, counting those of nested structs
	MaxTableBytes  = 64 << 10 // in the tables that one kernel reads
	MaxParamBytes  = 4096     // in a kernel's pointers and argument block
	MaxParamDepth  = 16       // structs and arrays around a slice or view in a parameter
	maxDiagnostics = 20
)

// Package startup has the benchmarks of how soon kernels can run: from a cold
// and a warm cache, and from text.
//
// Its tests import the root package and the kernel libraries.
package startup

// Package cpu compares Go kernels on the CPU backend, with their checks on, to
// plain Go that does the same work on the same cores:
//
//	go test -run - -bench . -benchtime 15x ./bench/cpu
//
// Each iteration times both sides, one after the other. The medians and their
// ratio are reported, once the results have been seen to agree.
//
// The package has only benchmarks, and nothing imports it.
package cpu

// Package driver measures what Lockstep adds to a GPU driver's own costs:
//
//	go test -tags cuda,opencl -run - -bench . -benchtime 15x ./bench/driver
//
// Each iteration times both sides, one after the other, and the medians are
// reported. The peer is the C program in peer, which needs nvcc to build.
//
// The package uses only the public API of Lockstep, and nothing imports it.
package driver

//go:generate go run github.com/lockstep-go/lockstep/internal/cmd/gen

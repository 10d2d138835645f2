// Package linked holds what package conformance uses only if the executable links it
// anyway. Code that loads C libraries would make every importer depend on the system's.
//
// Of this module, it imports only the root package.
package linked

import (
	"context"

	"github.com/lockstep-go/lockstep"
)

// An Equal is told bytes that a check has got, and those that it wants.
type Equal func(what string, got, want []byte)

// OpenGL runs a check of package glcheck on a device, both given by name. It is nil
// unless that package is linked.
var OpenGL func(ctx context.Context, check, device string, equal Equal) error

// A Spread is a row-major matrix, of which rank i has the rows, or the columns, from Cuts[i] to Cuts[i+1]-1.
type Spread struct {
	Data  []float32
	Width int
	Cuts  []int
}

// An OnRanks uses package cluster with a rank for each stream, and returns what each rank gets.
type OnRanks func(ctx context.Context, streams []*lockstep.Stream, x Spread) ([][]float32, error)

// These are nil unless package clustercheck is linked.
var (
	Sums      OnRanks // the sum of all rows, that of their squares, the exact sum, the least and the greatest
	AllReduce OnRanks // the sum of the rows
	Halos     OnRanks // a rank's columns of a torus that has a row for each rank, with a [Halo] around them
)

// Halo is the width of that of [Halos].
const Halo = 2

package p

import (
	"github.com/lockstep-go/lockstep/internal/gen/testdata/structs/helper"
	"github.com/lockstep-go/lockstep/kernel"
)

type mesh struct{ X []float32 }

type meshBuffers int

//lockstep:kernel
func taken(t kernel.Thread, m mesh) {} // want "type for mesh would be meshBuffers, which is declared at a_kernel.go:10"

//lockstep:kernel
func foreign(t kernel.Thread, h helper.Heap) {} // want "cannot set the field n of a struct in package helper"

type box[T any] struct{ In T }

//lockstep:kernel
func boxed(t kernel.Thread, b box[[]int]) {} // want "slice as a type argument of box"

//lockstep:kernel types=mesh
func whole[T any](t kernel.Thread, x T) {} // want "slice as a type argument, alone or in a struct"

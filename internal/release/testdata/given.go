package page

import (
	"context"
	"image"

	"gonum.org/v1/gonum/mat"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/cluster"
	"github.com/lockstep-go/lockstep/kernel"
)

// What the manual's statements take for granted.
var (
	ctx                context.Context
	err                error
	dev                *lockstep.Device
	comm               *cluster.Comm
	s, copies, compute *lockstep.Stream
	x, y, values       *lockstep.Buffer[float32]
	keys               *lockstep.Buffer[uint32]
	xs, ys             []float32
	n                  int
	seed               uint64
	t                  kernel.Thread
	picture            image.Image
	dense              *mat.Dense
	source             lockstep.Source
	forH100, forA100   []byte
)

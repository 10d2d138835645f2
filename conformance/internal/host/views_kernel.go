package host

import "github.com/lockstep-go/lockstep/kernel"

// A picker takes elements out of a volume.
type picker[T any] struct {
	From kernel.View3[T]
	where
}

type where struct {
	Plane int
	At    [2][]uint8
}

func (p *picker[T]) pick(i int) T { return p.From.At(p.Plane, int(p.At[0][i]), int(p.At[1][i])) }

//lockstep:kernel name=launchPick
func pick[T any](t kernel.Thread, p picker[T], out struct{ Picked kernel.View1[T] }) {
	out.Picked.Set(t.X(), p.pick(t.X()))
}

// number counts the elements of m from 1, row by row.
//
//lockstep:kernel name=launchNumber
func number(t kernel.Thread, m kernel.View2[int32]) {
	m.Set(t.Y(), t.X(), int32(1+t.Y()*m.Len(1)+t.X()))
}

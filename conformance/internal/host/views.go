package host

import (
	"math"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/conformance/internal/check"
)

var viewCases = []check.Case{
	{Name: "host/views/parts", Run: viewParts},
	{Name: "host/views/structs", Run: structArguments},
	{Name: "host/views/refusals", Run: badViews},
}

func viewParts(t *check.T) {
	b := check.Alloc[int32](t, 2*2*3*4)
	q := try(lockstep.NewView4(b, 2, 2, 3, 4)).or(t)
	numbered := func(m lockstep.View2[int32]) {
		t.Must(launchNumber(t.Stream, lockstep.Grid(m.Dims()[1], m.Dims()[0]), m))
	}
	first, second := try(lockstep.PickView3(q, 0, 0)).or(t), try(lockstep.PickView3(q, 0, 1)).or(t)
	plane := try(lockstep.PickView2(first, 0, 0)).or(t)
	numbered(try(try(plane.Slice(0, 1, 3)).or(t).Slice(1, 1, 4)).or(t))
	numbered(try(lockstep.PickView2(first, 0, 1)).or(t).T())
	numbered(try(lockstep.PickView2(try(second.Transpose(0, 1)).or(t), 2, 3)).or(t))
	numbered(try(plane.T().Slice(1, 3, 3)).or(t))
	check.Holds(t, "the numbers", b, []int32{
		0, 0, 0, 0, 0, 1, 2, 3, 0, 4, 5, 6,
		1, 4, 7, 10, 2, 5, 8, 11, 3, 6, 9, 12,
		0, 0, 0, 1, 0, 0, 0, 3, 0, 0, 0, 5,
		0, 0, 0, 2, 0, 0, 0, 4, 0, 0, 0, 6,
	})
}

type picked = struct{ Picked lockstep.View1[int32] }

func structArguments(t *check.T) {
	volume, out := check.Upload(t, count[int32](0, 24)), check.Alloc[int32](t, 6)
	p := pickerBuffers[int32]{
		From:  try(lockstep.NewView3(volume.ReadOnly(), 2, 3, 4)).or(t),
		where: whereBuffers{1, [2]*lockstep.Buffer[uint8]{check.Upload(t, []uint8{0, 1, 2}).ReadOnly(), check.Upload(t, []uint8{3, 0, 2})}},
	}
	column := func(b *lockstep.Buffer[int32], j int) picked {
		return picked{try(lockstep.PickView1(try(lockstep.NewView2(b, 3, 2)).or(t), 1, j)).or(t)}
	}
	t.Must(launchPick(t.Stream, lockstep.Grid(3), p, column(out, 0)))

	registered := try(t.Device.Program(t.Ctx, lockstepProgram.Name)).or(t)
	exported := try(t.Device.Build(t.Ctx, lockstep.Exported(try(registered.Export(t.Ctx)).or(t)))).or(t)
	t.Cleanup(exported.Close)
	k := try(exported.Kernel("pick[int32]")).or(t)
	p.where.Plane = 0
	t.Must(k.Launch(t.Stream, lockstep.Grid(3), p, column(out, 1)))
	check.Holds(t, "the elements", out, []int32{15, 3, 16, 4, 22, 10})

	launch := func(args ...any) error { return k.Launch(t.Stream, lockstep.Grid(3), args...) }
	invalid := func(what string, err error, phrases ...string) {
		refused(t, what, err, lockstep.ErrArgument, phrases...)
	}
	invalid("a read-only view", launchPick(t.Stream, lockstep.Grid(3), p, column(out.ReadOnly(), 0)), "argument 2 (out.Picked)", "read-only")
	invalid("a zero view", launch(p, picked{}), "argument 2 (out.Picked)", "nil")
	invalid("a buffer for a view", launch(p, out), "argument 2 (out.Picked)", "want kernel.View1[int32], got a buffer")
	invalid("another rank", launch(p, p.From), "argument 2 (out.Picked)", "got a View3 of int32")
	invalid("too few parts", launch(p.where, column(out, 0)), "p.From kernel.View3[int32], p.where.Plane int")
	invalid("a Go slice", launch(where{}, column(out, 0)), "argument 1: field At: element 0", "upload it")
	invalid("a pointer", launch(&p, column(out, 0)), "argument 1")
	t.Must(p.where.At[1].Close())
	refused(t, "a closed part", launch(p, column(out, 0)), lockstep.ErrClosed, "argument 1 (p.where.At[1])")
	p.where.At[0] = nil
	invalid("a nil part", launchPick(t.Stream, lockstep.Grid(3), p, column(out, 0)), "argument 1 (p.where.At[0])", "nil")
}

func badViews(t *check.T) {
	b := check.Alloc[int32](t, 12)
	m := try(lockstep.NewView2(b, 3, 4)).or(t)
	for _, c := range []struct {
		phrase string
		err    error
	}{
		{"nil", try(lockstep.NewView2[int32](nil, 0, 0)).err},
		{"spans 15 elements, and the buffer has 12", try(lockstep.NewView2(b, 3, 5)).err},
		{"spans 13 elements", try(lockstep.NewStridedView(b, [2]int{3, 3}, [2]int{5, 1})).err},
		{"negative", try(lockstep.NewView2(b, -1, 0)).err},
		{"negative", try(lockstep.NewStridedView(b, [1]int{2}, [1]int{-1})).err},
		{"too large", try(lockstep.NewView3(b, 1, 1<<32, 1<<32)).err},
		{"too large", try(lockstep.NewStridedView(b, [2]int{5, 1}, [2]int{1 << 62, 1})).err},
		{"too large", try(lockstep.NewStridedView(b, [3]int{2, 2, 2}, [3]int{math.MaxInt, math.MaxInt, 2})).err},
		{"slice [2:5] of axis 1, with length 4", try(m.Slice(1, 2, 5)).err},
		{"slice [2:1]", try(m.Slice(0, 2, 1)).err},
		{"no axis 2", try(m.Slice(2, 0, 0)).err},
		{"no axis -1", try(m.Transpose(0, -1)).err},
		{"index 3 out of range for axis 0", try(lockstep.PickView1(m, 0, 3)).err},
		{"nil", try(lockstep.View2[int32]{}.Slice(0, 0, 0)).err},
	} {
		refused(t, "a bad view", c.err, lockstep.ErrArgument, c.phrase)
	}
}

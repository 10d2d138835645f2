package host

import (
	"fmt"
	"io"
	"math"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/conformance/internal/check"
)

var misuseCases = []check.Case{
	{Name: "host/misuse/arguments", Run: wrongArguments},
	{Name: "host/misuse/shapes", Run: wrongShapes},
	{Name: "host/misuse/sizes", Run: wrongSizes},
	{Name: "host/misuse/another-device", Run: anotherDevice},
	{Name: "host/misuse/closed", Run: closedObjects},
}

// addKernel returns the kernel that launchAdd uses.
func addKernel(t *check.T) *lockstep.Kernel {
	return t.Kernel(try(t.Device.Program(t.Ctx, lockstepProgram.Name)).or(t), "add")
}

// mistakes checks that each error is an [lockstep.ErrArgument] that says what its key does.
func mistakes(t *check.T, errs map[string]error) {
	for phrase, err := range errs {
		refused(t, "a mistake", err, lockstep.ErrArgument, phrase)
	}
}

func wrongArguments(t *check.T) {
	type named int32
	k, b := addKernel(t), check.Alloc[int32](t, 1)
	launch := func(args ...any) error { return k.Launch(t.Stream, lockstep.Grid(1), args...) }
	t.Must(launch(try(lockstep.Reinterpret[named](b)).or(t), b, named(3)))

	var none *lockstep.Buffer[int32]
	mistakes(t, map[string]error{
		"2 arguments for the 3 parameters (dst []int32, src []int32, n int32)": launch(b, b),

		"4 arguments": launch(b, b, int32(1), int32(1)),
		"(n): invalid argument: want int32, got int": launch(b, b, 1),
		"want int32, got a buffer of int32":          launch(b, b, b),
		"want []int32, got int32":                    launch(b, int32(1), int32(1)),
		"want []int32, got a buffer of uint32":       launch(b, check.Alloc[uint32](t, 1), int32(1)),
		"upload it":                                  launch(b, []int32{1}, int32(1)),
		"cannot hold a string":                       launch(b, b, "1"),
		"argument 3: invalid argument: nil":          launch(b, b, nil),
		"(src): invalid argument: the buffer is nil": launch(b, none, int32(1)),
		"the stream is nil":                          launchAdd(nil, lockstep.Grid(1), b, b, 1),
		"the kernel is nil":                          (*lockstep.Kernel)(nil).Launch(t.Stream, lockstep.Grid(1)),
		"the event is nil":                           t.Stream.Wait(nil),
		"the buffer is nil":                          lockstep.Copy(t.Stream, b, new(lockstep.Buffer[int32])),
		"cannot hold a struct { P *int }":            try(lockstep.Alloc[struct{ P *int }](t.Stream, 1)).err,
	})
	check.Holds(t, "the buffer", b, []int32{3})
}

func wrongShapes(t *check.T) {
	b := check.Alloc[int32](t, 1)
	launch := func(shape lockstep.Shape) error { return launchStamp(t.Stream, shape, b) }
	mistakes(t, map[string]error{
		"1 to 3 sizes, not 0":                   launch(lockstep.Shape{}),
		"1 to 3 sizes, not 4":                   launch(lockstep.Grid(1, 1, 1, 1)),
		"a group has 1 to 3 sizes":              launch(lockstep.Grid(1).Group()),
		"negative size 4x-1":                    launch(lockstep.Grid(4, -1)),
		"has more than 17592186044415 threads":  launch(lockstep.Grid(math.MaxInt, math.MaxInt, 4)),
		"a group of 0 has no threads":           launch(lockstep.Grid(4).Group(0)),
		"32x64 has more than 1024 threads":      launch(lockstep.Grid(64, 64).Group(32, 64)),
		"needs their shape":                     launch(lockstep.Grid(4)),
		"groups of 4 do not divide a grid of 6": launch(lockstep.Grid(6).Group(4)),
	})
	check.Holds(t, "the buffer", b, []int32{0})
}

func wrongSizes(t *check.T) {
	s, b := t.Stream, check.Alloc[int32](t, 4)
	mistakes(t, map[string]error{
		"negative length -1":            try(lockstep.Alloc[int32](s, -1)).err,
		"negative length -2":            try(lockstep.AllocHost[int32](t.Device, -2)).err,
		"no size":                       try(lockstep.Alloc[struct{}](s, 1)).err,
		"[-1:2]":                        try(b.Slice(-1, 2)).err,
		"[3:2]":                         try(b.Slice(3, 2)).err,
		"[0:5]":                         try(b.Slice(0, 5)).err,
		"5 elements into 4":             lockstep.Write(s, b, make([]int32, 5)),
		"4 elements into 3":             lockstep.Read(t.Ctx, s, make([]int32, 3), b),
		"1 elements into 4":             lockstep.Copy(s, b, check.Alloc[int32](t, 1)),
		"negative size":                 lockstep.Copy2D(s, b, 2, b, 2, 2, -1),
		"2 elements with a stride of 1": lockstep.Copy2D(s, b, 2, b, 1, 2, 2),
		"stride of 3, in a buffer":      lockstep.Copy2D(s, b, 3, b, 2, 2, 2),
		"5 rows":                        lockstep.Copy2D(s, b, 1<<62, b, 1<<62, 1, 5),
	})
}

func anotherDevice(t *check.T) {
	other := t.Reopen().Stream()
	s, ours, theirs := t.Stream, check.Alloc[int32](t, 1), try(lockstep.Alloc[int32](other, 1)).or(t)
	for what, err := range map[string]error{
		"a launch's buffer": launchAdd(s, lockstep.Grid(1), ours, theirs, 0),
		"a kernel":          addKernel(t).Launch(other, lockstep.Grid(1), theirs, theirs, int32(0)),
		"Write":             lockstep.Write(s, theirs, []int32{1}),
		"Download":          try(lockstep.Download(t.Ctx, s, theirs)).err,
		"Copy":              lockstep.Copy(s, ours, theirs),
		"Fill":              lockstep.Fill(s, theirs, 1),
		"a host buffer":     lockstep.WriteAsync(s, ours, try(lockstep.AllocHost[int32](other.Device(), 1)).or(t)),
	} {
		refused(t, what, err, lockstep.ErrArgument, "another device")
	}
}

func closedObjects(t *check.T) {
	s, b, open := t.Stream, check.Alloc[int32](t, 1), check.Alloc[int32](t, 1)
	view, gone, event := b.ReadOnly(), t.NewStream(), try(s.Record()).or(t)
	dev := t.Reopen()
	orphan := try(lockstep.Alloc[int32](dev.Stream(), 1)).or(t)
	for range 2 {
		for _, c := range []io.Closer{b, gone, event, dev} {
			t.Must(c.Close())
		}
	}
	for what, errs := range map[string][]error{
		"buffer": {
			launchAdd(s, lockstep.Grid(1), b, open, 0), launchAdd(s, lockstep.Grid(0), open, view, 0),
			lockstep.Write(s, b, []int32{1}), lockstep.Fill(s, b, 1), lockstep.Copy(s, open, view),
			try(lockstep.Download(t.Ctx, s, b)).err, try(b.Slice(0, 1)).err, try(orphan.Slice(0, 1)).err,
		},
		"stream": {
			launchAdd(gone, lockstep.Grid(1), open, open, 0), gone.Sync(t.Ctx), gone.Abort(),
			try(gone.Record()).err, try(lockstep.Alloc[int32](gone, 1)).err,
		},
		"event": {s.Wait(event), event.Wait(t.Ctx), try(event.Done()).err},
		"device": {
			launchAdd(dev.Stream(), lockstep.Grid(1), orphan, orphan, 0), dev.Stream().Sync(t.Ctx), dev.Trim(t.Ctx),
			try(dev.NewStream()).err, try(lockstep.Alloc[int32](dev.Stream(), 1)).err,
			try(dev.Build(t.Ctx, lockstep.Registered(lockstepProgram.Name))).err, dev.Warm(t.Ctx, lockstep.WarmOptions{}),
		},
	} {
		for i, err := range errs {
			refused(t, fmt.Sprintf("use %d of a closed %s", i, what), err, lockstep.ErrClosed, "the "+what+" is closed")
		}
	}
	t.Must(orphan.Close())
}

package drivertest

import (
	"errors"

	"github.com/lockstep-go/lockstep/backend"
)

// graph runs every kind of work in a graph, and changes it between runs.
func graph(r *Rig, src backend.Source) {
	grapher, ok := r.Device.(backend.Grapher)
	if !ok {
		r.Skip("the driver has no graphs")
	}
	g, err := grapher.NewGraph(5)
	r.Check(err)
	add, x, y := r.Kernel(src, "add"), r.Upload(Words(0, 0, 0, 0)), r.Upload(Words(0, 0, 0, 0))
	host, err := r.Device.AllocHost(16)
	r.Check(err)
	copy(host.Bytes(), Words(1, 2))
	run := func(want ...uint32) {
		r.Helper()
		r.Check(g.Run(r.Stream))
		r.Expect(y, 0, Words(want...))
	}

	first := g.Step(0)
	r.Check(errors.Join(first.Fill(x, 0, 16, Words(7)), first.Write(x, 4, host.Bytes()[:8])))
	r.Check(g.Step(1).Launch(add, Line(2, 2, backend.Arg{Buffer: x}, value(10))))
	r.Check(g.Step(3).Copy(backend.Region{Buffer: y}, backend.Region{Buffer: x}, 16, 1))
	r.Check(g.Step(4).Read(host.Bytes()[8:], y, 8))
	run(17, 11, 12, 17)
	if got := string(host.Bytes()); got != string(Words(1, 2, 12, 17)) {
		r.Errorf("the host has %x", got)
	}

	r.Check(g.Step(1).Launch(add, Line(1, 2, backend.Arg{Buffer: x}, value(20))))
	run(27, 21, 2, 7)
	r.Check(g.Step(3).Copy(backend.Region{Buffer: y, Pitch: 8}, backend.Region{Buffer: x, Offset: 4, Pitch: 4}, 4, 2))
	run(21, 21, 2, 7)
	r.Check(g.Step(0).Fill(x, 0, 16, []byte{0}))
	run(20, 21, 0, 7)
	r.Check(errors.Join(g.Close(), host.Close()))
}

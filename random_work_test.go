package lockstep_test

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/kernelsrc/parallel"
)

// This file has the work that a random program queues or records.

// A testView is the elements lo to hi-1 of a buffer.
type testView struct {
	*testBuffer
	lo, hi int
}

func (v testView) String() string {
	return fmt.Sprintf("b%d[%d:%d]", v.id, v.lo, v.hi)
}

func (v testView) onDevice() *lockstep.Buffer[int32]   { return must(v.buffer.Slice(v.lo, v.hi)) }
func (v testView) onHost() *lockstep.HostBuffer[int32] { return must(v.host.Slice(v.lo, v.hi)) }
func (v testView) modelled() part                      { return part{v.elements[v.lo:v.hi], v.volatile} }

// view returns all of a buffer that s can use.
func (p *randomProgram) view(s *testStream, host bool) testView {
	return testView{choose(p.Rand, p.buffers, func(b *testBuffer) bool { return b.dev == s.dev && (b.host != nil) == host }), 0, bufferLen}
}

// narrow returns n elements of v.
func (p *randomProgram) narrow(v testView, n int) testView {
	lo := p.IntN(bufferLen - n + 1)
	return testView{v.testBuffer, lo, lo + n}
}

func (p *randomProgram) length() int { return min(1+p.IntN(2*bufferLen), bufferLen) }

// An operation is a call that only queues work.
type operation struct {
	kind             string
	dst, second, src testView
	threads          int   // of a launch, which may write only part of its views
	n                int32 // that it adds or stores
	skew             int   // a launch faults unless it is zero
}

func (p *randomProgram) operation(s *testStream) operation {
	kinds := []string{"launch", "launch", "launch", "update", "update", "scratch", "Copy", "Copy2D", "Fill", "Write", "WriteAsync", "ReadAsync", "scan"}
	n := p.length()
	op := operation{kind: choose(p.Rand, kinds, func(k string) bool { return k != "scan" || s.dev.isCPU }), threads: min(n, p.length()), n: p.Int32N(100)}
	op.dst, op.src = p.narrow(p.view(s, op.kind == "ReadAsync"), n), p.narrow(p.view(s, op.kind == "WriteAsync"), n)
	switch op.kind {
	case "Fill", "Write":
		op.src = testView{op.dst.testBuffer, 0, 0}
	case "launch", "update", "scan":
		if op.kind == "update" || op.src.testBuffer == op.dst.testBuffer {
			op.src = op.dst
		}
	case "Copy2D": // every other element
		op.dst.hi, op.src.hi = op.dst.hi-1+n%2, op.src.hi-1+n%2
	}
	if op.second = p.narrow(p.view(s, false), p.length()); op.kind != "launch" || op.second.testBuffer == op.dst.testBuffer || op.second.testBuffer == op.src.testBuffer {
		op.second = testView{op.dst.testBuffer, 0, 0}
	}
	if op.launches() {
		op.skew = p.skew()
	}
	return op
}

func (p *randomProgram) skew() int { return choose(p.Rand, []int{0, 0, 0, bufferLen}, nil) }

func (op operation) launches() bool {
	return op.kind == "launch" || op.kind == "update" || op.kind == "scratch"
}

func (op operation) queue(s *lockstep.Stream, dev *testDevice) error {
	shift := func(src *lockstep.Buffer[int32]) error {
		return dev.shift.Launch(s, lockstep.Grid(op.threads), op.dst.onDevice(), op.second.onDevice(), src, op.n, op.skew)
	}
	switch n := op.dst.hi - op.dst.lo; op.kind {
	case "scratch":
		scoped, free := s.Scope()
		defer free()
		scratch := must(lockstep.AllocUninitialized[int32](scoped, n))
		return errors.Join(lockstep.Copy(s, scratch, op.src.onDevice()), shift(scratch))
	case "scan":
		return parallel.InclusiveScan(s, op.dst.onDevice(), op.src.onDevice())
	case "Copy":
		return lockstep.Copy(s, op.dst.onDevice(), op.src.onDevice())
	case "Copy2D":
		return lockstep.Copy2D(s, op.dst.onDevice(), 2, op.src.onDevice(), 2, 1, (n+1)/2)
	case "Fill":
		return lockstep.Fill(s, op.dst.onDevice(), op.n)
	case "Write":
		return lockstep.Write(s, op.dst.onDevice(), slices.Repeat([]int32{op.n}, n))
	case "WriteAsync":
		return lockstep.WriteAsync(s, op.dst.onDevice(), op.src.onHost())
	case "ReadAsync":
		return lockstep.ReadAsync(s, op.dst.onHost(), op.src.onDevice())
	}
	return shift(op.src.onDevice())
}

// expect does in the model what op does on s.
func (p *randomProgram) expect(s *testStream, op operation) {
	p.logf("s%d: %s %v, %v from %v, %d threads, skew %d", s.id, op.kind, op.dst, op.second, op.src, op.threads, op.skew)
	var own faults
	if op.launches() || op.kind == "scan" {
		if own = s.dropping; own == 0 && op.skew != 0 {
			own = p.newFault()
		}
	}
	src, dst, second := op.src.modelled(), op.dst.modelled(), op.second.modelled()
	in := slices.Clone(src.elements)
	set := func(e *element, value int32, garbage bool) { e.value, e.garbage = value, garbage }
	for i := range dst.elements {
		switch e := &dst.elements[i]; {
		case len(in) == 0:
			set(e, op.n, false)
		case op.kind == "scan" && i > 0:
			set(e, dst.elements[i-1].value+in[i].value, dst.elements[i-1].garbage || in[i].garbage)
		case op.launches() && i < op.threads:
			if set(e, in[i].value+op.n, in[i].garbage); i < len(second.elements) {
				set(&second.elements[i], e.value, e.garbage)
			}
		case !op.launches() && (op.kind != "Copy2D" || i%2 == 0):
			set(e, in[i].value, in[i].garbage)
		}
	}
	src.volatile = src.volatile && op.kind != "ReadAsync"
	spoilt := p.apply(src, []part{dst, second}, own, op.kind == "launch" || op.kind == "update" || op.kind == "scan")
	s.own, s.covered = s.own|own, s.covered|own
	if _, may := spoiling(dst.elements); dst.volatile || second.volatile && len(second.elements) > 0 {
		s.covered, s.due = s.covered|may, s.due || spoilt != 0
	}
	s.due = s.due || own != 0
}

type testGraph struct {
	*lockstep.Graph
	dev     *testDevice
	steps   []operation
	bound   map[*testBuffer]*testBuffer // for each recorded buffer
	covered faults                      // by its last replay
}

func (g *testGraph) uses(b *testBuffer) bool {
	return slices.Contains(slices.Collect(maps.Values(g.bound)), b)
}

func (p *randomProgram) capture(s *testStream) {
	if slices.ContainsFunc(p.graphs, func(g *testGraph) bool { return g.dev == s.dev }) {
		return
	}
	g := &testGraph{dev: s.dev, bound: map[*testBuffer]*testBuffer{}}
	g.Graph = must(s.Capture(func(in *lockstep.Stream) error {
		for i := range 1 + p.IntN(3) {
			op := p.operation(s)
			g.steps = append(g.steps, op)
			for _, v := range []testView{op.dst, op.second, op.src} {
				g.bound[v.testBuffer] = v.testBuffer
			}
			p.ok(op.queue(in.WithLabel(strconv.Itoa(i)), s.dev))
		}
		return nil
	}))
	p.graphs = append(p.graphs, g)
}

// replay changes a value and a buffer of the device's graph, and replays that.
func (p *randomProgram) replay(s *testStream) {
	p.capture(s)
	g := choose(p.Rand, p.graphs, func(g *testGraph) bool { return g.dev == s.dev })
	i := p.IntN(len(g.steps))
	if op := &g.steps[i]; op.launches() {
		op.n, op.skew = p.Int32N(100), p.skew()
		p.ok(errors.Join(g.Set(strconv.Itoa(i), "n", op.n), g.Set(strconv.Itoa(i), "skew", op.skew)))
	}
	if old, now := g.steps[i].dst.testBuffer, p.view(s, false).testBuffer; old.host == nil && !g.uses(now) {
		g.bound[old] = now
		p.ok(lockstep.Rebind(g.Graph, old.buffer, now.buffer))
	}
	for _, b := range p.buffers {
		if g.uses(b) {
			if b.graph != g { // replays need no event between them
				p.use(s, b)
			}
			b.user, b.graph = s, g
		}
	}
	p.logf("s%d: replay of %d steps", s.id, len(g.steps))
	s.covered |= g.covered
	for _, op := range g.steps {
		for _, v := range []*testView{&op.dst, &op.second, &op.src} {
			v.testBuffer = g.bound[v.testBuffer]
		}
		p.expect(s, op)
	}
	g.covered = s.covered
	p.ok(g.Replay(s.Stream))
}

package lockstep_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/testing/devicetest"
)

var programs = flag.Uint64("programs", 50, "how many random host programs to run on each device")

// Random programs on two devices are held to the model in model_test.go: no read gives
// spoilt or wrong data with a nil error, and a buffer that is written again can be read.
func TestRandomPrograms(t *testing.T) {
	run := func(t *testing.T, dev *lockstep.Device) {
		var devices [2]*testDevice
		for i, d := range []*lockstep.Device{dev, devicetest.Open(t, "cpu")} {
			devices[i] = &testDevice{d, kernelOf(t, d, shiftSource), kernelOf(t, d, endlessSource), d.Stream().Abort() == nil}
		}
		for seed := range *programs {
			(&randomProgram{T: t, Rand: rand.New(rand.NewPCG(seed, 0)), log: []string{fmt.Sprint("seed ", seed)}}).run(devices)
		}
	}
	onEveryDriver(t, run)
	t.Run("cpu:check", func(t *testing.T) { run(t, devicetest.Open(t, "cpu:check")) })
}

const shiftSource = `//lockstep:kernel
func shift(t kernel.Thread, dst, second, src []int32, n int32, skew int) {
	v := src[t.X()+skew] + n
	dst[t.X()] = v
	if t.X() < len(second) {
		second[t.X()] = v
	}
}`

const bufferLen = 8

type testDevice struct {
	*lockstep.Device
	shift, spin *lockstep.Kernel
	isCPU       bool // it can abort, and builds a library's kernels quickly
}

type testStream struct {
	*lockstep.Stream
	id           int
	dev          *testDevice
	own, covered faults // of its launches, and of all that its waits cover
	dropping     faults // the Abort that is going to drop its launches, if any
	due          bool   // its next wait must fail
	abandoned    bool   // a cancelled wait may have left work that Close would drop
}

type testEvent struct {
	*lockstep.Event
	stream *testStream
	then   testStream
}

type testBuffer struct {
	part
	id     int
	dev    *testDevice
	buffer *lockstep.Buffer[int32]
	host   *lockstep.HostBuffer[int32] // in place of buffer
	user   *testStream                 // the last, or nil if any stream may use it
	graph  *testGraph                  // whose replay that use was, if any
}

type randomProgram struct {
	*testing.T
	*rand.Rand
	model
	aborts  faults
	log     []string
	streams []*testStream
	buffers []*testBuffer
	events  []*testEvent
	graphs  []*testGraph
}

func (p *randomProgram) logf(format string, args ...any) {
	p.log = append(p.log, fmt.Sprintf(format, args...))
}

func (p *randomProgram) require(cond bool, format string, args ...any) {
	if p.Helper(); !cond {
		p.Fatalf("%s, after\n%s", fmt.Sprintf(format, args...), strings.Join(p.log, "\n"))
	}
}

func (p *randomProgram) ok(err error) { p.Helper(); p.require(err == nil, "%v", err) }

// choose returns one of the items for which keep is true.
func choose[T any](r *rand.Rand, items []T, keep func(T) bool) T {
	items = slices.DeleteFunc(slices.Clone(items), func(item T) bool { return keep != nil && !keep(item) })
	return items[r.IntN(len(items))]
}

func (p *randomProgram) run(devices [2]*testDevice) {
	for i := range 4 { // the second device has one
		dev := devices[i/3]
		p.streams = append(p.streams, &testStream{Stream: must(dev.NewStream()), id: i, dev: dev})
	}
	for i := range 10 { // four and one on the host for each device
		p.buffers = append(p.buffers, &testBuffer{id: i, dev: devices[i/5]})
		p.renew(p.buffers[i])
	}
	actions := []func(*testStream){
		p.work, p.work, p.work, p.work, p.work, p.work, p.replay, p.replay, p.capture, p.abort,
		p.read, p.read, p.read, p.look, p.transfer, p.giveUp, p.closeStream, p.sync,
		func(s *testStream) { p.record(s) },
		func(*testStream) { p.await(choose(p.Rand, p.events, nil)) },
		func(s *testStream) { p.follow(s, choose(p.Rand, p.events, nil)) },
		func(s *testStream) { p.renew(p.view(s, false).testBuffer) },
	}
	p.record(p.streams[0])
	for step := 0; step < 80 && p.made < 48; step++ {
		choose(p.Rand, actions, nil)(choose(p.Rand, p.streams, nil))
	}
	for _, s := range p.streams {
		p.sync(s)
	}
	for _, b := range p.buffers {
		p.cure(b)
		p.ok(errors.Join(b.buffer.Close(), b.host.Close()))
	}
	for _, s := range p.streams {
		p.ok(s.Close())
	}
	for _, g := range p.graphs {
		p.ok(g.Close())
	}
}

// renew gives b new memory, which is often the block of a spoilt buffer.
func (p *randomProgram) renew(b *testBuffer) {
	if slices.ContainsFunc(p.graphs, func(g *testGraph) bool { return g.uses(b) || g.bound[b] != nil }) {
		return
	}
	s := choose(p.Rand, p.streams, func(s *testStream) bool { return s.dev == b.dev })
	p.ok(b.buffer.Close())
	*b = testBuffer{part: part{elements: make([]element, bufferLen)}, id: b.id, dev: b.dev}
	switch kind := p.IntN(8); {
	case b.id%5 == 4:
		b.host, b.volatile = must(lockstep.AllocHost[int32](b.dev.Device, bufferLen)), true
	case kind == 0 && strings.HasPrefix(b.dev.Info().ID, "cpu"):
		b.buffer, b.volatile = must(lockstep.Wrap(b.dev.Device, make([]int32, bufferLen))), true
	case kind == 0 && !b.dev.isCPU:
		lender := must(lockstep.Alloc[int32](s.Stream, bufferLen))
		p.Cleanup(func() { check(lender.Close()) })
		p.sync(s)
		handle, _ := lender.Handle()
		b.buffer, b.volatile = must(lockstep.Adopt[int32](b.dev.Device, handle, bufferLen)), true
	case kind < 4:
		b.buffer = must(lockstep.Upload(s.Stream, make([]int32, bufferLen)))
	default:
		if b.buffer, b.volatile = must(lockstep.Alloc[int32](s.Stream, bufferLen)), kind == 4; b.volatile {
			b.buffer.Handle()
		}
	}
	p.logf("s%d: new b%d, volatile: %v", s.id, b.id, b.volatile)
}

func (p *randomProgram) work(s *testStream) { p.do(s, p.operation(s)) }

func (p *randomProgram) do(s *testStream, op operation) {
	p.use(s, op.dst.testBuffer, op.second.testBuffer, op.src.testBuffer)
	p.expect(s, op)
	p.ok(op.queue(s.Stream, s.dev))
}

// use orders s after the last users of some buffers, in one of the ways that there are.
func (p *randomProgram) use(s *testStream, buffers ...*testBuffer) {
	for _, b := range buffers {
		switch way := p.IntN(6); {
		case b.user == nil || b.user == s:
		case way == 0:
			p.sync(b.user)
		case way == 1:
			p.await(p.record(b.user))
		case way == 2:
			relay := choose(p.Rand, p.streams, nil)
			p.follow(relay, p.record(b.user))
			p.follow(s, p.record(relay))
		default:
			p.follow(s, p.record(b.user))
		}
		b.user, b.graph = s, nil
	}
}

func (p *randomProgram) record(s *testStream) *testEvent {
	p.logf("s%d: record e%d", s.id, len(p.events))
	p.events = append(p.events, &testEvent{must(s.Record()), s, *s})
	return p.events[len(p.events)-1]
}

func (p *randomProgram) follow(s *testStream, e *testEvent) {
	p.logf("s%d: wait for e%d", s.id, slices.Index(p.events, e))
	s.covered |= e.then.covered
	p.ok(s.Wait(e.Event))
}

// waited checks and notes the result of a wait for the work that s had.
func (p *randomProgram) waited(s *testStream, err error, read faults) {
	p.Helper()
	_, fault := errors.AsType[*lockstep.FaultError](err)
	_, race := errors.AsType[*lockstep.RaceError](err)
	p.require(err == nil || (fault || errors.Is(err, lockstep.ErrAborted)) && !race && s.covered|read != 0, "a wait returns %v", err)
	p.require(err != nil || !s.due, "a wait returns nil")
	if err != nil {
		p.returned(s.covered | read)
	}
	p.heard |= s.own
	s.due, s.abandoned = false, false
}

func (p *randomProgram) sync(s *testStream) {
	err := s.Sync(p.Context())
	p.logf("s%d: Sync fails: %v", s.id, err != nil)
	p.waited(s, err, 0)
}

func (p *randomProgram) await(e *testEvent) {
	var err error
	if p.IntN(2) == 0 {
		err = e.Wait(p.Context())
	} else {
		for done := false; !done && err == nil; runtime.Gosched() {
			done, err = e.Done()
		}
	}
	p.logf("wait for e%d fails: %v", slices.Index(p.events, e), err != nil)
	e.then.due, e.stream.due = false, false // it may have been returned by any wait since
	p.waited(&e.then, err, 0)
}

// check holds the result of reading v to the model.
func (p *randomProgram) check(v testView, got []int32, err error) {
	p.Helper()
	spoilt, _ := spoiling(v.modelled().elements)
	p.require(spoilt == 0 || err != nil, "%v is spoilt, and is read with nil", v)
	for i, e := range v.modelled().elements {
		p.require(err != nil || e.garbage || got[i] == e.value, "element %d of %v is not %d: %v", i, v, e.value, got)
	}
}

func (p *randomProgram) read(s *testStream) { p.download(s, p.narrow(p.view(s, false), p.length())) }

func (p *randomProgram) download(s *testStream, v testView) bool {
	p.use(s, v.testBuffer)
	_, may := spoiling(v.modelled().elements)
	for retried := false; ; retried = true { // the first wait may return another buffer's fault
		got, err := lockstep.Download(p.Context(), s.Stream, v.onDevice())
		p.logf("s%d: reading %v fails: %v", s.id, v, err != nil)
		p.waited(s, err, may)
		p.check(v, got, err)
		if err == nil || may != 0 {
			return err == nil
		}
		p.require(!retried, "%v is clean, and reading it returns %v", v, err)
	}
}

// look checks host memory after a wait.
func (p *randomProgram) look(s *testStream) {
	v := p.narrow(p.view(s, true), p.length())
	p.use(s, v.testBuffer)
	p.sync(s)
	_, may := spoiling(v.modelled().elements)
	err := v.onHost().Err()
	p.require(err == nil || may != 0, "%v is clean, and has the error %v", v, err)
	p.check(v, v.onHost().Data(), err)
}

func (p *randomProgram) transfer(from *testStream) {
	to, n := choose(p.Rand, p.streams, func(s *testStream) bool { return s.dev != from.dev }), p.length()
	dst, src := p.narrow(p.view(to, false), n), p.narrow(p.view(from, false), n)
	p.use(to, dst.testBuffer)
	p.use(from, src.testBuffer)
	err := lockstep.Transfer(p.Context(), to.Stream, dst.onDevice(), from.Stream, src.onDevice())
	p.logf("s%d: Transfer of %v to %v on s%d fails: %v", from.id, src, dst, to.id, err != nil)
	spoilt, may := spoiling(src.modelled().elements)
	if p.waited(from, err, may); err == nil {
		p.require(spoilt == 0, "%v is spoilt, and is transferred with nil", src)
		p.apply(part{}, []part{dst.modelled()}, 0, false)
		for i, e := range src.modelled().elements {
			dst.elements[dst.lo+i].value, dst.elements[dst.lo+i].garbage = e.value, e.garbage
		}
	}
}

// giveUp makes a read whose context has ended, which must lose no error.
func (p *randomProgram) giveUp(s *testStream) {
	v := p.view(s, false)
	p.use(s, v.testBuffer)
	p.logf("s%d: give up reading %v", s.id, v)
	ctx, cancel := context.WithCancel(p.Context())
	cancel()
	_, err := lockstep.Download(ctx, s.Stream, v.onDevice())
	p.require(errors.Is(err, context.Canceled), "a cancelled read returns %v", err)
	s.abandoned = true
}

// abort drops some work behind an endless kernel, by Abort or by Close.
func (p *randomProgram) abort(s *testStream) {
	if !s.dev.isCPU {
		return
	}
	ops := make([]operation, p.IntN(4))
	for i := range ops {
		ops[i] = p.operation(s)
		p.use(s, ops[i].dst.testBuffer, ops[i].second.testBuffer, ops[i].src.testBuffer)
	}
	p.sync(s)
	x := must(lockstep.Alloc[uint32](s.Stream, 2))
	defer x.Close()
	p.logf("s%d: spin", s.id)
	p.ok(s.dev.spin.Launch(s.Stream, lockstep.Grid(1), x))
	s.dropping = p.newFault()
	p.aborts |= s.dropping
	s.own, s.covered, s.due = s.own|s.dropping, s.covered|s.dropping, true
	for _, op := range ops {
		p.do(s, op)
	}
	p.record(s)
	if p.IntN(3) == 0 {
		ctx, cancel := context.WithCancel(p.Context())
		cancel()
		p.require(errors.Is(s.Sync(ctx), context.Canceled), "a cancelled wait does not say so")
		p.closeStream(s)
	} else {
		p.logf("s%d: Abort", s.id)
		p.ok(s.Abort())
	}
	s.dropping = 0
}

// closeStream puts a new stream in the place of s.
func (p *randomProgram) closeStream(s *testStream) {
	if s.abandoned {
		p.sync(s)
	}
	err := s.Close()
	p.logf("s%d: Close fails: %v", s.id, err != nil)
	s.own, s.due = s.own&^p.aborts, false // Close need not tell of dropped work
	p.waited(s, err, 0)
	p.streams[s.id] = &testStream{Stream: must(s.dev.NewStream()), id: s.id, dev: s.dev}
	for _, b := range p.buffers {
		if b.user == s {
			b.user = nil
		}
	}
}

// cure checks that reading b and writing it again, in place too, soon makes it fit to be read.
func (p *randomProgram) cure(b *testBuffer) {
	if b.host != nil {
		return
	}
	s := choose(p.Rand, p.streams, func(s *testStream) bool { return s.dev == b.dev })
	all, none := testView{b, 0, bufferLen}, testView{b, 0, 0}
	op := choose(p.Rand, []operation{{kind: "Fill", src: none}, {kind: "update", src: all}}, nil)
	op.dst, op.second, op.threads = all, none, bufferLen
	for i := range bufferLen {
		p.download(s, testView{b, i, i + 1})
	}
	p.do(s, op)
	p.require(p.download(s, all), "%v has been read and written again, and is still spoilt", all)
}

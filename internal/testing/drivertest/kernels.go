package drivertest

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/lockstep-go/lockstep/backend"
)

// Kernels tests programs, launches and events on each device of b. The source
// has these kernels, over uint32:
//
//	add(x, n)           x[i] += n
//	number(x)           x[i] = i+1, where i counts the threads of a 3-D grid
//	reverse(x, far, l)  reverses each group's part of x, through l[far:]
//	spin(x, n)          x[0] = x[0]*1664525 + 1013904223, n times
func Kernels(t *testing.T, b backend.Backend, src backend.Source) {
	for name, test := range map[string]func(*Rig, backend.Source){
		"Listing":      listing,
		"Grid":         grid,
		"LocalMemory":  localMemory,
		"Offset":       offset,
		"Binary":       binary,
		"Events":       events,
		"Graph":        graph,
		"Goroutines":   goroutines,
		"NoAllocation": noAllocation,
		"Reopen":       reopen,
		"Rejected":     rejected,
	} {
		t.Run(name, func(t *testing.T) { Each(t, b, func(r *Rig) { test(r, src) }) })
	}
}

func value(n uint32) backend.Arg { return backend.Arg{Value: Words(n)} }

// count returns the numbers from 1 to n.
func count(n int) []uint32 {
	numbers := make([]uint32, n)
	for i := range numbers {
		numbers[i] = uint32(i + 1)
	}
	return numbers
}

// CheckAdd fails the test unless the add kernel k works.
func (r *Rig) CheckAdd(k backend.Kernel) {
	r.Helper()
	x := r.Upload(Words(1, 2, 3, 4))
	r.Check(r.Stream.Launch(k, Line(2, 2, backend.Arg{Buffer: x}, value(10))))
	r.Expect(x, 0, Words(11, 12, 13, 14))
}

func listing(r *Rig, src backend.Source) {
	p := r.Build(src)
	names, err := p.Kernels()
	r.Check(err)
	if want := []string{"add", "number", "reverse", "spin"}; !slices.Equal(names, want) {
		r.Errorf("the kernels are %q, want %q", names, want)
	}
	if _, err := p.Kernel("absent"); err == nil {
		r.Error("an absent kernel was found")
	}
	k, err := p.Kernel("add")
	r.Check(err)
	if info := k.Info(); !info.ParamsKnown || len(info.Params) != 2 || info.Params[1].Size != 4 || info.MaxGroupSize < 1 {
		r.Errorf("add is described as %+v", info)
	}
}

func grid(r *Rig, src backend.Source) {
	k := r.Kernel(src, "number")
	for _, l := range []backend.Launch{
		{Groups: [3]int{5, 3, 2}, Group: [3]int{4, 2, 3}, Dims: 3},
		{Groups: [3]int{2, 1, 1}, Group: [3]int{min(k.Info().MaxGroupSize, 1024), 1, 1}, Dims: 1},
		{Groups: [3]int{1, min(r.Info.MaxGroups[1], 70_000), 1}, Group: [3]int{1, 1, 1}, Dims: 2},
	} {
		n := 1
		for axis := range 3 {
			n *= l.Groups[axis] * l.Group[axis]
		}
		x := r.Upload(make([]byte, 4*n+4))
		l.Args = []backend.Arg{{Buffer: x}}
		r.Check(r.Stream.Launch(k, &l))
		r.Expect(x, 0, Words(append(count(n), 0)...))
	}
}

func localMemory(r *Rig, src backend.Source) {
	const group = 32
	k := r.Kernel(src, "reverse")
	for _, size := range []int{4 * group, r.Info.MaxSharedBytes - 1024} {
		want := count(2 * group)
		x := r.Upload(Words(want...))
		r.Check(r.Stream.Launch(k, Line(2, group, backend.Arg{Buffer: x}, value(uint32(size/4-group)), backend.Arg{Local: size})))
		slices.Reverse(want[:group])
		slices.Reverse(want[group:])
		r.Expect(x, 0, Words(want...))
	}
}

func offset(r *Rig, src backend.Source) {
	const start = 1024 // words: a multiple of every device's alignment
	want := count(2 * start)
	x := r.Upload(Words(want...))
	r.Check(r.Stream.Launch(r.Kernel(src, "add"), Line(1, 2, backend.Arg{Buffer: x, Offset: 4 * start, Size: 8}, value(5))))
	want[start] += 5
	want[start+1] += 5
	r.Expect(x, 0, Words(want...))
}

func binary(r *Rig, src backend.Source) {
	data, err := r.Build(src).Binary()
	r.Check(err)
	src.Text, src.Binary = "not source", data
	k := r.Kernel(src, "add")
	if got := len(k.Info().Params); got != 2 {
		r.Errorf("from its binary, add has %d parameters, want 2", got)
	}
	r.CheckAdd(k)

	src.Binary = noise(1, 4096)
	if _, err := r.Device.Build(r.Context(), src); !errors.As(err, new(*backend.BuildError)) {
		r.Errorf("building noise: got %v, want a BuildError", err)
	}
}

func events(r *Rig, src backend.Source) {
	const rounds = 5_000_000
	want := uint32(1)
	for range rounds {
		want = want*1664525 + 1013904223
	}
	spin, x, got := r.Kernel(src, "spin"), r.Upload(Words(1)), r.Alloc(4)
	slow := r.NewStream()

	began := time.Now()
	start := r.Record(slow)
	r.Check(slow.Launch(spin, Line(1, 1, backend.Arg{Buffer: x}, value(rounds))))
	end := r.Record(slow)
	short, err := slow.Record()
	r.Check(err)
	r.Check(r.Stream.Wait(short))
	r.Check(short.Close()) // while the stream waits for it
	r.Check(r.Stream.Copy(backend.Region{Buffer: got}, backend.Region{Buffer: x}, 4, 1))
	r.Expect(got, 0, Words(want))

	r.Check(end.Wait())
	if done, err := end.Done(); !done || err != nil {
		r.Errorf("after Wait, Done gives %v, %v", done, err)
	}
	took, err := end.Since(start)
	r.Check(err)
	// No device takes less than a tenth of a nanosecond for a round.
	if wall := time.Since(began); took < rounds/10 || took > wall+wall/10 {
		r.Errorf("the device took %v within %v", took, wall)
	}
}

// goroutines share a kernel, and move between threads from call to call.
func goroutines(r *Rig, src backend.Source) {
	k := r.Kernel(src, "add")
	var g errgroup.Group
	for id := range uint32(64) {
		g.Go(func() error {
			s, err := r.Device.NewStream()
			if err != nil {
				return err
			}
			defer s.Close()
			runtime.Gosched()
			x, err := r.Device.Alloc(4)
			if err != nil {
				return err
			}
			defer x.Close()
			h, err := r.Device.AllocHost(4)
			if err != nil {
				return err
			}
			defer h.Close()

			const launches = 20
			err = s.Fill(x, 0, 4, []byte{0})
			for range launches {
				runtime.Gosched()
				err = errors.Join(err, s.Launch(k, Line(1, 1, backend.Arg{Buffer: x}, value(id))))
			}
			if id%16 == 0 {
				runtime.GC() // no queued launch may need Go memory
			}
			if err := errors.Join(err, s.Read(h.Bytes(), x, 0), Sync(s)); err != nil {
				return err
			}
			if want := Words(launches * id); !slices.Equal(h.Bytes(), want) {
				return fmt.Errorf("goroutine %d read %v, want %v", id, h.Bytes(), want)
			}
			return nil
		})
	}
	r.Check(g.Wait())
}

// noAllocation also changes an argument's memory after each launch.
func noAllocation(r *Rig, src backend.Source) {
	k, x := r.Kernel(src, "add"), r.Upload(Words(0))
	l := Line(1, 1, backend.Arg{Buffer: x}, value(0))
	var sum uint32
	allocations := testing.AllocsPerRun(200, func() {
		l.Args[1].Value[0]++
		sum += uint32(l.Args[1].Value[0])
		r.Check(r.Stream.Launch(k, l))
	})
	r.Expect(x, 0, Words(sum))
	if allocations > 0 && !strings.HasPrefix(r.Info.Name, MockPrefix) {
		r.Errorf("a launch makes %v allocations", allocations)
	}
}

// MockPrefix starts the name of a device whose driver is written in Go, and so
// allocates.
const MockPrefix = "Mock"

func reopen(r *Rig, src backend.Source) {
	for range 2 {
		r.Run("again", func(t *testing.T) {
			again := Open(t, r.Backend, r.Index, backend.Options{})
			again.CheckAdd(again.Kernel(src, "add"))
		})
	}
	r.CheckAdd(r.Kernel(src, "add"))
}

func rejected(r *Rig, src backend.Source) {
	src.Text += "\nnonsense here;\n"
	_, err := r.Device.Build(r.Context(), src)
	if e, ok := errors.AsType[*backend.BuildError](err); !ok || !strings.Contains(e.Log, "nonsense") {
		r.Errorf("got %v, want a BuildError whose log quotes the source", err)
	}
	src.Language = backend.Go
	if _, err := r.Device.Build(r.Context(), src); !errors.Is(err, backend.ErrUnsupported) {
		r.Errorf("building Go text: got %v, want ErrUnsupported", err)
	}
}

// Stray sends the add kernel through a null pointer, which ends a GPU's context
// and often all others of the process. From then on work must fail as lost, and
// everything must still close.
func Stray(r *Rig, src backend.Source) {
	k, x := r.Kernel(src, "add"), r.Upload(Words(0))
	run := func(arg backend.Arg) error {
		if err := r.Stream.Launch(k, Line(1, 1, arg, value(1))); err != nil {
			return err
		}
		return Sync(r.Stream)
	}
	for _, arg := range []backend.Arg{{}, {Buffer: x}} {
		if err := run(arg); !errors.Is(err, backend.ErrDeviceLost) {
			r.Errorf("got %v, want a lost device", err)
		}
	}
}

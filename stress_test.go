package lockstep_test

import (
	"context"
	"errors"
	"flag"
	"math/rand/v2"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/testing/devicetest"
)

const addSource = `//lockstep:kernel
func add(t kernel.Thread, dst, src []int32, n int32) { dst[t.X()] = src[t.X()] + n }`

// Goroutines move between threads at every yield, share some streams, and trade
// memory through the pool.
func TestSixtyFourGoroutines(t *testing.T) {
	onEveryDriver(t, func(t *testing.T, dev *lockstep.Device) {
		add := kernelOf(t, dev, addSource)
		var wg sync.WaitGroup
		for id := range int32(64) {
			wg.Go(func() {
				s := dev.Stream()
				if id%2 == 1 {
					s = must(dev.NewStream())
					defer s.Close()
				}
				for round := range int32(20) {
					src := must(lockstep.Upload(s, slices.Repeat([]int32{1000 * id}, 100)))
					runtime.Gosched()
					dst := must(lockstep.Alloc[int32](s, 100))
					runtime.Gosched()
					check(add.Launch(s, lockstep.Grid(100), dst, src, round))
					check(src.Close())
					runtime.Gosched()
					got := must(lockstep.Download(t.Context(), s, dst))
					equal(t, "least", slices.Min(got), 1000*id+round)
					equal(t, "greatest", slices.Max(got), 1000*id+round)
					check(dst.Close())
				}
			})
		}
		wg.Wait()
	})
}

// Whatever is closed under a caller's feet, the call works or says ErrClosed.
func TestClosingRacesWithEverything(t *testing.T) {
	onEveryDriver(t, func(t *testing.T, first *lockstep.Device) {
		rounds := 30
		if first.Info().BinaryFormat != "" && first.Info().ID != "rig:0" {
			rounds = 3
		}
		for seed := range uint64(rounds) {
			closeAtRandom(t, must(lockstep.Open(first.Info().ID, lockstep.CacheDir(""))), seed)
		}
	})
}

func closeAtRandom(t *testing.T, dev *lockstep.Device, seed uint64) {
	ctx := t.Context()
	prog := must(dev.Build(ctx, source(addSource)))
	add, s := must(prog.Kernel("add")), must(dev.NewStream())
	const n = 1 << 15 // large enough to be unmapped when it is freed
	b, host, event := must(lockstep.Alloc[int32](s, n)), must(lockstep.AllocHost[int32](dev, n)), must(s.Record())
	own := func(use func(*lockstep.Buffer[int32]) error) error {
		mine, err := lockstep.Upload(s, make([]int32, n))
		if err != nil {
			return err
		}
		defer mine.Close()
		return use(mine)
	}
	input := must(lockstep.Alloc[int32](s, n)) // which is only read, since replays go to two streams
	record := func(s *lockstep.Stream) error {
		scratch, err := lockstep.Upload(s, make([]int32, n))
		if err != nil {
			return err
		}
		defer scratch.Close()
		return add.Launch(s, lockstep.Grid(64), scratch, input, int32(1))
	}
	g := must(s.Capture(record))
	uses := []func() error{
		func() error { return g.Replay(s) },
		func() error { return g.Replay(dev.Stream()) },
		func() error { return g.Set("add", "n", int32(2)) },
		func() error { return lockstep.Rebind(g, input, input) },
		func() error {
			mine, err := dev.NewStream()
			if err == nil {
				_, err = mine.Capture(record)
			}
			return err
		},
		func() error { return add.Launch(s, lockstep.Grid(64), b, b, int32(1)) },
		func() error { return lockstep.Write(s, b, make([]int32, n)) },
		func() error { _, err := lockstep.Download(ctx, s, b); return err },
		func() error { return lockstep.ReadAsync(s, host, b) },
		func() error {
			return own(func(mine *lockstep.Buffer[int32]) error { return lockstep.Copy(s, mine, b) })
		},
		func() error { _, err := s.Record(); return err },
		func() error { _, err := dev.NewStream(); return err },
		func() error { return dev.Stream().Wait(event) },
		func() error { return event.Wait(ctx) },
		func() error { return dev.Trim(ctx) },
		func() error { _, err := prog.Kernel("add"); return err },
	}
	closers := []func() error{g.Close, input.Close, b.Close, host.Close, event.Close, prog.Close, s.Close, dev.Close}

	var wg sync.WaitGroup
	for worker := range uint64(4) {
		wg.Go(func() {
			r := rand.New(rand.NewPCG(seed, worker))
			for range 60 {
				step := uses[r.IntN(len(uses))]
				if r.IntN(30) == 0 {
					step = closers[r.IntN(len(closers))]
				}
				if err := step(); err != nil && !errors.Is(err, lockstep.ErrClosed) {
					t.Errorf("seed %d: %v", seed, err)
				}
				runtime.Gosched()
			}
		})
	}
	wg.Wait()
	ok(t, dev.Close())
}

func TestFrameLoopSettles(t *testing.T) {
	onEveryDriver(t, func(t *testing.T, dev *lockstep.Device) {
		const pixels = 160 * 120
		add, s := kernelOf(t, dev, addSource), dev.Stream()
		camera, screen := make([]int32, pixels), make([]int32, pixels/16)
		frame := func(n int32) {
			camera[0] = n
			image := must(lockstep.Upload(s, camera))
			for pass := range 30 {
				next := must(lockstep.Alloc[int32](s, pixels>>(pass/6)))
				ok(t, add.Launch(s, lockstep.Grid(next.Len()), next, image, int32(1)))
				ok(t, image.Close())
				image = next
			}
			ok(t, lockstep.Read(t.Context(), s, screen, image))
			ok(t, image.Close())
			equal(t, "pixel", screen[0], n+30)
		}
		frame(0)
		settled := dev.Memory()
		for n := range int32(10) {
			frame(n)
		}
		equal(t, "allocations", dev.Memory().Allocations, settled.Allocations)
		equal(t, "pinned bytes", dev.Memory().Pinned, settled.Pinned)
	})
}

func TestHundredThousandRoundsStayFlat(t *testing.T) {
	onEveryDriver(t, func(t *testing.T, dev *lockstep.Device) {
		add, s := kernelOf(t, dev, addSource), dev.Stream()
		total := must(lockstep.Alloc[int32](s, 1))
		rounds := 100_000
		if testing.Short() {
			rounds = 5000
		}
		run := func(n int) footprint {
			for range n { // and never a wait, which would tidy up
				b := must(lockstep.Alloc[int32](s, 64))
				ok(t, add.Launch(s, lockstep.Grid(1), b, total, int32(1)))
				ok(t, lockstep.Copy(s, total, must(b.Slice(0, 1))))
				ok(t, b.Close())
			}
			return measure()
		}
		before := run(rounds / 10)
		after := run(rounds - rounds/10)
		equal(t, "total", must(lockstep.Download(t.Context(), s, total))[0], int32(rounds))
		equal(t, "allocations", dev.Memory().Allocations, 2)
		// The race detector keeps its own memory for each page that the heap has ever used.
		swollen := !raceEnabled && after.resident > before.resident+32<<20
		if after.heap > before.heap+2<<20 || swollen || after.threads > before.threads+runtime.NumCPU()+2 {
			t.Errorf("grew from %+v to %+v", before, after)
		}
	})
}

type footprint struct{ heap, resident, threads int }

// measure gives no resident size or threads on a system without /proc.
func measure() footprint {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	f := footprint{heap: int(stats.HeapAlloc)}
	status, _ := os.ReadFile("/proc/self/status")
	for line := range strings.Lines(string(status)) {
		switch fields := strings.Fields(line); fields[0] {
		case "VmRSS:":
			f.resident = must(strconv.Atoi(fields[1])) << 10
		case "Threads:":
			f.threads = must(strconv.Atoi(fields[1]))
		}
	}
	return f
}

const endlessSource = `//lockstep:kernel
func spin(t kernel.Thread, x []uint32) {
	for n := x[0]; n != 1; n += 2 {
		x[1+t.X()] = n
	}
}`

func TestEndlessKernelOnTheCPU(t *testing.T) {
	for _, name := range []string{"cpu", "cpu:reference"} {
		t.Run(name, func(t *testing.T) {
			dev := devicetest.Open(t, name)
			spin, s := kernelOf(t, dev, endlessSource), dev.Stream()
			x := must(lockstep.Alloc[uint32](s, 1+4096))
			giveUp := func(s *lockstep.Stream) {
				ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
				defer cancel()
				_, err := lockstep.Download(ctx, s, x)
				fails(t, err, context.DeadlineExceeded)
			}

			ok(t, spin.Launch(s, lockstep.Grid(4096), x))
			ok(t, spin.Launch(s, lockstep.Grid(4096), x))
			giveUp(s)
			for range 3 {
				runtime.GC() // never returns if the kernel cannot be stopped for it
			}
			ok(t, s.Abort())
			fails(t, s.Sync(t.Context()), lockstep.ErrAborted, "spin")
			equal(t, "result after Abort", resultOf(t, dev, kernelOf(t, dev, constant("k", "7"))), 7)

			// Closing the device must stop it too, even with a stream waiting behind it.
			follower := must(dev.NewStream())
			ok(t, spin.Launch(s, lockstep.Grid(4096), x))
			ok(t, follower.Wait(must(s.Record())))
			giveUp(follower)
		})
	}
}

// eventually runs the garbage collector until something has happened.
func eventually(t *testing.T, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !happened(); runtime.GC() {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func TestForgottenBuffersAreReclaimed(t *testing.T) {
	onEveryDriver(t, func(t *testing.T, dev *lockstep.Device) {
		s := dev.Stream()
		kept := must(must(lockstep.Upload(s, []int{1, 2, 3})).Slice(2, 3)) // the view alone keeps it
		for range 40 {
			must(lockstep.Alloc[byte](s, 1<<20))
		}
		eventually(t, "the others are freed", func() bool { return dev.Memory().Buffers == 1 })
		equal(t, "kept", must(lockstep.Download(t.Context(), s, kept))[0], 3)
	}, lockstep.MemoryLimit(8<<20))
}

func TestForgottenBuffersDoNotWaitForTheHeapToGrow(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	dev := devicetest.Open(t, "cpu")
	for range 40 {
		must(lockstep.Alloc[byte](dev.Stream(), 32<<20))
	}
	if got := dev.Memory().Reserved; got > 512<<20 {
		t.Errorf("%d MiB are reserved", got>>20)
	}
}

// The buffers are never touched, so they cost the machine nothing.
func TestCPUSurvivesRunningOutOfMemory(t *testing.T) {
	runOut(t, []*lockstep.Device{devicetest.Open(t, "cpu"), devicetest.Open(t, "cpu")})
}

// runOut fills a device from two openings, so that it is the driver that refuses.
func runOut(t *testing.T, devices []*lockstep.Device) {
	size := devices[0].Info().MemoryBytes / 8
	var held []*lockstep.Buffer[byte]
	for {
		b, err := lockstep.Alloc[byte](devices[len(held)%2].Stream(), size)
		if err != nil {
			fails(t, err, lockstep.ErrOutOfMemory)
			break
		}
		if held = append(held, b); len(held) > 8 {
			t.Fatal("two devices together got more than there is")
		}
	}
	for _, b := range held {
		ok(t, b.Close())
	}
	ok(t, errors.Join(devices[0].Trim(t.Context()), devices[1].Trim(t.Context())))
	equal(t, "result", resultOf(t, devices[0], kernelOf(t, devices[0], constant("k", "7"))), 7)
}

func TestDriverThatRunsOutLate(t *testing.T) {
	r := new(rig)
	dev := r.open(t)
	ok(t, must(lockstep.Alloc[byte](dev.Stream(), 4096)).Close())

	r.starvedFills.Store(1)
	b := must(lockstep.Alloc[byte](dev.Stream(), 1024))
	equal(t, "reserved once the idle block has made room", dev.Memory().Reserved, 1024)
	ok(t, b.Close())

	r.starvedFills.Store(2)
	_, err := lockstep.Alloc[byte](dev.Stream(), 2048)
	fails(t, err, lockstep.ErrOutOfMemory)
	equal(t, "reserved after giving up", dev.Memory().Reserved, 0)
}

var exhaust = flag.Bool("exhaust", false, "let a test take all of a GPU's memory")

func TestGPUSurvivesRunningOutOfMemory(t *testing.T) {
	if !*exhaust {
		t.Skip("it would starve the GPU's other users; pass -exhaust")
	}
	for _, name := range []string{"cuda", "opencl"} {
		t.Run(name, func(t *testing.T) {
			devices := []*lockstep.Device{devicetest.Open(t, name), devicetest.Open(t, name)}
			if devices[0].Info().Kind != backend.GPU {
				t.Skip("it is no GPU")
			}
			runOut(t, devices)
		})
	}
}

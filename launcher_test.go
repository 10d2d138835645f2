package lockstep_test

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/testing/devicetest"
	"github.com/lockstep-go/lockstep/registry"
)

// register does what a generated file does.
func register(p registry.Program, decls string) *registry.Program {
	p.Files = []registry.File{{Name: "k_kernel.go", Text: preamble + decls}}
	return registry.RegisterProgram(&p)
}

const scaleSource = `
//lockstep:const
const Factor = 2

type pair struct{ a, b int32 }

//lockstep:kernel
func scale(t kernel.Thread, x []int32, by [6]int32) { x[t.X()] = Factor * by[5] }

//lockstep:kernel types=pair
func set[T any](t kernel.Thread, x []T, v T) { x[t.X()] = v }
`

type pair struct{ a, b int32 }

var (
	application = register(registry.Program{Name: "test/application", Likely: true}, scaleSource)
	library     = register(registry.Program{Name: "test/library", Library: true}, scaleSource)
	broken      = register(registry.Program{Name: "test/broken"}, constant("k", "undefined"))

	cornerLauncher = lockstep.NewLauncher(register(registry.Program{Name: "test/views"},
		"//lockstep:kernel\nfunc corner(t kernel.Thread, m kernel.View2[int32]) { m.Set(1, 1, 1) }"), "corner")
	scaleLauncher = lockstep.NewLauncher(application, "scale")
	setLauncher   = lockstep.NewLauncher(application, "set",
		lockstep.Instance{Name: "set[pair]", Types: []reflect.Type{reflect.TypeFor[pair]()}})
)

func scale(l *lockstep.Launcher, s *lockstep.Stream, threads int, x *lockstep.Buffer[int32], defs ...lockstep.Definition) error {
	c := lockstep.NewCall()
	lockstep.BufferArg(c, x)
	lockstep.ValueArg(c, [6]int32{5: 10})
	return l.Launch(s, lockstep.Grid(threads), c, defs...)
}

func scaled(t *testing.T, l *lockstep.Launcher, dev *lockstep.Device, defs ...lockstep.Definition) int32 {
	x := must(lockstep.Alloc[int32](dev.Stream(), 1))
	if err := scale(l, dev.Stream(), 1, x, defs...); err != nil {
		t.Error(err)
	}
	return must(lockstep.Download(t.Context(), dev.Stream(), x))[0]
}

func set[T any](s *lockstep.Stream, v T) (T, error) {
	x := must(lockstep.Alloc[T](s, 1))
	c := lockstep.NewCall()
	lockstep.TypeArg[T](c)
	lockstep.BufferArg(c, x)
	lockstep.ValueArg(c, v)
	err := setLauncher.Launch(s, lockstep.Grid(1), c)
	return must(lockstep.Download(context.Background(), s, x))[0], err
}

func TestGenericLauncher(t *testing.T) {
	type celsius float32
	s := devicetest.Open(t, "cpu").Stream()
	equal(t, "byte", must(set[byte](s, 200)), 200)
	equal(t, "complex", must(set(s, 1+2i)), 1+2i)
	equal(t, "named number", must(set[celsius](s, 36.5)), 36.5)
	equal(t, "declared", must(set(s, pair{1, 2})), pair{1, 2})
	_, err := set(s, [2]int32{})
	fails(t, err, lockstep.ErrArgument, "[2]int32", "types=")
}

func TestDefaultsReachApplicationsAndNotLibraries(t *testing.T) {
	dev := devicetest.Open(t, "cpu", lockstep.Defaults(
		lockstep.Define("Factor", 3), lockstep.Define("Unmatched", 1), lockstep.Define("REAL", "float"), lockstep.Prelude("// for C")))
	inLibrary := lockstep.NewLauncher(library, "scale")
	equal(t, "default", scaled(t, scaleLauncher, dev), 30)
	equal(t, "own", scaled(t, scaleLauncher, dev, lockstep.Define("Factor", 4)), 40)
	equal(t, "default again", scaled(t, scaleLauncher, dev), 30)
	equal(t, "library", scaled(t, inLibrary, dev), 20)
	equal(t, "library's own", scaled(t, inLibrary, dev, lockstep.Define("Factor", 5)), 50)
	for _, wrong := range []lockstep.Definition{lockstep.Define("factor", 4), lockstep.Define("Factor", true)} {
		if err := scale(scaleLauncher, dev.Stream(), 0, nil, wrong); !errors.Is(err, lockstep.ErrArgument) || !strings.Contains(err.Error(), "cannot define") {
			t.Errorf("a wrong definition gives %v", err)
		}
	}
	equal(t, "read back", fmt.Sprint(dev.Defaults()), `map[Factor:3 REAL:"float" Unmatched:1]`)
	equal(t, "in force", fmt.Sprint(must(dev.Program(t.Context(), application.Name)).Constants()), "map[Factor:3]")

	// An export stays what it was, whatever the defaults where it is loaded.
	export := lockstep.Exported(must(must(dev.Program(t.Context(), application.Name)).Export(t.Context())))
	elsewhere := devicetest.Open(t, "cpu", lockstep.Defaults(lockstep.Define("Factor", 9)))
	equal(t, "exported", fmt.Sprint(must(elsewhere.Build(t.Context(), export)).Constants()), "map[Factor:3]")
}

func TestKernelBuildsOncePerDevice(t *testing.T) {
	r := new(rig)
	for _, dev := range []*lockstep.Device{r.open(t), r.open(t)} {
		var wg sync.WaitGroup
		for range 32 {
			wg.Go(func() { equal(t, "result", scaled(t, scaleLauncher, dev), 20) })
		}
		wg.Wait()
		must(must(dev.Program(t.Context(), application.Name)).Kernel("scale"))
	}
	equal(t, "builds", r.fromText.Load(), 2)
}

func TestBuildsWithDefinitionsAreBounded(t *testing.T) {
	const kept, more = 256, 20
	r := new(rig)
	dev := r.open(t, lockstep.Profiling()) // whose timeline tells of every launch
	launch := func(factor int32) {
		equal(t, "result", scaled(t, scaleLauncher, dev, lockstep.Define("Factor", factor)), 10*factor)
	}
	x := must(lockstep.Alloc[int32](dev.Stream(), 1))
	g := must(dev.Stream().Capture(func(s *lockstep.Stream) error { return scale(scaleLauncher, s, 1, x, lockstep.Define("Factor", -1)) }))
	before := measure()
	for factor := range int32(kept + more) {
		launch(factor)
		launch(0)
	}
	equal(t, "builds", r.fromText.Load(), 1+kept+more)
	eventually(t, "the old builds are freed", func() bool { return r.programs.Load() == 1+kept })
	if each := (measure().heap - before.heap) / kept; each > 200<<10 {
		t.Errorf("each build keeps %d KiB", each>>10)
	}
	ok(t, g.Replay(dev.Stream()))
	holds(t, "the replay of a build that has made room", dev.Stream(), x, -10)
	launch(1)
}

func TestFailureIsRemembered(t *testing.T) {
	refusal, attempts := errors.New("the driver says no"), 0
	dev := (&rig{onBuild: func(backend.Source) error { attempts++; return refusal }}).open(t)
	for range 3 {
		fails(t, scale(scaleLauncher, dev.Stream(), 1, must(lockstep.Alloc[int32](dev.Stream(), 1))), refusal, "scale")
	}
	equal(t, "attempts", attempts, 1)
}

func TestLaunchAllocatesNothing(t *testing.T) {
	if raceEnabled {
		t.Skip("the race detector makes sync.Pool forget")
	}
	onEveryDriver(t, func(t *testing.T, dev *lockstep.Device) {
		s := dev.Stream()
		x := must(lockstep.Alloc[int32](s, 1<<18))
		allocations := func(runs, threads int) float64 {
			return testing.AllocsPerRun(runs, func() { check(scale(scaleLauncher, s, threads, x, lockstep.Define("Factor", 7))) })
		}
		allocations(2000, 1) // fills the queue, and the pools behind it
		if n := allocations(2000, 1); n > 0 {
			t.Errorf("%v allocations in a launch", n)
		}
		view := must(lockstep.NewView2(x, 2, 2))
		if n := testing.AllocsPerRun(2000, func() {
			c := lockstep.NewCall()
			lockstep.ViewArg(c, view)
			check(cornerLauncher.Launch(s, lockstep.Grid(1), c))
		}); n > 0 {
			t.Errorf("%v allocations in a launch with a view", n)
		}
		ok(t, s.Sync(t.Context()))
		if n := allocations(4, x.Len()); n > 32 {
			t.Errorf("%v allocations in a launch of %d threads", n, x.Len())
		}
	})
}

func TestProgramsAreListed(t *testing.T) {
	equal(t, "listed", slices.Contains(lockstep.Programs(), application.Name), true)
	var listing []string
	for _, sig := range must(lockstep.Signatures(t.Context(), lockstep.Registered(application.Name))) {
		listing = append(listing, sig.Name+" "+sig.Params[0].Layout)
	}
	equal(t, "kernels", strings.Join(listing, "; "), "scale int32; set[pair] struct{int32;int32}")
	_, err := lockstep.Signatures(t.Context(), lockstep.Registered("test/absent"))
	fails(t, err, lockstep.ErrArgument, "test/absent")
}

// warm returns the reports of a warm-up, and its error.
func warm(ctx context.Context, dev *lockstep.Device, opts lockstep.WarmOptions) ([]lockstep.WarmProgress, error) {
	var reports []lockstep.WarmProgress
	opts.Progress = func(p lockstep.WarmProgress) { reports = append(reports, p) }
	err := dev.Warm(ctx, opts)
	return reports, err
}

func TestWarmWeighsWhatIsNotCached(t *testing.T) {
	r, cache := new(rig), lockstep.CacheDir(t.TempDir())
	opts := lockstep.WarmOptions{Programs: []string{application.Name, library.Name}, LikelyOnly: true}
	equal(t, "result", scaled(t, scaleLauncher, r.open(t, cache)), 20) // caches one kernel of two

	dev := r.open(t, cache)
	reports := must(warm(t.Context(), dev, opts))
	equal(t, "reports", len(reports), 3)
	for i, p := range reports[1:] {
		equal(t, p.Kernel+" weighs something", p.Done > reports[i].Done, p.Kernel == "set[pair]")
	}
	equal(t, "done", reports[2].Done, reports[0].Total)
	equal(t, "result", scaled(t, scaleLauncher, dev), 20)
	equal(t, "builds from text", r.fromText.Load(), 2)
	equal(t, "builds from the cache", r.fromBinary.Load(), 1)

	equal(t, "work in the next run", must(warm(t.Context(), r.open(t, cache), opts))[0].Total, 0)
}

var byKind = register(registry.Program{Name: "test/kinds"}, `
//lockstep:kernel warm=cpu
func narrow(t kernel.Thread) {}

//lockstep:kernel warm=gpu types=int32
func wide[T any](t kernel.Thread) {}
`)

func TestWarmSkipsKernelsForOtherDevices(t *testing.T) {
	dev := devicetest.Open(t, "cpu")
	reports := must(warm(t.Context(), dev, lockstep.WarmOptions{Programs: []string{byKind.Name}}))
	equal(t, "reports", len(reports), 2)
	equal(t, "the kernel built", reports[1].Kernel, "narrow")
	must(must(dev.Program(t.Context(), byKind.Name)).Kernel("wide[int32]"))
}

func TestWarmReturnsAllFailures(t *testing.T) {
	refusal := errors.New("the driver says no")
	r := &rig{onBuild: func(src backend.Source) error {
		if strings.HasSuffix(src.Name, "scale") {
			return refusal
		}
		return nil
	}}
	_, err := warm(t.Context(), r.open(t), lockstep.WarmOptions{Programs: []string{application.Name, broken.Name, "test/absent", library.Name}})
	fails(t, err, refusal, "test/application.scale", "test/library.scale", "test/broken", "test/absent")
	_, isSource := errors.AsType[*lockstep.SourceError](err)
	equal(t, "holds the source error", isSource, true)
	equal(t, "other kernels built", r.fromText.Load(), 2)
}

func TestCancelledBuildsSpoilNothing(t *testing.T) {
	for name, build := range map[string]func(context.Context, *lockstep.Device) error{
		"Warm": func(ctx context.Context, dev *lockstep.Device) error {
			return dev.Warm(ctx, lockstep.WarmOptions{Programs: []string{application.Name}})
		},
		"Build": func(ctx context.Context, dev *lockstep.Device) error {
			_, err := dev.Build(ctx, lockstep.Registered(application.Name))
			return err
		},
	} {
		t.Run(name, func(t *testing.T) {
			ctx, cancel := context.WithCancel(t.Context())
			stuck := make(chan struct{})
			dev := (&rig{onBuild: func(backend.Source) error { cancel(); <-stuck; return nil }}).open(t)
			fails(t, build(ctx, dev), context.Canceled)
			close(stuck)
			equal(t, "result", scaled(t, scaleLauncher, dev), 20)
		})
	}
}

func ExampleDevice_Warm() {
	dev := must(lockstep.Open("cpu"))
	defer dev.Close()

	var last lockstep.WarmProgress
	check(dev.Warm(context.Background(), lockstep.WarmOptions{
		LikelyOnly: true,
		Progress:   func(p lockstep.WarmProgress) { last = p },
	}))
	fmt.Printf("%d%%\n", 100*last.Done/last.Total)
	// Output: 100%
}

package program_test

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/runtime/errs"
	"github.com/lockstep-go/lockstep/internal/runtime/launch"
	"github.com/lockstep-go/lockstep/internal/runtime/program"
	"github.com/lockstep-go/lockstep/internal/runtime/queue"
	"github.com/lockstep-go/lockstep/internal/runtime/recipe"
	rt "github.com/lockstep-go/lockstep/internal/testing/runtimetest"
	"github.com/lockstep-go/lockstep/registry"
)

var marking = &registry.Program{Name: "p", Files: []registry.File{{Name: "p_kernel.go", Text: `package p

import "github.com/lockstep-go/lockstep/kernel"

//lockstep:kernel
func mark(t kernel.Thread, x []uint8) { x[t.X()] = 1 }

//lockstep:kernel
func markInGroups(t kernel.Thread, x []uint8) { t.Barrier(); x[t.X()] = 1 }
`}}}

// A gpu builds Go kernels with their variants, and notes which entry points run.
type gpu struct {
	rt.Driver
	ownCache bool
	limits   map[bool]int // the largest group, of a variant and of the general code

	programs *program.Device
	stream   queue.Handle
	mu       sync.Mutex
	ran      string
	group    int
}

func (g *gpu) open(t *testing.T, cacheDir string) *gpu {
	queues := rt.Open(t, &g.Driver)
	g.stream, _ = rt.NewQueue(queues)
	queues.Driver = g
	g.programs = program.NewDevice(&launch.Device{Info: rt.Info, Queues: queues, Log: queues.Timelines.Log}, recipe.Settings{}, cacheDir)
	t.Cleanup(func() { rt.OK(t, g.programs.Close()) })
	return g
}

func (g *gpu) Traits() backend.Traits {
	return backend.Traits{Variants: backend.GPUVariants, OwnCache: g.ownCache}
}

func (*gpu) Lower(m backend.Module) (backend.Source, error) {
	text, err := m.PTX(backend.PTXTarget{Capability: 90})
	return backend.Source{Language: backend.PTX, Text: text, Module: m}, err
}

func (g *gpu) Build(ctx context.Context, src backend.Source) (backend.Program, error) {
	if n := strings.Count(src.Text, ".entry"); n != 1 {
		return nil, errors.New("the source has more than one entry point")
	}
	p, err := g.Driver.Build(ctx, src)
	if err != nil {
		return nil, err
	}
	isVariant, k := strings.HasPrefix(src.Module.Signatures()[0].Symbol, "v"), p.(*rt.Program).Only
	k.About.MaxGroupSize = rt.Info.MaxGroupSize
	if limit, ok := g.limits[isVariant]; ok {
		k.About.MaxGroupSize = limit
	}
	k.Run = func(l *backend.Launch) {
		g.mu.Lock()
		defer g.mu.Unlock()
		if g.ran, g.group = "general", l.Group[0]; isVariant {
			g.ran = "variant"
		}
	}
	return p, nil
}

// launch runs a kernel on a buffer of 256 bytes, so more threads fail every guard.
func (g *gpu) launch(ctx context.Context, kernel string, shape launch.Shape) error {
	k, err := g.programs.Bind(ctx, new(program.NewLauncher(marking, kernel, nil)), nil, nil)
	if err != nil {
		return err
	}
	var c launch.Call
	x, h := rt.Buffer(g.stream, slices.Repeat([]byte{0}, 256)...), g.stream
	defer x.Close()
	c.AddBuffer(reflect.TypeFor[uint8](), x)
	h.Context = ctx
	return k.Launch(&h, &shape, &c)
}

// mark returns what ran, and how many builds from text there have been.
func (g *gpu) mark(t *testing.T, threads int) []any {
	t.Helper()
	rt.OK(t, g.launch(t.Context(), "mark", grid(threads)))
	return []any{g.ran, int(g.Builds.Load())}
}

func TestLaunchBuildsOnlyWhatItRuns(t *testing.T) {
	g := new(gpu).open(t, "")
	rt.Equal(t, "no threads", g.mark(t, 0), []any{"", 0})
	var wg sync.WaitGroup
	for range 8 {
		wg.Go(func() {
			if err := g.launch(t.Context(), "mark", grid(256)); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	rt.Equal(t, "within the buffer", g.mark(t, 256), []any{"variant", 1})
	rt.Equal(t, "past it", g.mark(t, 512), []any{"general", 2})
	rt.Equal(t, "within it again", g.mark(t, 256), []any{"variant", 2})
}

func TestWarmLeavesNoEntryPointToBuild(t *testing.T) {
	dir := t.TempDir()
	warm := func(g *gpu) (total int) {
		rt.OK(t, g.programs.Warm(t.Context(), []*registry.Program{marking}, func(p program.Progress) { total = p.Total }))
		return total
	}
	first := new(gpu).open(t, dir)
	first.mark(t, 256)
	rt.Equal(t, "work after a launch", warm(first) > 0, true)
	builds := int(first.Builds.Load())
	rt.Equal(t, "the same run", first.mark(t, 512), []any{"general", builds})

	later := new(gpu).open(t, dir)
	rt.Equal(t, "a later run", [][]any{later.mark(t, 256), later.mark(t, 512)}, [][]any{{"variant", 0}, {"general", 0}})
	rt.Equal(t, "work and builds left", []int{warm(later), int(later.Builds.Load())}, []int{0, 0})
}

func TestKernelByNameIsBuiltWhole(t *testing.T) {
	g := new(gpu).open(t, "")
	rt.Must(rt.Must(g.programs.Shared(t.Context(), marking, nil)).Kernel(t.Context(), "mark"))
	builds := int(g.Builds.Load())
	rt.Equal(t, "launches", [][]any{g.mark(t, 256), g.mark(t, 512)}, [][]any{{"variant", builds}, {"general", builds}})
}

func TestDriverWithItsOwnCache(t *testing.T) {
	dir := t.TempDir()
	open := func() *gpu { return (&gpu{ownCache: true}).open(t, dir) }
	open().mark(t, 256)
	rt.Equal(t, "after a launch", open().mark(t, 256), []any{"variant", 1})
	rt.OK(t, open().programs.Warm(t.Context(), []*registry.Program{marking}, nil))
	rt.Equal(t, "after a warm-up", open().mark(t, 256), []any{"variant", 0})
}

func TestLaunchStopsWaitingForItsBuild(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	stuck := make(chan struct{})
	g := new(gpu).open(t, "")
	g.Reject = func(backend.Source) error { cancel(); <-stuck; return nil }
	rt.Fails(t, g.launch(ctx, "mark", grid(256)), context.Canceled)
	close(stuck)
	rt.Equal(t, "the next launch", g.mark(t, 256), []any{"variant", 1})
}

func TestFailedEntryPointIsRemembered(t *testing.T) {
	g := new(gpu).open(t, "")
	g.mark(t, 256)
	refusal, attempts := errors.New("the driver says no"), 0
	g.Reject = func(backend.Source) error { attempts++; return refusal }
	for range 2 {
		rt.Fails(t, g.launch(t.Context(), "mark", grid(512)), refusal)
	}
	rt.Equal(t, "attempts", attempts, 1)
	rt.Equal(t, "the one that was built", g.mark(t, 256), []any{"variant", 1})
}

func TestGroupsSuitTheEntryPointOnceBuilt(t *testing.T) {
	g := (&gpu{limits: map[bool]int{true: 32, false: 64}}).open(t, "")
	run := func(kernel string, shape launch.Shape) []any {
		rt.OK(t, g.launch(t.Context(), kernel, shape))
		return []any{g.ran, g.group}
	}
	for range 2 {
		rt.Equal(t, "free groups", run("mark", grid(256)), []any{"variant", 32})
		rt.Equal(t, "free groups past the buffer", run("mark", grid(512)), []any{"general", 64})
		rt.Fails(t, g.launch(t.Context(), "markInGroups", grid(256).Group(128)), backend.ErrUnsupported, "at most 64 threads")
		rt.Equal(t, "groups of 64", run("markInGroups", grid(256).Group(64)), []any{"general", 64})
		rt.Equal(t, "groups of 32", run("markInGroups", grid(256).Group(32)), []any{"variant", 32})
	}
}

func TestClosingFreesEveryEntryPoint(t *testing.T) {
	g := new(gpu).open(t, "")
	g.mark(t, 256)
	g.mark(t, 512)
	before := g.Open()
	rt.OK(t, g.programs.Close())
	rt.Equal(t, "programs freed", before-g.Open(), 2)
	rt.Fails(t, g.launch(t.Context(), "mark", grid(256)), errs.ErrClosed)
}

func grid(threads int) (s launch.Shape) {
	s.SetGrid([]int{threads})
	return s
}

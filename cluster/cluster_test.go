package cluster_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"sync"
	"testing"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/cluster"
	"github.com/lockstep-go/lockstep/registry"
)

// A rank is one rank of a scenario. Its methods end the scenario by a panic, which play turns into an error.
type rank struct {
	*cluster.Comm
	ctx    context.Context
	s      *lockstep.Stream
	random *rand.Rand // the same on all ranks
}

type stop struct{ error }

// shared is one device for many ranks, which saves building its kernels for each.
var shared = sync.OnceValue(func() *lockstep.Device { return must(lockstep.Open("cpu")) })

// play runs a scenario on the ranks' devices, or with no names on the shared one.
func play(devices string, scenario func(*rank)) func(context.Context, *cluster.Comm) error {
	return func(ctx context.Context, c *cluster.Comm) (err error) {
		defer func() {
			if failure := recover(); failure != nil {
				err = failure.(stop).error
			}
		}()
		var dev *lockstep.Device
		if devices == "" {
			dev = shared()
		} else {
			dev = must(c.Open(devices, lockstep.CacheDir("")))
			defer dev.Close()
		}
		s := must(dev.NewStream())
		defer s.Close()
		scenario(&rank{c, ctx, s, rand.New(rand.NewPCG(1, uint64(c.Size())))})
		return nil
	}
}

func check(err error) {
	if err != nil {
		panic(stop{err})
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

func equal[T any](what string, got, want T) {
	if !reflect.DeepEqual(got, want) {
		check(fmt.Errorf("%s is %.300s, want %.300s", what, fmt.Sprint(got), fmt.Sprint(want)))
	}
}

func upload[T any](r *rank, data []T) *lockstep.Buffer[T] { return must(lockstep.Upload(r.s, data)) }
func alloc[T any](r *rank, n int) *lockstep.Buffer[T]     { return must(lockstep.Alloc[T](r.s, n)) }

func holds[T comparable](r *rank, what string, b *lockstep.Buffer[T], want []T) {
	if got := must(lockstep.Download(r.ctx, r.s, b)); !slices.Equal(got, want) {
		equal(what, got, want)
	}
}

// count returns n numbers from first up.
func count(first, n int) []int32 {
	s := make([]int32, n)
	for i := range s {
		s[i] = int32(first + i)
	}
	return s
}

// cut divides n elements at random places, some of which coincide or lie at the ends.
func (r *rank) cut(n, parts int) []int {
	cuts := []int{0, n}
	for range parts - 1 {
		at := r.random.IntN(n + 1)
		if r.random.IntN(4) == 0 {
			at = cuts[r.random.IntN(len(cuts))]
		}
		cuts = append(cuts, at)
	}
	slices.Sort(cuts)
	return cuts
}

// shareOf returns this rank's share of an array, for some cuts.
func shareOf[T any](r *rank, whole []T, cuts []int) *lockstep.Buffer[T] {
	return upload(r, whole[cuts[r.Rank()]:cuts[r.Rank()+1]])
}

// scenarios succeed on any number of ranks.
var scenarios = map[string]func(*rank){
	"ring": ring, "halves": halves, "goroutines": goroutines, "collectives": collectives, "sums": sums, "extremes": extremes,
	"allReduce": allReduce, "halos": halos, "flatten": flatten,
}

func TestScenarios(t *testing.T) {
	for name, scenario := range scenarios {
		for _, ranks := range []int{1, 2, 3, 6} {
			t.Run(fmt.Sprint(name, "/", ranks), func(t *testing.T) {
				t.Parallel()
				if err := cluster.RunLocal(t.Context(), ranks, play("", scenario)); err != nil {
					t.Error(err)
				}
			})
		}
	}
}

// A distant backend is the CPU, with memory that seems out of the host's reach, as a GPU's is.
type distant struct{ backend.Backend }

func (distant) Name() string { return "distant" }

func (d distant) Devices() ([]backend.DeviceInfo, error) {
	infos, err := d.Backend.Devices()
	infos[0].ID, infos[0].Unlisted = "distant:0", true
	return infos[:1], err
}

func (d distant) Open(index int, opts backend.Options) (backend.Device, error) {
	dev, err := d.Backend.Open(index, opts)
	return struct{ backend.Device }{dev}, err
}

func TestThroughPinnedMemory(t *testing.T) {
	cpu, _ := registry.Backend("cpu")
	registry.RegisterBackend(distant{cpu})
	for _, scenario := range []func(*rank){ring, collectives} {
		if err := cluster.RunLocal(t.Context(), 3, play("distant:0,cpu", scenario)); err != nil {
			t.Error(err)
		}
	}
}

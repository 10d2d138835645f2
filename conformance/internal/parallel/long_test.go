package parallel

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/conformance/internal/check"
	"github.com/lockstep-go/lockstep/internal/testing/devicetest"
	lib "github.com/lockstep-go/lockstep/kernelsrc/parallel"
)

var seeds = flag.Int("seeds", 0, "on how many sets of random segments to run the checks of the functions that end in Each")

// randomCuts has one cut of each kind, with lengths on and around those at which the library changes kernels.
func randomCuts(seed uint64) func(*check.T) []cut {
	return func(t *check.T) []cut {
		r := rand.New(rand.NewPCG(seed, 4))
		length := func(levels int) int {
			n := 1 << r.IntN(levels)
			return []int{n - 1, n, n + 1, r.IntN(2 * n), 3 * n / 2}[r.IntN(5)]
		}
		lengths := func() (all []int) {
			levels := 1 + r.IntN(16)
			for total := 0; total < 20000 && len(all) < 300; total += all[len(all)-1] {
				all = append(all, length(levels))
			}
			return all
		}
		long, tall, gap := length(16), length(16), r.IntN(2)
		wide := 1 + r.IntN(min(30000/(tall+1)+2, 5000))
		return []cut{
			rowsOf(1+r.IntN(min(30000/(long+1)+2, 300)), long, long+gap), columnsOf(tall, wide, wide+gap),
			offsetsOf[uint32](t, r.IntN(2)*length(15), lengths()...), runsOf(t, r.IntN(3), lengths()...),
		}
	}
}

func anyTop[T lib.Number](t *check.T, c cut) {
	r := rand.New(rand.NewPCG(uint64(c.n), 5))
	k := []int{1, 2, 33, 1025, 2048, 2049}[r.IntN(6)]
	checkTop(t, c, specials[T](c), min(k, 1+30000/(len(c.segments)+1)), lib.Order(r.IntN(2)))
}

// TestRandomSegments has more shapes and types than conformance has time for.
func TestRandomSegments(t *testing.T) {
	if *seeds == 0 {
		t.Skip("needs -seeds")
	}
	devicetest.Each(t, func(t *testing.T, dev *lockstep.Device) {
		for name, checks := range map[string][]func(*check.T, cut){
			"sum":        {sumsOfEach[float32], sumsOfEach[float64], sumsOfEach[int8]},
			"dot":        {dotsOfEach[float32], dotsOfEach[float64], dotsOfEach[uint32]},
			"extreme":    {extremesOfEach[float32], extremesOfEach[float64], extremesOfEach[int16]},
			"scan":       {scansOfEach[float32], scansOfEach[float64], scansOfEach[int]},
			"exact-sum":  {exactSumsOfEach[float32], exactSumsOfEach[float64]},
			"exact-scan": {exactScansOfEach[float32], exactScansOfEach[float64]},
			"sort":       {sortsOfEach[float32], sortsOfEach[float64], sortsOfEach[uint8]},
			"argsort":    {argSortsOfEach[float32], argSortsOfEach[int64]},
			"top":        {anyTop[float32], anyTop[float64], anyTop[int8]},
		} {
			t.Run(name, func(t *testing.T) {
				for seed := range *seeds {
					c := check.Case{Name: fmt.Sprint("seed ", seed), Run: onCuts(randomCuts(uint64(seed)), checks[seed%len(checks)])}
					for _, failure := range check.Run(t.Context(), dev, &check.Programs{}, c).Failures {
						t.Errorf("%s: %s", c.Name, failure)
					}
				}
			})
		}
	})
}

package randkernel

import (
	"math"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/lockstep-go/lockstep/internal/testing/devicetest"
	"github.com/lockstep-go/lockstep/internal/testing/randkernel/grammar"
	"github.com/lockstep-go/lockstep/internal/testing/randkernel/trial"
)

// A share counts how often something held.
type share struct{ yes, all int }

func (s *share) add(yes bool) {
	if s.all++; yes {
		s.yes++
	}
}

func (s share) want(t *testing.T, what string, least, most float64) {
	t.Helper()
	percent := 100 * float64(s.yes) / float64(s.all)
	t.Logf("%s: %d of %d, %.0f%%", what, s.yes, s.all, percent)
	if math.IsNaN(percent) || percent < least || percent > most {
		t.Errorf("%s: want %v%% to %v%%", what, least, most)
	}
}

func TestValuesReachTheOutput(t *testing.T) {
	dev, r := devicetest.Open(t, "cpu"), rand.New(rand.NewPCG(1, 2))
	var computed, noticed share
	for _, c := range generate(seeds(t, 50)) {
		wrong, trap := c.Mutants(r)
		o := Run(t.Context(), dev, []grammar.Case{c, wrong.Renamed(c.Name + "w"), trap.Renamed(c.Name + "t")})
		for _, outcome := range o {
			if symptomOf(outcome) != "" {
				t.Fatal(outcome)
			}
		}
		if o[0].Faulted() {
			continue
		}
		if computed.add(o[2] != o[0]); o[2] != o[0] {
			noticed.add(o[1] != o[0])
		}
	}
	computed.want(t, "expressions that some thread computes", 60, 100)
	noticed.want(t, "of those, ones that change the output when wrong", 60, 100)
}

func TestValuesDoNotDecay(t *testing.T) {
	dev := devicetest.Open(t, "cpu")
	var zero, nan share
	for _, c := range generate(seeds(t, 50)) {
		prog, err := build(t.Context(), dev, c)
		if err != nil {
			t.Fatal(err)
		}
		defer prog.Close()
		k, err := prog.Kernel(c.Name + c.TypeArgs)
		if err != nil {
			t.Fatal(err)
		}
		_, err = c.Launch.Run(elemTypes(c.Launch), func(values []reflect.Value) (*trial.Fault, error) {
			var before []reflect.Value
			for _, v := range values {
				if v.Kind() == reflect.Slice {
					v = reflect.AppendSlice(reflect.Zero(v.Type()), v)
				}
				before = append(before, v)
			}
			fault, err := launch(t.Context(), dev.Stream(), k, c.Launch, values)
			for i, arg := range c.Launch.Args {
				for j := range min(arg.Len, 64) { // so that no one long buffer decides the count
					// Hashes are uint64, and would flatter the count.
					if v := values[i].Index(j); arg.Type != "uint64" && (v.CanInt() || v.CanUint() || v.CanFloat()) && !same(v, before[i].Index(j)) {
						if zero.add(v.IsZero()); v.CanFloat() {
							nan.add(math.IsNaN(v.Float()))
						}
					}
				}
			}
			return fault, err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	zero.want(t, "stored numbers that are zero", 0, 25)
	nan.want(t, "stored floats that are NaN", 0, 25)
}

func same(a, b reflect.Value) bool {
	return a.Equal(b) || a.CanFloat() && math.IsNaN(a.Float()) && math.IsNaN(b.Float())
}

package randkernel

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/testing/randkernel/grammar"
	"github.com/lockstep-go/lockstep/internal/testing/randkernel/trial"
	"github.com/lockstep-go/lockstep/internal/testing/randkernel/twin"
)

// Reduce returns a small case on which dev disagrees with ref as it does on c.
// When ctx ends, it returns the smallest so far.
func Reduce(ctx context.Context, dev, ref *lockstep.Device, c grammar.Case) grammar.Case {
	symptom := symptomOf(runOne(ctx, dev, c))
	return grammar.Reduce(c, func(candidates []grammar.Case) int {
		return slices.IndexFunc(candidates, func(c grammar.Case) bool {
			want := runOne(ctx, ref, c)
			if symptomOf(want) != "" {
				return false
			}
			got := runOne(ctx, dev, c)
			return got != want && symptomOf(got) == symptom && ctx.Err() == nil
		})
	})
}

// ReduceByTwin is like [Reduce] for a disagreement with the twin itself. It is
// much slower, unless the outcome on dev is an error.
func ReduceByTwin(ctx context.Context, dev *lockstep.Device, judge *twin.Judge, c grammar.Case) grammar.Case {
	const batchSize = 12 // twins to a run of the Go compiler
	symptom := symptomOf(runOne(ctx, dev, c))
	return grammar.Reduce(c, func(candidates []grammar.Case) int {
		var batch []grammar.Case
		var got []trial.Outcome
		var indexes []int
		for i, c := range candidates {
			if _, err := judge.Twin(c.Name, c.Source(), c.MayFault); err == nil && ctx.Err() == nil {
				if o := runOne(ctx, dev, c); symptomOf(o) == symptom {
					if symptom != "" {
						return i
					}
					batch, got, indexes = append(batch, c.Renamed(fmt.Sprint(c.Name, "n", i))), append(got, o), append(indexes, i)
				}
			}
			if len(batch) == batchSize || i == len(candidates)-1 && len(batch) > 0 {
				wants, _ := judge.Run(ctx, batch) // an error leaves none
				for j, want := range wants {
					if got[j] != want {
						return indexes[j]
					}
				}
				batch, got, indexes = nil, nil, nil
			}
		}
		return -1
	})
}

func runOne(ctx context.Context, dev *lockstep.Device, c grammar.Case) trial.Outcome {
	return Run(ctx, dev, []grammar.Case{c})[0]
}

var particulars = regexp.MustCompile(`(?s)[0-9]+|\n.*`)

// symptomOf returns what stays of an error while its case shrinks, or nothing
// if o is no error.
func symptomOf(o trial.Outcome) string {
	if !strings.HasPrefix(string(o), errorPrefix) {
		return ""
	}
	return particulars.ReplaceAllString(string(o), "")
}

package main

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// A series has a figure for each round of a measurement. It is nil if a side is missing.
type series []float64

func (s series) quantile(p float64) float64 {
	return stat.Quantile(p, stat.Empirical, slices.Sorted(slices.Values(s)), nil)
}

func (s series) median() float64 { return s.quantile(0.5) }

// over divides round by round, so that what slows a whole round cancels.
func (s series) over(d series) series {
	if s == nil || d == nil {
		return nil
	}
	quotients := make(series, len(s))
	for i := range s {
		quotients[i] = s[i] / d[i]
	}
	return quotients
}

func (s series) times(factor float64) series {
	products := slices.Clone(s)
	for i := range products {
		products[i] *= factor
	}
	return products
}

// faster returns the times with the lower median, or the only ones.
func faster(a, b series) series {
	if a == nil || b != nil && b.median() < a.median() {
		return b
	}
	return a
}

// geometricMean averages the rows round by round.
func geometricMean(rows []series) series {
	if len(rows) == 0 {
		return nil
	}
	mean := slices.Repeat(series{1}, len(rows[0]))
	for _, row := range rows {
		if row == nil {
			return nil
		}
		for i, ratio := range row {
			mean[i] *= math.Pow(ratio, 1/float64(len(rows)))
		}
	}
	return mean
}

// absent is the cell of a side that took no part.
const absent = "-"

// figure formats a ratio, with enough digits to tell small ones apart.
func figure(ratio float64) string {
	if ratio < 0.1 {
		return fmt.Sprintf("%.2g", ratio)
	}
	return fmt.Sprintf("%.2f", ratio)
}

// ratio formats the median, and half the distance between the quartiles.
func (s series) ratio() string {
	if s == nil {
		return absent
	}
	return fmt.Sprintf("%s ±%.2f", figure(s.median()), (s.quantile(0.75)-s.quantile(0.25))/2)
}

// duration formats the median of times in seconds.
func (s series) duration() string {
	if s == nil {
		return absent
	}
	t := s.median()
	for _, unit := range []string{"s", "ms", "µs"} {
		if t >= 0.9995 {
			return fmt.Sprintf("%.3g %s", t, unit)
		}
		t *= 1000
	}
	return fmt.Sprintf("%.3g ns", t)
}

package main

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/lockstep-go/lockstep/internal/testing/devicetest"
)

func answer(t *testing.T, devices []string, paths, chunk int) string {
	t.Helper()
	var out strings.Builder
	if err := run(t.Context(), &out, devices, paths, chunk); err != nil {
		t.Fatal(err)
	}
	_, price, _ := strings.Cut(out.String(), "price ")
	return price
}

func TestAnySplit(t *testing.T) {
	all := []string{"cpu:check"}
	for _, dev := range devicetest.All(t) {
		all = append(all, dev.Info().ID)
	}
	if alone, shared := answer(t, []string{"cpu"}, 5000, 5000), answer(t, all, 5000, 333); alone != shared {
		t.Errorf("the price is %s on one device and %s on all", alone, shared)
	}
}

// An option on the geometric average has a formula, and is worth a little less.
// Kemna and Vorst (1990) bound the gap by the difference of the expected averages.
func TestPrice(t *testing.T) {
	var price, deviation float64
	if _, err := fmt.Sscanf(answer(t, []string{"cpu"}, 1<<20, 1<<18), "%g ± %g", &price, &deviation); err != nil {
		t.Fatal(err)
	}
	const n = months
	spot, strike, rate, sigma := float64(call.price), float64(call.strike), float64(call.rate), float64(call.volatility)
	mean, variance := math.Log(spot)+(rate-sigma*sigma/2)*(n+1)/(2*n), sigma*sigma*(n+1)*(2*n+1)/(6*n*n)
	normal := func(x float64) float64 { return math.Erfc(-x/math.Sqrt2) / 2 }
	d := (mean - math.Log(strike)) / math.Sqrt(variance)
	geometric, arithmetic := math.Exp(mean+variance/2), 0.0
	for month := 1.0; month <= n; month++ {
		arithmetic += spot * math.Exp(rate*month/n) / n
	}
	least := math.Exp(-rate) * (geometric*normal(d+math.Sqrt(variance)) - strike*normal(d))
	if most := least + math.Exp(-rate)*(arithmetic-geometric); price-3*deviation < least || price+3*deviation > most {
		t.Errorf("the price is %v ± %v, and must lie between %v and %v", price, deviation, least, most)
	}
}

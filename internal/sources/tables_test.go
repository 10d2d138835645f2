package sources

import (
	"math"
	"strings"
	"testing"
)

func TestCheckSeesEveryWrite(t *testing.T) {
	array, slice, empty := [3]float64{math.NaN()}, []int16{1, 2, 3}, []int(nil)
	RegisterTable("p.array", &array)
	RegisterTable("p.slice", &slice)
	RegisterTable("p.empty", &empty)
	all := LookupTables([]string{"p.array", "p.slice", "p.empty", "p.unregistered"})
	for _, c := range []struct {
		table string
		write func()
	}{
		{"p.array", func() { array[2] = math.Copysign(0, -1) }},
		{"p.slice", func() { slice[2]++ }},
		{"p.slice", func() { slice = slice[:2] }},
		{"p.slice", func() { slice = nil }},
		{"p.empty", func() { empty = []int{0} }},
	} {
		array[2], slice, empty = 0, []int16{1, 2, 3}, nil
		if err := all.Check(); err != nil {
			t.Errorf("with the initial values: %v", err)
		}
		c.write()
		if err := all.Check(); err == nil || !strings.Contains(err.Error(), c.table) {
			t.Errorf("after a write to %s: %v", c.table, err)
		}
	}
	if n := testing.AllocsPerRun(10, func() { _ = all[:2].Check() }); n != 0 {
		t.Errorf("a check allocates %v times", n)
	}
}

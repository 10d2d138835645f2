package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/lockstep-go/lockstep/internal/testing/devicetest"
	"github.com/lockstep-go/lockstep/kernel/krand"
)

func TestCounts(t *testing.T) {
	var out strings.Builder
	if err := run(t.Context(), &out, devicetest.Open(t, "opencl")); err != nil {
		t.Fatal(err)
	}
	var want [levels]int
	r := krand.New(seed, 0)
	for range count {
		p := r.Uint32()
		want[(77*(p&255)+150*(p>>8&255)+29*(p>>16&255)+128)>>8*levels/256]++
	}
	if !strings.HasSuffix(out.String(), fmt.Sprintln(want)) {
		t.Errorf("got %s, want %v", &out, want)
	}
}

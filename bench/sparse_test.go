package main

import (
	"os/exec"
	"testing"

	"github.com/lockstep-go/lockstep/bench/peers"
	"github.com/lockstep-go/lockstep/internal/testing/devicetest"
)

func TestSparseProductsAgreeWithPlainGo(t *testing.T) {
	s := devicetest.Open(t, "cpu").Stream()
	for _, row := range sparseRows {
		if _, err := sparseProducts[float32](t.Context(), verifyOnly, s, true, nil, row, 1024); err != nil {
			t.Errorf("%s: %v", row.name, err)
		}
	}
}

func TestCGTakesSciPysIterations(t *testing.T) {
	const side = 20
	if err := exec.CommandContext(t.Context(), "python3", "-c", "import scipy").Run(); err != nil {
		t.Skip("no python3 with SciPy:", err)
	}
	theirs, err := peers.SolvePoisson(t.Context(), "scipy", side, 1)
	if err != nil {
		t.Fatal(err)
	}
	ours, err := solvePoisson(t.Context(), devicetest.Open(t, "cpu").Stream(), side, 1)
	if err != nil || ours[0].Iterations != theirs[0].Iterations {
		t.Errorf("got %v and %v, and SciPy %v", ours, err, theirs)
	}
}

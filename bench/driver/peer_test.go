package driver

import (
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"time"
)

//go:embed peer/peer.c
var peerSource []byte

// startPeer builds and starts the C program. The function that it returns makes
// one request of it, and gives the time that the program measured.
func startPeer(b *testing.B, maxBytes int) func(b *testing.B, verb string, n int) time.Duration {
	if _, err := exec.LookPath("nvcc"); err != nil {
		b.Skipf("the C peer is missing: %v", err)
	}
	program := filepath.Join(b.TempDir(), "peer")
	must(b, os.WriteFile(program+".c", peerSource, 0o600))
	if out, err := exec.CommandContext(b.Context(), "nvcc", "-O3", "-o", program, program+".c", "-lcuda").CombinedOutput(); err != nil {
		b.Fatalf("building the C peer: %v\n%s", err, out)
	}

	cmd := exec.CommandContext(b.Context(), program, strconv.Itoa(maxBytes))
	cmd.Stderr = os.Stderr
	requests, err := cmd.StdinPipe()
	must(b, err)
	answers, err := cmd.StdoutPipe()
	must(b, err)
	must(b, cmd.Start())
	b.Cleanup(func() { _ = cmd.Wait() }) // the end of the context has killed it
	return func(b *testing.B, verb string, n int) (took time.Duration) {
		_, err := fmt.Fprintln(requests, verb, n)
		must(b, err)
		_, err = fmt.Fscanln(answers, &took)
		must(b, err)
		return took
	}
}

// compare runs two timings in turn, after a round for warming up. It returns the
// median of each in seconds, and of their ratio.
func compare(b *testing.B, first, second func() time.Duration) (firstTook, secondTook, ratio float64) {
	first()
	second()
	var firsts, seconds, ratios []float64
	for b.Loop() {
		f, s := first().Seconds(), second().Seconds()
		firsts, seconds, ratios = append(firsts, f), append(seconds, s), append(ratios, f/s)
	}
	b.ReportMetric(0, "ns/op") // the sum of the two means nothing
	return median(firsts), median(seconds), median(ratios)
}

func median(values []float64) float64 {
	slices.Sort(values)
	return values[len(values)/2]
}

func must(b *testing.B, err error) {
	if err != nil {
		b.Helper()
		b.Fatal(err)
	}
}

package mathtest

import (
	"flag"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/testing/devicetest"
)

var exhaustive = flag.Bool("exhaustive", false, "run the tests that try all 2^32 float32 arguments")

// TestSweepDigests holds each device to the recorded results for every float32.
func TestSweepDigests(t *testing.T) {
	needExhaustive(t)
	devicetest.Each(t, func(t *testing.T, dev *lockstep.Device) {
		for _, f := range sweepable() {
			t.Run(f.Name, func(t *testing.T) {
				checkDigest(t, sweep(t, dev, f.Name, nil), recorded[f.Name].sweep)
			})
		}
		t.Run("kmath.Sincos", func(t *testing.T) {
			checkDigest(t, sweep(t, dev, "kmath.Sincos", nil), recorded["kmath.Sin"].sweep+recorded["kmath.Cos"].sweep)
		})
	})
}

// TestSweepErrors measures the very results that the digests stand for.
func TestSweepErrors(t *testing.T) {
	needExhaustive(t)
	j, dev := buildJudge(t), devicetest.Open(t, "auto")
	for _, f := range sweepable() {
		t.Run(f.Name, func(t *testing.T) {
			t.Parallel()
			hear(t, j, f, "sweep", func(w io.Writer) {
				checkDigest(t, sweep(t, dev, f.Name, w), recorded[f.Name].sweep)
			}).check(t, 1<<32)
		})
	}
}

func needExhaustive(t *testing.T) {
	t.Helper()
	if !*exhaustive {
		t.Skip("takes minutes: pass -exhaustive")
	}
}

func sweepable() (list []Function[float32]) {
	for _, f := range Functions[float32]() {
		if !f.Binary {
			list = append(list, f)
		}
	}
	return list
}

// sweepSource is a kernel that takes arguments in the judge's order, and adds a
// hash of each result to a sum. The hash is one to one, so a single wrong bit
// always changes the total.
const sweepSource = `package sweep

import (
	"math"
	"math/bits"

	"github.com/lockstep-go/lockstep/kernel"
	"github.com/lockstep-go/lockstep/kernel/%s"
)

func hash(argument uint32, result float32) uint64 {
	h := (uint64(argument)<<32 | uint64(math.Float32bits(result))) * 0x9e3779b97f4a7c15
	return h ^ h>>29
}

//lockstep:kernel
func sweep(t kernel.Thread, sums []uint64, out []float32, first uint32) {
	sum := sums[t.X()]
	for row := range len(out) / len(sums) {
		i := row*len(sums) + t.X()
		argument := bits.RotateLeft32(first+uint32(i), -1)
		%s
		out[i] = y
		sum += hash(argument, y)
	}
	sums[t.X()] = sum
}
`

// sweep runs the named function on every float32, and returns the digest of its
// results. It also writes them to w, unless that is nil.
func sweep(t *testing.T, dev *lockstep.Device, name string, w io.Writer) (digest uint64) {
	t.Helper()
	const threads, batch = 1 << 18, 1 << 22
	pkg, _, _ := strings.Cut(name, ".")
	call := "y := " + name + "(math.Float32frombits(argument))"
	if name == "kmath.Sincos" {
		call = "y, cos := kmath.Sincos(math.Float32frombits(argument)); sum += hash(argument, cos)"
	}
	program, err := dev.Build(t.Context(), lockstep.GoSource("sweep.go", fmt.Sprintf(sweepSource, pkg, call)))
	must(t, err)
	defer program.Close()
	k, err := program.Kernel("sweep")
	must(t, err)
	s, err := dev.NewStream()
	must(t, err)
	defer s.Close()
	sums, err := lockstep.Alloc[uint64](s, threads)
	must(t, err)
	defer sums.Close()
	out, err := lockstep.Alloc[float32](s, batch)
	must(t, err)
	defer out.Close()

	results := make([]float32, batch)
	for first := 0; first < 1<<32; first += batch {
		must(t, k.Launch(s, lockstep.Grid(threads), sums, out, uint32(first)))
		if w != nil {
			must(t, lockstep.Read(t.Context(), s, results, out))
			must(t, write(w, results))
		}
	}
	parts, err := lockstep.Download(t.Context(), s, sums)
	must(t, err)
	for _, part := range parts {
		digest += part
	}
	return digest
}

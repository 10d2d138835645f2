package gpu

import (
	_ "embed"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/devicetest"
)

// onGPUs runs bench on each GPU, through each backend that has it.
func onGPUs(b *testing.B, bench func(*testing.B, *lockstep.Stream)) {
	devicetest.Bench(b, func(b *testing.B, dev *lockstep.Device) {
		if dev.Info().Kind != backend.GPU {
			b.Skip("not a GPU")
		}
		bench(b, dev.Stream())
	})
}

//go:embed peers.cu
var peers []byte

// peer returns a kernel of peers.cu on the first CUDA device, and its stream.
func peer(b *testing.B, name string) (*lockstep.Kernel, *lockstep.Stream) {
	if _, err := exec.LookPath("nvcc"); err != nil {
		b.Skipf("the CUDA C++ peer is missing: %v", err)
	}
	dev := devicetest.Open(b, "cuda")
	path := filepath.Join(b.TempDir(), "peers")
	must(b, os.WriteFile(path+".cu", peers, 0o600))
	if out, err := exec.CommandContext(b.Context(), "nvcc", "-O3", "-arch=native", "-ptx", "-o", path+".ptx", path+".cu").CombinedOutput(); err != nil {
		b.Fatalf("building the peers: %v\n%s", err, out)
	}
	program, err := dev.Build(b.Context(), lockstep.SourceFile(path+".ptx"))
	must(b, err)
	k, err := program.Kernel(name)
	must(b, err)
	return k, dev.Stream()
}

// A side is one competitor: work to queue on a stream.
type side struct {
	stream *lockstep.Stream
	queue  func() error
}

// seconds returns the device's time for the work. Another round runs ahead of
// the timed one, so that the device is awake and never waits for the host.
func (s side) seconds(b *testing.B) float64 {
	var marks [2]*lockstep.Event
	for i := range marks {
		must(b, s.queue())
		mark, err := s.stream.Record()
		must(b, err)
		defer mark.Close()
		marks[i] = mark
	}
	must(b, s.stream.Sync(b.Context()))
	took, err := marks[1].Since(marks[0])
	must(b, err)
	return took.Seconds()
}

// race times the sides in turn, and returns the median of each in seconds.
func race(b *testing.B, sides ...side) []float64 {
	times := make([][]float64, len(sides))
	for b.Loop() {
		for i, s := range sides {
			times[i] = append(times[i], s.seconds(b))
		}
	}
	b.ReportMetric(0, "ns/op") // the sum of the sides means nothing
	medians := make([]float64, len(sides))
	for i, t := range times {
		slices.Sort(t)
		medians[i] = t[len(t)/2]
	}
	return medians
}

func randomFloats(n int, seed uint64) []float32 {
	random, out := rand.New(rand.NewPCG(seed, 0)), make([]float32, n)
	for i := range out {
		out[i] = random.Float32() - 0.5
	}
	return out
}

func upload(b *testing.B, s *lockstep.Stream, data []float32) *lockstep.Buffer[float32] {
	buffer, err := lockstep.Upload(s, data)
	must(b, err)
	b.Cleanup(func() { must(b, buffer.Close()) })
	return buffer
}

func download(b *testing.B, s *lockstep.Stream, buffer *lockstep.Buffer[float32]) []float32 {
	data, err := lockstep.Download(b.Context(), s, buffer)
	must(b, err)
	return data
}

func must(b *testing.B, err error) {
	if err != nil {
		b.Helper()
		b.Fatal(err)
	}
}

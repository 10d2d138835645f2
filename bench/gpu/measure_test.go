package gpu

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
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

var peersAsPTX = sync.OnceValues(func() ([]byte, error) {
	dir, err := os.MkdirTemp("", "peers")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }() // a leftover does no harm
	path := filepath.Join(dir, "peers")
	if err := os.WriteFile(path+".cu", peers, 0o600); err != nil {
		return nil, err
	}
	nvcc := exec.CommandContext(context.Background(), "nvcc", "-O3", "-arch=native", "-ptx", "-o", path+".ptx", path+".cu")
	if out, err := nvcc.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("building the peers: %w\n%s", err, out)
	}
	return os.ReadFile(path + ".ptx")
})

// peer returns a kernel of peers.cu on the first CUDA device, and its stream.
func peer(b *testing.B, name string) (*lockstep.Kernel, *lockstep.Stream) {
	dev := devicetest.Open(b, "cuda")
	text, err := peersAsPTX()
	if errors.Is(err, exec.ErrNotFound) {
		b.Skip(err)
	}
	must(b, err)
	program, err := dev.Build(b.Context(), lockstep.PTXSource("peers.ptx", string(text)))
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

func part(b *testing.B, buffer *lockstep.Buffer[float32], from, n int) *lockstep.Buffer[float32] {
	view, err := buffer.Slice(from, from+n)
	must(b, err)
	return view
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

package randkernel

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/compiler"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/sources"
	"github.com/lockstep-go/lockstep/internal/testing/devicetest"
	"github.com/lockstep-go/lockstep/internal/testing/randkernel/neighbours"
)

func neighbourly(seeds []uint64) (cases []neighbours.Case, text string) {
	text = "package k\nimport \"github.com/lockstep-go/lockstep/kernel\"\n"
	for _, seed := range seeds {
		cases = append(cases, neighbours.New(seed))
		text += cases[len(cases)-1].Source
	}
	return cases, text
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestNeighboursAreMerged(t *testing.T) {
	cases, text := neighbourly(seeds(t, 40))
	p, err := compiler.Load(compiler.Config{Package: sources.Package{Files: []sources.File{{Name: "k.go", Text: text}}}})
	must(t, err)
	m, err := p.Compile(t.Context(), p.Kernels()...)
	must(t, err)
	must(t, m.AddGPUVariants(t.Context()))
	var coarsened, wide share
	for _, k := range m.Kernels[:len(cases)] {
		fastest, vectors := k.Variants[0], false
		fastest.Body.Walk(func(v *ir.Value) { vectors = vectors || v.Type.IsVector() })
		coarsened.add(fastest.Coarsening > 1)
		wide.add(vectors)
	}
	coarsened.want(t, "kernels with several elements to a thread", 30, 100)
	wide.want(t, "kernels with wide accesses", 50, 100)
}

// TestGPUsAgreeOnNeighbours takes the CPU for the judge, which merges no accesses.
func TestGPUsAgreeOnNeighbours(t *testing.T) {
	devices := slices.DeleteFunc(devicetest.All(t), func(dev *lockstep.Device) bool { return dev.Info().Kind != backend.GPU })
	if len(devices) == 0 {
		devices = append(devices, devicetest.Open(t, devicetest.AsGPU))
	}
	cpu := devicetest.Open(t, "cpu")
	for batch := range slices.Chunk(seeds(t, 4), max(*programFlag, 1)) {
		cases, text := neighbourly(batch)
		var programs []*lockstep.Program
		for _, dev := range append(devices, cpu) {
			p, err := dev.Build(t.Context(), lockstep.GoSource("k.go", text))
			must(t, err)
			programs = append(programs, p)
		}
		for i, c := range cases {
			for _, l := range layouts(c, batch[i]) {
				want := l.run(t, cpu, programs[len(devices)], c)
				for d, dev := range devices {
					if !bytes.Equal(l.run(t, dev, programs[d], c), want) {
						t.Errorf("%s differs from the CPU with %+v on\n%s", dev.Info().ID, l, c.Source)
					}
				}
			}
		}
		for _, p := range programs {
			must(t, p.Close())
		}
	}
}

// A layout is a launch of a [neighbours.Case].
type layout struct {
	width, height, pitch, limit int
	skew                        int // elements by which the buffers miss their alignment
	aliased                     bool
}

// layouts returns launches that suit wide accesses, at least at first sight, and
// one that may not.
func layouts(c neighbours.Case, seed uint64) (all []layout) {
	r := rand.New(rand.NewPCG(seed, 8))
	for n := range 4 {
		l := layout{width: 256 + r.IntN(8), height: 256, aliased: n == 1}
		switch {
		case n == 2:
			l.height = 3
		case c.Loops && c.Cells == 1:
			l.height *= 8
		}
		l.pitch, l.limit = (c.Cells*l.width+15)&^15, l.width-r.IntN(12)
		if n == 3 {
			l.pitch, l.skew = l.pitch+r.IntN(3), r.IntN(3)
		}
		all = append(all, l)
	}
	return all
}

// run returns all the memory that the launch had.
func (l layout) run(t *testing.T, dev *lockstep.Device, p *lockstep.Program, c neighbours.Case) []byte {
	s, n := dev.Stream(), ((l.height+neighbours.Margin)*l.pitch+31)&^15
	dst, src := elements[c.Dst], elements[c.Src]
	before := make([]byte, n*(2*dst.size+src.size))
	_, _ = rand.NewChaCha8([32]byte{}).Read(before) // which cannot fail
	if strings.HasPrefix(c.Dst, "float") || strings.HasPrefix(c.Src, "float") {
		for i := 3; i < len(before); i += 4 {
			before[i] = before[i]&0x80 | 0x3f // near 1, so that each term of a sum counts
		}
	}
	memory, err := lockstep.Upload(s, before)
	must(t, err)
	defer memory.Close()
	buffers := []lockstep.AnyBuffer{
		dst.view(t, memory, l.skew, n-16),
		dst.view(t, memory, n+l.skew, n-16),
		src.view(t, memory, 2*n*dst.size/src.size+l.skew, n-16),
	}
	if l.aliased && c.InPlace {
		buffers[2] = buffers[0]
	} else if l.aliased {
		buffers[1] = buffers[0]
	}
	k, err := p.Kernel(c.Name)
	must(t, err)
	must(t, k.Launch(s, lockstep.Grid(l.width, l.height), buffers[0], buffers[1], buffers[2], l.pitch, l.limit))
	after, err := lockstep.Download(t.Context(), s, memory)
	must(t, err)
	return after
}

var elements = map[string]struct {
	size int
	view func(t *testing.T, memory *lockstep.Buffer[byte], from, n int) lockstep.AnyBuffer
}{
	"uint8": {1, viewOf[uint8]}, "int8": {1, viewOf[int8]}, "uint16": {2, viewOf[uint16]}, "int16": {2, viewOf[int16]},
	"int32": {4, viewOf[int32]}, "float32": {4, viewOf[float32]}, "int64": {8, viewOf[int64]}, "float64": {8, viewOf[float64]},
}

func viewOf[T any](t *testing.T, memory *lockstep.Buffer[byte], from, n int) lockstep.AnyBuffer {
	all, err := lockstep.Reinterpret[T](memory)
	must(t, err)
	view, err := all.Slice(from, from+n)
	must(t, err)
	return view
}

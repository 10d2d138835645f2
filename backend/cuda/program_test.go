package cuda

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/sealed"
	"github.com/lockstep-go/lockstep/internal/testing/drivertest"
)

func TestPTX(t *testing.T) { testPTX(t, system) }

func testPTX(t *testing.T, b backend.Backend) {
	drivertest.Each(t, b, func(r *drivertest.Rig) {
		src := kernels
		src.Options = []string{"-O1", "-maxrregcount=32", "-lineinfo", "-v"}
		r.CheckAdd(r.Kernel(src, "add"))
		for _, option := range []string{"-O", "-O5", "-v2", "-maxrregcount=300", "-DX=1", ""} {
			src.Options = []string{option}
			if _, err := r.Device.Build(r.Context(), src); !errors.Is(err, backend.ErrUnsupported) {
				r.Errorf("option %q: got %v, want ErrUnsupported", option, err)
			}
		}

		var mistakes strings.Builder
		for i := range 2000 {
			fmt.Fprintf(&mistakes, "mov.u32 %%v, nonsense%d;\n", i)
		}
		for want, text := range map[string]string{
			"nonsense1999": strings.Replace(kernelsPTX, "ret;", mistakes.String(), 1), // more than the first log holds
			"99.9":         strings.Replace(kernelsPTX, ".version 6.0", ".version 99.9", 1),
		} {
			_, err := r.Device.Build(r.Context(), backend.Source{Language: backend.PTX, Name: "test.ptx", Text: text})
			if e, ok := errors.AsType[*backend.BuildError](err); !ok || !strings.Contains(e.Log, want) {
				r.Errorf("got %.500v, want a BuildError whose log has %q", err, want)
			}
		}
	})
}

// A module stands for compiled Go kernels, whose code is that of testdata.
type module struct {
	sealed.Mark
	signatures []backend.Signature
}

func (m module) Signatures() []backend.Signature           { return m.signatures }
func (module) StackBytes(string) int                       { return 0 }
func (module) PTX(backend.PTXTarget) (string, error)       { return kernelsPTX, nil }
func (module) OpenCL(backend.OpenCLTarget) (string, error) { return "", backend.ErrUnsupported }

func TestSharedMemory(t *testing.T) { testSharedMemory(t, system) }

// A Go kernel gets the shared memory of its signature, with no argument for it.
func testSharedMemory(t *testing.T, b backend.Backend) {
	drivertest.Each(t, b, func(r *drivertest.Rig) {
		for _, size := range []int{8, plainShared, plainShared + 4, r.Info.MaxSharedBytes} {
			src, err := r.Device.Lower(module{signatures: []backend.Signature{{Symbol: "add"}, {Symbol: "reverse", SharedBytes: size}}})
			r.Check(err)
			if !slices.Contains(src.Options, "-lineinfo") {
				r.Errorf("the options %q do not ask for line information", src.Options)
			}
			x, far := r.Upload(drivertest.Words(1, 2)), drivertest.Words(uint32(size/4-2))
			r.Check(r.Stream.Launch(r.Kernel(src, "reverse"), drivertest.Line(1, 2, backend.Arg{Buffer: x}, backend.Arg{Value: far})))
			r.Expect(x, 0, drivertest.Words(2, 1))
		}
	})
}

func TestManyBuilds(t *testing.T) { drivertest.Each(t, system, manyBuilds) }

// manyBuilds runs beside a busy garbage collector, which moves a goroutine to
// another thread whenever it returns from the driver during a pause.
func manyBuilds(r *drivertest.Rig) {
	g, ctx := errgroup.WithContext(r.Context())
	for range 8 {
		g.Go(func() error {
			for range 6 {
				p, err := r.Device.Build(ctx, kernels)
				if err != nil {
					return err
				}
				if _, err := p.Kernel("add"); err != nil {
					return errors.Join(err, p.Close())
				}
				if err := p.Close(); err != nil {
					return err
				}
			}
			return nil
		})
	}
	go func() {
		for ctx.Err() == nil {
			runtime.GC()
		}
	}()
	r.Check(g.Wait())
}

func TestPlainName(t *testing.T) {
	for symbol, want := range map[string]string{
		"add":              "add",
		"_Z5scalePff":      "scale",
		"_Z4fillIfEvPT_":   "fill",
		"_ZN2ns5scaleEPff": "_ZN2ns5scaleEPff",
		"_Z99short":        "_Z99short",
		"_Z0":              "_Z0",
		"2fast":            "2fast",
	} {
		if got := plainName(symbol); got != want {
			t.Errorf("plainName(%q) = %q, want %q", symbol, got, want)
		}
	}
}

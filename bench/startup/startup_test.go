package startup_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/devicetest"
	_ "github.com/lockstep-go/lockstep/kernelsrc/imaging"
	_ "github.com/lockstep-go/lockstep/kernelsrc/linalg"
	_ "github.com/lockstep-go/lockstep/kernelsrc/parallel"
	_ "github.com/lockstep-go/lockstep/kernelsrc/random"
)

// warmVariable names a device for this process to warm, in place of testing.
const warmVariable = "LOCKSTEP_BENCH_WARM"

func TestMain(m *testing.M) {
	if err := os.Setenv("POCL_KERNEL_CACHE", "0"); err != nil {
		log.Fatal(err)
	}
	name := os.Getenv(warmVariable)
	if name == "" {
		os.Exit(m.Run())
	}
	dev, err := lockstep.Open(name)
	if err == nil {
		err = errors.Join(dev.Warm(context.Background(), lockstep.WarmOptions{}), dev.Close())
	}
	if err != nil {
		log.Fatal(err)
	}
}

// pocl returns the ID of PoCL's CPU device.
func pocl(b *testing.B) string {
	for _, info := range lockstep.Devices() {
		if info.Kind == backend.CPU && strings.Contains(info.Driver, "Portable Computing Language") {
			return info.ID
		}
	}
	b.Skip("no PoCL device; is the opencl tag set?")
	return ""
}

// BenchmarkWarmCache times whole processes that build every bundled kernel on
// PoCL, with its own cache off.
func BenchmarkWarmCache(b *testing.B) {
	device := pocl(b)
	var cold, warm time.Duration
	for b.Loop() {
		env := append(os.Environ(), warmVariable+"="+device, "LOCKSTEP_CACHE="+b.TempDir(), "POCL_CACHE_DIR="+b.TempDir())
		for _, total := range []*time.Duration{&cold, &warm} {
			cmd := exec.CommandContext(b.Context(), os.Args[0])
			cmd.Env = env
			start := time.Now()
			if out, err := cmd.CombinedOutput(); err != nil {
				b.Fatalf("%v\n%s", err, out)
			}
			*total += time.Since(start)
		}
	}
	report(b, "cold", cold, "warm", warm)
}

// BenchmarkFirstResult times a small kernel from its text to its result, on
// devices that are open and have built one before.
func BenchmarkFirstResult(b *testing.B) {
	slow, fast := devicetest.Open(b, pocl(b), lockstep.CacheDir("")), devicetest.Open(b, "cpu")
	firstResult(b, slow, 0)
	firstResult(b, fast, 0)
	var onPoCL, onCPU time.Duration
	for n := 1; b.Loop(); n++ {
		onPoCL += firstResult(b, slow, n)
		onCPU += firstResult(b, fast, n)
	}
	report(b, "pocl", onPoCL, "cpu", onCPU)
}

// firstResult builds and runs a kernel whose text differs for each n.
func firstResult(b *testing.B, dev *lockstep.Device, n int) time.Duration {
	must := func(err error) {
		if err != nil {
			b.Fatal(err)
		}
	}
	text := fmt.Sprintf(`package p

import "github.com/lockstep-go/lockstep/kernel"

//lockstep:kernel
func saxpy(t kernel.Thread, a float32, x, y []float32) {
	i := t.X()
	y[i] = a*x[i] + y[i] + %d
}`, n)

	start, s := time.Now(), dev.Stream()
	prog, err := dev.Build(b.Context(), lockstep.GoSource("saxpy.go", text))
	must(err)
	defer prog.Close()
	k, err := prog.Kernel("saxpy")
	must(err)
	x, err := lockstep.Upload(s, slices.Repeat([]float32{1}, 1024))
	must(err)
	defer x.Close()
	must(k.Launch(s, lockstep.Grid(x.Len()), float32(2), x, x))
	got, err := lockstep.Download(b.Context(), s, x)
	must(err)
	took := time.Since(start)

	if want := float32(3 + n); got[len(got)-1] != want {
		b.Fatalf("%s gives %v, want %v", dev, got[len(got)-1], want)
	}
	return took
}

func report(b *testing.B, slowName string, slow time.Duration, fastName string, fast time.Duration) {
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(slow.Seconds()*1e3/float64(b.N), slowName+"-ms")
	b.ReportMetric(fast.Seconds()*1e3/float64(b.N), fastName+"-ms")
	b.ReportMetric(float64(slow)/float64(fast), slowName+"/"+fastName)
}

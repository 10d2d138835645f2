// Bench compares Lockstep with its peers, and prints the tables of
// docs/performance.md, which describes the method.
//
//	go run -tags cuda,opencl ./bench [flags] [table ...]
//
// It fails if a result is wrong or a run fails, but not if a peer is missing.
//
// Of Lockstep, it imports only what users can, and what stands for their OpenGL bindings.
package main

//go:generate go run github.com/lockstep-go/lockstep/internal/cmd/gen

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/bench/peers"
)

type table struct {
	name, title string
	print       func(*bench, context.Context)
}

var tables = []table{
	{"cuda", "Kernels through CUDA", (*bench).cudaKernels},
	{"opencl", "Kernels on the GPU through OpenCL", (*bench).openCLKernels},
	{"emulation", "The cost of emulation under OpenCL", (*bench).emulation},
	{"bandwidth", "Element-wise bandwidth through CUDA", (*bench).bandwidth},
	{"gpu-sweep", "The libraries through CUDA", (*bench).gpuSweep},
	{"gpu-int8", "Products of int8s through CUDA", (*bench).gpuInt8},
	{"gpu-sparse", "Sparse matrices through CUDA", (*bench).gpuSparse},
	{"gpu-fft", "Fourier transforms through CUDA", (*bench).gpuTransforms},
	{"driver", "Launches and transfers through CUDA", (*bench).driverCosts},
	{"cpu", "Kernels on the CPU", (*bench).cpuKernels},
	{"pocl", "Kernels through PoCL", (*bench).poclKernels},
	{"cpu-sweep", "The libraries on the CPU", (*bench).cpuSweep},
	{"cpu-int8", "Products of int8s on the CPU", (*bench).cpuInt8},
	{"cpu-sparse", "Sparse matrices on the CPU", (*bench).cpuSparse},
	{"cpu-fft", "Fourier transforms on the CPU", (*bench).cpuTransforms},
	{"scaling", "Scaling on the CPU", (*bench).scaling},
	{"small", "Small launches on the CPU", (*bench).smallLaunches},
	{"views", "Views against flat indexes", (*bench).views},
	{"opengl", "A frame for OpenGL", (*bench).openGL},
	{"ranks", "Ranks on MPI", (*bench).ranks},
	{"startup", "Start-up", (*bench).startup},
}

// A bench is one run of the command.
type bench struct {
	report
	rounds             int
	brief              bool
	filter, skip       *regexp.Regexp
	gpuSizes, cpuSizes sizes
	now                func() time.Duration // for timing the CPU
	toolkit            peers.Toolkit
	openBLASPath       string
	fftwFolder         string
	fftwSeconds        float64

	cpu     *lockstep.Stream
	devices []*lockstep.Device // that tables have opened
}

func main() {
	if err := run(context.Background()); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context) error {
	if device, job, ok := strings.Cut(os.Getenv(jobVariable), " "); ok {
		return runJob(ctx, device, job)
	}
	if device := os.Getenv(rankVariable); device != "" {
		return runRank(ctx, device, os.Args[1:])
	}
	b := &bench{report: report{out: os.Stdout}, gpuSizes: gpuSizes, cpuSizes: cpuSizes, now: wallTime}
	cache, _ := os.UserCacheDir() // without one, the working directory will do
	flag.IntVar(&b.rounds, "rounds", 15, "how many samples to take of each side")
	flag.StringVar(&b.toolkit.Dir, "peers", filepath.Join(cache, "lockstep-bench"), "the `folder` that keeps what nvcc builds")
	flag.StringVar(&b.toolkit.Arch, "arch", "native", "the `GPU` that nvcc builds for, such as sm_90")
	flag.StringVar(&b.openBLASPath, "openblas", defaultOpenBLAS(), "OpenBLAS's shared `library`, which LOCKSTEP_OPENBLAS can name too")
	flag.StringVar(&b.fftwFolder, "fftw", os.Getenv("LOCKSTEP_FFTW"), "the `folder` of FFTW's shared libraries, which LOCKSTEP_FFTW can name too")
	flag.Float64Var(&b.fftwSeconds, "fftw-planning", 10, "the `seconds` that FFTW may spend on each plan")
	filter := flag.String("run", "", "run only the rows whose names, such as suite/hotspot or Mul/float32/64x64x64, match this `regexp`, in either case")
	skip := flag.String("skip", "^$", "leave out the rows that match this `regexp`")
	flag.BoolVar(&b.brief, "brief", false, "leave out default flags, the OpenCL runtimes as peers of the CPU, and all emulations but subnormals")
	cpu := flag.String("cpu", "cpu", "the CPU `device`, such as cpu:avx2")
	cpuTime := flag.Bool("cputime", false, "time the CPU by the processor time used, for one core of a busy machine")
	onlyBuild := flag.Bool("build", false, "only build the CUDA peers, for a machine that will be given their folder")
	flag.Usage = usage
	flag.Parse()

	if *onlyBuild {
		return b.toolkit.BuildAll(ctx)
	}
	if *cpuTime {
		b.now = processTime
	}
	if b.rounds < 1 {
		return errors.New("-rounds must be at least 1")
	}
	var err error
	if b.filter, err = regexp.Compile("(?i)" + *filter); err != nil {
		return err
	}
	if b.skip, err = regexp.Compile("(?i)" + *skip); err != nil {
		return err
	}
	dev, err := lockstep.Open(*cpu)
	if err != nil {
		return err
	}
	defer dev.Close()
	b.cpu = dev.Stream()
	return b.print(ctx, flag.Args())
}

func defaultOpenBLAS() string { return cmp.Or(os.Getenv("LOCKSTEP_OPENBLAS"), "libopenblas.so.0") }

func usage() {
	out := flag.CommandLine.Output()
	fmt.Fprintln(out, "Usage: bench [flags] [table ...]\n\nTables, by default all:")
	for _, t := range tables {
		fmt.Fprintf(out, "  %-10s %s\n", t.name, t.title)
	}
	fmt.Fprintln(out, "\nFlags:")
	flag.PrintDefaults()
}

// print prints the named tables, or all.
func (b *bench) print(ctx context.Context, names []string) error {
	var chosen []table
	for _, name := range names {
		i := slices.IndexFunc(tables, func(t table) bool { return t.name == name })
		if i < 0 {
			return fmt.Errorf("there is no table %q; -help lists them", name)
		}
		chosen = append(chosen, tables[i])
	}
	if chosen == nil {
		chosen = tables
	}
	for _, t := range chosen {
		b.paragraph("### %s", t.title)
		t.print(b, ctx)
	}

	var errs []error
	for _, dev := range b.devices {
		errs = append(errs, dev.Close())
	}
	if b.failures > 0 {
		errs = append(errs, fmt.Errorf("rows that failed: %d", b.failures))
	}
	return errors.Join(errs...)
}

// open returns the named device, opening it if no table has yet.
func (b *bench) open(name string) (*lockstep.Device, error) {
	for _, dev := range b.devices {
		if id := dev.Info().ID; id == name || id == name+":0" {
			return dev, nil
		}
	}
	dev, err := lockstep.Open(name)
	if err == nil {
		b.devices = append(b.devices, dev)
	}
	return dev, err
}

// openCL opens the first OpenCL device of a kind whose driver's name has the given part.
func (b *bench) openCL(kind backend.DeviceKind, driver string) (*lockstep.Device, error) {
	var others []string
	for _, info := range lockstep.Devices() {
		if !strings.HasPrefix(info.ID, "opencl:") {
			continue
		}
		if info.Kind == kind && strings.Contains(info.Driver, driver) {
			return b.open(info.ID)
		}
		others = append(others, fmt.Sprintf("a %s with %s", info.Kind, info.Driver))
	}
	if others == nil {
		return b.open("opencl") // for the reason
	}
	return nil, fmt.Errorf("OpenCL has only %s", strings.Join(others, ", and "))
}

func describe(dev *lockstep.Device) string {
	info := dev.Info()
	return fmt.Sprintf("%s, %d units, %s", info.Name, info.Units, info.Driver)
}

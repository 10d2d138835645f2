package optest

import (
	"log/slog"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/compiler/exec"
	"github.com/lockstep-go/lockstep/internal/compiler/interp"
	"github.com/lockstep-go/lockstep/internal/compiler/ir"
	"github.com/lockstep-go/lockstep/internal/testing/devicetest"
	"github.com/lockstep-go/lockstep/registry"
)

// TestDriversAgreeWithTheInterpreter runs the PTX and the OpenCL C of the samples
// that have results. They share one kernel, since a driver is slow to build one.
func TestDriversAgreeWithTheInterpreter(t *testing.T) {
	var samples []sample
	for _, op := range ir.Ops() {
		samples = append(samples, slices.DeleteFunc(samplesOf(op), func(s sample) bool { return s.gpuOnly() || op.MayFault() })...)
	}
	var p program
	var want result
	must(t, catch(func() (err error) {
		p = build(samples, varying)
		want, err = p.run(interp.New(p.Kernel))
		return err
	}))
	devicetest.Each(t, func(t *testing.T, dev *lockstep.Device) {
		info := dev.Info()
		name, number, _ := strings.Cut(info.ID, ":")
		if name == "cpu" || info.Has&p.Needs != p.Needs {
			t.Skip("the device has no driver, or lacks a feature")
		}
		b, _ := registry.Backend(name)
		index, err := strconv.Atoi(number)
		must(t, err)
		emulations := []backend.Emulation{0}
		if name == "opencl" {
			emulations = append(emulations, backend.EmulateSubnormals|backend.EmulateStrictMath, backend.EmulateFloat32|backend.EmulateFloat64)
		}
		for _, e := range emulations {
			driver, err := b.Open(index, backend.Options{Logger: slog.New(slog.DiscardHandler), Emulate: e})
			if err := p.compare(p.launch(t, keep(t, driver, err)), want); err != nil {
				t.Errorf("emulating %q: %v", e, err)
			}
		}
	})
}

// launch runs p on a backend's device, since the runtime takes no IR.
func (p program) launch(t *testing.T, dev backend.Device) result {
	source, err := dev.Lower(p.module())
	must(t, err)
	built, err := dev.Build(t.Context(), source)
	k, err := keep(t, built, err).Kernel(p.Symbol)
	must(t, err)
	stream, err := dev.NewStream()
	keep(t, stream, err)

	out, in, block := p.arguments()
	var args []backend.Arg
	var hosts [][]byte
	for _, data := range [][]byte{out, in, make([]byte, backend.FaultSize)} {
		host, err := dev.AllocHost(len(data))
		copy(keep(t, host, err).Bytes(), data)
		buffer, err := dev.Alloc(len(data))
		must(t, stream.Write(keep(t, buffer, err), 0, host.Bytes()[:len(data)]))
		args, hosts = append(args, backend.Arg{Buffer: buffer}), append(hosts, host.Bytes()[:len(data)])
	}
	args = append(args, backend.Arg{Value: block})
	must(t, stream.Launch(k, &backend.Launch{Groups: [3]int{threads / groupSize, 1, 1}, Group: p.Group, Dims: 1, Args: args}))
	must(t, stream.Read(hosts[0], args[0].Buffer, 0))
	done, err := stream.Record()
	must(t, keep(t, done, err).Wait())
	return result{slices.Clone(hosts[0]), exec.NoFault}
}

// keep fails the test on err, and otherwise closes x when the test ends.
func keep[T interface{ Close() error }](t *testing.T, x T, err error) T {
	t.Helper()
	must(t, err)
	t.Cleanup(func() { must(t, x.Close()) })
	return x
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

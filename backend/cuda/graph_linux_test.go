package cuda

import (
	"errors"
	"maps"
	"testing"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/testing/drivertest"
)

// A targetedModule notes the target that it is asked for.
type targetedModule struct {
	module
	target backend.PTXTarget
}

func (m *targetedModule) PTX(target backend.PTXTarget) (string, error) {
	m.target = target
	return m.module.PTX(target)
}

// Only a kernel whose code waits with all its loads may start early, and only after a Go kernel.
func TestDependentLaunch(t *testing.T) {
	hopper := maps.Clone(mockAttributes)
	hopper[deviceCapabilityMajor], hopper[deviceCapabilityMinor] = 9, 0
	attribute := mock.export(func(p *int32, name int32) { *p = hopper[name] }, false)
	for name, c := range map[string]struct {
		changes      map[string]uintptr
		waits        bool
		edges, later string
	}{
		"Hopper":     {map[string]uintptr{"cuDeviceGetAttribute": attribute}, true, " ~~---~--", " -----~--"},
		"old driver": {map[string]uintptr{"cuDeviceGetAttribute": attribute, "cuGraphAddDependencies_v2": 0}, false, " --------", " --------"},
		"Ampere":     {nil, false, " --------", " --------"},
	} {
		t.Run(name, func(t *testing.T) {
			r := drivertest.Open(t, mocked(c.changes), 0, backend.Options{})
			m := &targetedModule{module: module{signatures: []backend.Signature{{Symbol: "add"}}}}
			src, err := r.Device.Lower(m)
			if r.Check(err); m.target.DependentLaunch != c.waits {
				t.Errorf("the target is %+v", m.target)
			}
			inGo, native, x := r.Kernel(src, "add"), r.Kernel(kernels, "add"), r.Upload(drivertest.Words(0, 0))
			m.signatures = []backend.Signature{{Symbol: "add", ConstantLoads: true}}
			constant := r.Kernel(src, "add")
			steps := []backend.Kernel{inGo, inGo, inGo, native, inGo, constant, inGo, nil, inGo} // nil is a fill
			g, err := r.Device.(backend.Grapher).NewGraph(len(steps))
			r.Keep(g, err)
			launch := func(step int, k backend.Kernel, n uint32) error {
				return g.Step(step).Launch(k, drivertest.Line(1, 2, backend.Arg{Buffer: x}, backend.Arg{Value: drivertest.Words(n)}))
			}
			for i, k := range steps {
				if k == nil {
					r.Check(g.Step(i).Fill(x, 4, 4, []byte{0}))
				} else {
					r.Check(launch(i, k, 1))
				}
			}
			run := func(sum uint32, edges string) (exec uintptr) {
				t.Helper()
				r.Check(g.Run(r.Stream))
				r.Expect(x, 0, drivertest.Words(sum, 1))
				exec = g.(*graph).exec
				if got := string(mock.objects[exec].edges); got != edges {
					t.Errorf("the edges are %q, want %q", got, edges)
				}
				return exec
			}
			first := run(8, c.edges)
			if r.Check(errors.Join(launch(1, inGo, 10), launch(3, native, 100))); run(8+116, c.edges) != first {
				t.Error("new values have rebuilt the graph")
			}
			r.Check(launch(1, native, 1))
			run(8+116+107, c.later)
		})
	}
}

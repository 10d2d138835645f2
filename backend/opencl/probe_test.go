package opencl

import (
	"strings"
	"testing"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/fpmode"
	"github.com/lockstep-go/lockstep/internal/testing/drivertest"
)

// Each way of bending the arithmetic must get its remedy, and no other.
func TestProbe(t *testing.T) {
	// A compiler that folds sees through a constant, but not through a hidden operand.
	const folding = "__builtin_constant_p(Y(0)) ? 0 : X(a) * Y(0)"
	for _, c := range []struct {
		name string
		bend []string // pairs of old and new text
		want backend.Emulation
	}{
		{"honest", nil, 0},
		{"flushed results", []string{"(X(a) * Y(b)))", "(fabs(a * b) < FLT_MIN ? copysign(0, a * b) : a * b))"}, backend.EmulateSubnormals},
		{"folded zeros", []string{"X(a) * Y(0)", folding}, backend.EmulateStrictMath},
		{"approximate", []string{
			"fma(X(a), Y(b), Z(c))", "a * b + c", "X(a) / Y(b)", "a * (1 / b)", "rint(", "round(",
		}, backend.EmulateFMA | backend.EmulateDivision | backend.EmulateConversions},
		{"a conversion is rejected", []string{"rint(", "@("}, backend.EmulateConversions},
		{"everything is rejected", []string{"kernel void", "@"}, backend.EmulateFloat32},
	} {
		t.Run(c.name, func(t *testing.T) {
			drivertest.Each(t, system, func(r *drivertest.Rig) {
				d := r.Device.(*device)
				if e, err := d.emulations(); d.info.Unfit != "" || e != 0 || err != nil {
					r.Skip("the device lacks some of what the probe tests")
				}
				known := backend.EmulateFloat64 // which halves the work
				got, err := d.probeWhatBuilds(known, strings.NewReplacer(c.bend...).Replace)
				if r.Check(err); got != known|c.want {
					r.Errorf("the device needs %q, want %q", got&^known, c.want)
				}
			})
		})
	}
}

// One wrong word must be seen wherever it is, and only a NaN may differ from what is expected.
func TestProbeJudgesEveryResult(t *testing.T) {
	p := fpmode.Get(func() *probe { return newProbe(0) })
	for _, r := range p.wants {
		p.words[r.word] = r.bits
	}
	if ordinary, tiny := p.judge(p.words); ordinary|tiny != 0 {
		t.Fatalf("right results call for %q and %q", ordinary, tiny)
	}
	for i := 0; i < len(p.wants); i += 37 {
		r := p.wants[i]
		p.words[r.word] = r.bits ^ 1<<30 ^ r.bits&(1<<62)
		ordinary, tiny := p.judge(p.words)
		want := r.remedy
		if r.double {
			want = backend.EmulateFloat64
		} else if r.tiny {
			want = backend.EmulateSubnormals
		}
		if ordinary|tiny != want || (tiny != 0) != r.tiny {
			t.Fatalf("%+v, when wrong, calls for %q and %q", r, ordinary, tiny)
		}
		p.words[r.word] = r.bits
	}
}

func TestSlowDevices(t *testing.T) {
	for _, c := range []struct {
		emulated             backend.Emulation
		discrete, integrated bool // whether such a GPU is slow
	}{
		{0, false, false},
		{backend.EmulateDivision | backend.EmulateAtomic64, false, false},
		{backend.EmulateFloat64, false, true},
		{backend.EmulateSubnormals, false, true},
		{backend.EmulateFMA, true, true},
	} {
		for integrated, want := range map[bool]bool{false: c.discrete, true: c.integrated} {
			var info backend.DeviceInfo
			if (&hardware{integrated: integrated}).describeEmulations(&info, c.emulated); (info.Slow != "") != want {
				t.Errorf("with %q, integrated %t: Slow is %q", c.emulated, integrated, info.Slow)
			}
		}
	}
}

package opencl

import (
	"slices"
	"strings"
	"testing"

	"github.com/lockstep-go/lockstep/internal/testing/drivertest"
)

// Each way of bending the arithmetic must be seen, and nothing else.
func TestProbe(t *testing.T) {
	for _, c := range []struct {
		name     string
		old, new string
		want     []string
	}{
		{name: "honest"},
		{"flushed results", "as_uint(result)", "as_uint(fabs(result) < FLT_MIN ? 0 : (result))", []string{"subnormal results"}},
		{"flushed operands", "ROW(a + b)", "ROW((a < FLT_MIN ? 0 : a) + b)", []string{"subnormal operands"}},
		{"fused", "a * b + c", "fma(a, b, c)", []string{"unfused"}},
		{"fma in two steps", "fma(a, b, c)", "a * b + c", []string{"rounds once"}},
		{"reciprocals", "a / b", "a * (1 / b)", []string{"division"}},
		{"approximate roots", "sqrt(a)", "a * rsqrt(a)", []string{"square roots"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			drivertest.Each(t, system, func(r *drivertest.Rig) {
				d := r.Device.(*device)
				if d.info.Unfit != "" || !d.exactDivide {
					r.Skip("the device does not claim all that the probe tests")
				}
				missing, err := d.probe(strings.Replace(probeText, c.old, c.new, 1), d.exactOptions())
				r.Check(err)
				if !slices.EqualFunc(missing, c.want, strings.Contains) {
					r.Errorf("the device lacks %q, want %q", missing, c.want)
				}
			})
		})
	}
}

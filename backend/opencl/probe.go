package opencl

import (
	_ "embed"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"unsafe"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/ffi"
	"github.com/lockstep-go/lockstep/internal/fpmode"
)

//go:embed probe.cl
var probeText string

// roundingCases is how many quotients and roots the probe tries. Approximate
// ones are wrong for a tenth of all operands or more.
const roundingCases = 128

// A probeCase is one operation that a device must get exactly right.
type probeCase struct {
	needs    string
	operands [3]float32
	want     float32
}

// probeCases returns the cases in the order that probe.cl computes them.
func probeCases(rounding int) []probeCase {
	cases := []probeCase{
		{"float32 subnormal results", [3]float32{0x1p-126, 0.5}, 0x1p-127},
		{"float32 subnormal operands", [3]float32{0x1p-127, 0x1p-127}, 0x1p-126},
		{"products that stay unfused under FP_CONTRACT OFF", [3]float32{4097, 4097, -16785408}, 0},
		{"an fma that rounds once", [3]float32{4097, 4097, 0x1p-30}, 16785410},
	}
	for i := range rounding {
		a, b := float32(7919*i+41), float32(613*i+41)
		cases = append(cases,
			probeCase{"correctly rounded float32 division", [3]float32{a, b}, a / b},
			probeCase{"correctly rounded float32 square roots", [3]float32{a}, float32(math.Sqrt(float64(a)))})
	}
	return cases
}

// probeOnce checks that the hardware computes as its properties claim. A driver
// can be set up, through its environment, to flush, fuse or approximate.
func (d *device) probeOnce() error {
	d.probed.Lock()
	defer d.probed.Unlock()
	if !d.probed.done {
		missing, err := d.probe(probeText, d.exactOptions())
		if err != nil {
			return fmt.Errorf("probing the device's arithmetic: %w", err)
		}
		d.probed.done, d.probed.missing = true, missing
	}
	if len(d.probed.missing) > 0 {
		return d.refuse("a test shows that it lacks " + strings.Join(d.probed.missing, ", "))
	}
	return nil
}

// probe runs text, and returns what the wrong results show to be missing.
func (d *device) probe(text string, options []string) (missing []string, err error) {
	rounding := 0
	if d.exactDivide { // otherwise compiled code divides by other means
		rounding = roundingCases
	}
	cases := fpmode.Get(func() []probeCase { return probeCases(rounding) })
	rows := make([][3]float32, len(cases))
	for i, c := range cases {
		rows[i] = c.operands
	}

	src := backend.Source{Name: "probe.cl", Text: text, Options: append(options, fmt.Sprint("-DROUNDING_CASES=", rounding))}
	if err := d.runProbe(src, rows); err != nil {
		return nil, err
	}
	for i, c := range cases {
		if math.Float32bits(rows[i][0]) != math.Float32bits(c.want) && !slices.Contains(missing, c.needs) {
			missing = append(missing, c.needs)
		}
	}
	return missing, nil
}

func (d *device) runProbe(src backend.Source, rows [][3]float32) (err error) {
	defer ffi.KeepSignals()()
	p, err := d.build(src)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, p.Close()) }()
	k, err := p.newKernel("probe")
	if err != nil {
		return err
	}
	size := len(rows) * int(unsafe.Sizeof(rows[0]))
	mem, err := d.cl.createBuffer.create(d.context, memReadWrite|memCopyHostPtr, uintptr(size), uintptr(unsafe.Pointer(&rows[0])))
	if err != nil {
		return err
	}
	b := &buffer{d: d, mem: mem}
	defer func() { err = errors.Join(err, b.Close()) }()

	one := [3]int{1, 1, 1}
	s, err := d.NewStream()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.Close()) }()
	if err := s.Launch(k, &backend.Launch{Groups: one, Group: one, Dims: 1, Args: []backend.Arg{{Buffer: b}}}); err != nil {
		return err
	}
	withCompiler(func() {
		err = d.call(&d.cl.enqueueReadBuffer, s.Handle(), mem, blocking, 0, uintptr(size), uintptr(unsafe.Pointer(&rows[0])), 0, 0, 0)
	})
	return err
}

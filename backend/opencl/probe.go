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
	exact "github.com/lockstep-go/lockstep/kernel"
)

//go:embed probe.cl
var probePrelude string

// A probe is a kernel that tries a device's arithmetic, and the results that it must give.
// A driver's claims are not enough: compilers take liberties, and can be told to by
// their environment.
type probe struct {
	body  strings.Builder
	words []uint64 // three zeros, and then for each float type a row for each trial
	wants []probeResult
}

// A probeResult is what one test must leave in one word.
type probeResult struct {
	word    int
	bits    uint64
	remedy  backend.Emulation // the test's
	isFloat bool
	double  bool // the test is of float64
	tiny    bool // the trial is near underflow
}

// newProbe returns a probe of what the given emulations leave to the device.
func newProbe(emulated backend.Emulation) *probe {
	p := &probe{words: make([]uint64, 3)}
	if emulated&backend.EmulateFloat32 == 0 {
		addTests[float32](p, emulated)
	}
	if emulated&backend.EmulateFloat64 == 0 {
		addTests[float64](p, emulated)
	}
	return p
}

func addTests[F exact.Float](p *probe, emulated backend.Emulation) {
	float, integer, double := "float", "uint", isFloat64[F]()
	if double {
		float, integer = "double", "ulong"
	}
	needless := func(t probeTest[F]) bool { return !double && t.remedy&emulated != 0 }
	singles := slices.DeleteFunc(singleOperations[F](), needless)
	tests := slices.Concat(singles, slices.DeleteFunc(temptations[F](), needless))
	ordinary, tiny := trials[F]()

	fmt.Fprintf(&p.body, "#define FLOAT %[1]s\n#define BITS %[2]s\n#define AS_FLOAT as_%[1]s\n#define AS_BITS as_%[2]s\n", float, integer)
	fmt.Fprintf(&p.body, "row = words + %d + %d * get_global_id(0);\n", len(p.words), 4+len(tests))
	for i, t := range tests {
		text := t.text
		if _, isFloat := t.want(ordinary[0]).(F); isFloat {
			text = "AS_BITS(" + text + ")"
		}
		fmt.Fprintf(&p.body, "TEST(%d, %s)\n", i, text)
	}
	p.body.WriteString("#undef FLOAT\n#undef BITS\n#undef AS_FLOAT\n#undef AS_BITS\n")

	for trial, o := range slices.Concat(ordinary, tiny) {
		p.words = append(p.words, bitsOf(o.a), bitsOf(o.b), bitsOf(o.c), o.n)
		for i, t := range tests {
			want := probeResult{word: len(p.words), remedy: t.remedy, tiny: trial >= len(ordinary), double: double}
			p.words = append(p.words, 0)
			switch result := t.want(o).(type) {
			case F:
				want.bits, want.isFloat = bitsOf(result), true
			case uint64:
				want.bits = result
			case bool:
				if result {
					want.bits = 1
				}
			}
			if !want.tiny || i < len(singles) {
				p.wants = append(p.wants, want)
			}
		}
	}
}

func bitsOf[F exact.Float](x F) uint64 {
	if isFloat64[F]() {
		return math.Float64bits(float64(x))
	}
	return uint64(math.Float32bits(float32(x)))
}

// accepts reports whether got is the right result. Any NaN does for another.
func (r probeResult) accepts(got uint64) bool {
	isNaN := func(bits uint64) bool {
		if r.double {
			return bits<<1 > 0x7ff<<53
		}
		return uint32(bits)<<1 > 0xff<<24
	}
	return got == r.bits || r.isFloat && isNaN(got) && isNaN(r.bits)
}

// text returns the probe's source.
func (p *probe) text(float64s bool) string {
	text := probePrelude
	if float64s {
		text += "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n"
	}
	return text + "kernel void probe(volatile global ulong *words) {\nvolatile global ulong *row;\n" + p.body.String() + "}\n"
}

// judge returns the emulations that the wrong results among words call for: those on
// ordinary operands, and then any more for those near underflow.
func (p *probe) judge(words []uint64) (ordinary, tiny backend.Emulation) {
	var underflowing backend.Emulation
	for _, r := range p.wants {
		switch {
		case r.accepts(words[r.word]):
		case r.double && r.tiny:
			tiny |= backend.EmulateFloat64
		case r.double:
			ordinary |= backend.EmulateFloat64
		case r.tiny:
			underflowing |= r.remedy
		default:
			ordinary |= r.remedy
		}
	}
	if ordinary&backend.EmulateFloat32 != 0 { // which takes in the others
		ordinary &= backend.EmulateFloat32 | backend.EmulateFloat64
	} else if underflowing&^ordinary != 0 {
		tiny |= backend.EmulateSubnormals
	}
	return ordinary, tiny
}

// probeWhatBuilds is [device.probe] for a compiler that may reject a part of the probe. That
// part is emulated too. With both types of float emulated, there is nothing left to build.
func (d *device) probeWhatBuilds(known backend.Emulation, bend func(string) string) (e backend.Emulation, err error) {
	const single, double = backend.EmulateFloat32, backend.EmulateFloat64
	for _, untried := range []backend.Emulation{0, backend.EmulateConversions, double, single, single | double} {
		if untried != 0 && untried&^known == 0 {
			continue
		}
		if e, err = d.probe(known|untried, bend); !errors.Is(err, errBuildProgramFailure) {
			break
		}
		d.logger.Warn("the driver rejected the probe, so more will be emulated", "error", err)
	}
	return e, err
}

// probe returns the emulations that the device needs, which include those already known.
// It passes the probe's text through bend, which only tests give anything to do.
func (d *device) probe(known backend.Emulation, bend func(string) string) (backend.Emulation, error) {
	p := fpmode.Get(func() *probe { return newProbe(known) })
	if len(p.wants) == 0 {
		return known, nil
	}
	src := backend.Source{Name: "probe.cl", Text: bend(p.text(known&backend.EmulateFloat64 == 0)), Options: d.exactOptions()}
	try := func(hide bool) (ordinary, tiny backend.Emulation, err error) {
		if hide {
			src.Options = append(src.Options, "-DHIDE")
		}
		words := slices.Clone(p.words)
		err = d.runProbe(src, words)
		ordinary, tiny = p.judge(words)
		return ordinary, tiny, err
	}
	hidden := known&backend.EmulateStrictMath != 0
	ordinary, tiny, err := try(hidden)
	if err != nil || ordinary == 0 || hidden {
		return known | ordinary | tiny, err
	}
	// The fault may be the compiler's alone, and hiding from it costs far less.
	still, stillTiny, err := try(true)
	if ordinary&^still != 0 && still&^ordinary&backend.EmulateFloat32 == 0 {
		return known | backend.EmulateStrictMath | still | stillTiny, err
	}
	return known | ordinary | tiny, err
}

// runProbe runs a thread for each trial, on words.
func (d *device) runProbe(src backend.Source, words []uint64) (err error) {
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
	size := 8 * len(words)
	mem, err := d.cl.createBuffer.create(d.context, memReadWrite|memCopyHostPtr, uintptr(size), uintptr(unsafe.Pointer(&words[0])))
	if err != nil {
		return err
	}
	b := &buffer{d: d, mem: mem}
	defer func() { err = errors.Join(err, b.Close()) }()

	s, err := d.NewStream()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.Close()) }()
	launch := &backend.Launch{Groups: [3]int{ordinaryTrials + tinyTrials, 1, 1}, Group: [3]int{1, 1, 1}, Dims: 1, Args: []backend.Arg{{Buffer: b}}}
	if err := s.Launch(k, launch); err != nil {
		return err
	}
	withCompiler(func() {
		err = d.call(&d.cl.enqueueReadBuffer, s.Handle(), mem, blocking, 0, uintptr(size), uintptr(unsafe.Pointer(&words[0])), 0, 0, 0)
	})
	return err
}

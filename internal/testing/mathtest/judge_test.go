package mathtest

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unsafe"
)

// A judge is the path of the program in the folder of that name.
type judge string

// buildJudge skips the test on a machine without a C compiler or MPFR, unless
// LOCKSTEP_REQUIRE_MPFR is set.
func buildJudge(t *testing.T) judge {
	t.Helper()
	path := filepath.Join(t.TempDir(), "judge")
	cc := exec.CommandContext(t.Context(), "cc", "-O2", "-Wall", "-o", path, "judge/judge.c", "-lmpfr", "-lgmp", "-lm")
	if out, err := cc.CombinedOutput(); err != nil {
		if os.Getenv("LOCKSTEP_REQUIRE_MPFR") == "" {
			t.Skipf("needs a C compiler and MPFR: %v\n%s", err, out)
		}
		t.Fatalf("building the judge: %v\n%s", err, out)
	}
	return judge(path)
}

type finding struct{ ulp, x, y, result float64 }

func (f finding) String() string {
	return fmt.Sprintf("%.10f ulp: (%x, %x) gives %x", f.ulp, f.x, f.y, f.result)
}

type verdict struct {
	count    uint64
	worst    finding
	failures []finding // the first few past the limit
}

// check fails the test unless the verdict covers count results, all within the limit.
func (v verdict) check(t *testing.T, count uint64) {
	t.Helper()
	t.Logf("worst of %d: %v", v.count, v.worst)
	if v.count != count {
		t.Errorf("the judge saw %d results of %d", v.count, count)
	}
	for _, f := range v.failures {
		t.Errorf("past the limit by %v", f)
	}
}

// hear gives the judge what feed writes, in the format of mode.
func hear[F Float](t *testing.T, j judge, f Function[F], mode string, feed func(io.Writer)) verdict {
	t.Helper()
	_, name, _ := strings.Cut(strings.ToLower(f.Name), ".")
	bits := strconv.Itoa(8 * int(unsafe.Sizeof(F(0))))
	cmd := exec.CommandContext(t.Context(), string(j), name, bits, fmt.Sprint(f.Limit), mode)
	var out bytes.Buffer
	cmd.Stdout, cmd.Stderr = &out, os.Stderr
	in, err := cmd.StdinPipe()
	must(t, err)
	must(t, cmd.Start())
	feed(in)
	must(t, in.Close())
	must(t, cmd.Wait())

	var v verdict
	_, err = fmt.Fscanln(&out, &v.count)
	must(t, err)
	var findings []finding
	for out.Len() > 0 {
		var f finding
		_, err = fmt.Fscanln(&out, &f.ulp, &f.x, &f.y, &f.result)
		must(t, err)
		findings = append(findings, f)
	}
	v.worst, v.failures = findings[0], findings[1:]
	return v
}

// writeSample writes records for the judge's sample mode.
func writeSample[F Float](t *testing.T, w io.Writer, x, y, results []F) {
	t.Helper()
	records := make([]F, 0, 3*len(x))
	for i := range x {
		records = append(records, x[i], y[i], results[i])
	}
	must(t, write(w, records))
}

// write is binary.Write without its copy, which would double a sweep's time.
func write[F Float](w io.Writer, values []F) error {
	_, err := w.Write(unsafe.Slice((*byte)(unsafe.Pointer(&values[0])), len(values)*int(unsafe.Sizeof(values[0]))))
	return err
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func named[F Float](name string) Function[F] {
	list := Functions[F]()
	return list[slices.IndexFunc(list, func(f Function[F]) bool { return f.Name == name })]
}

func TestJudgeFindsWrongResults(t *testing.T) {
	j := buildJudge(t)
	inf, nan := math.Inf(1), math.NaN()
	for _, c := range []struct {
		name string
		want finding
	}{
		{"kmath.Exp2", finding{3, 1, 0, 2 + 3*0x1p-51}},
		{"kmath.Exp2", finding{4, -1074, 0, 5 * 0x1p-1074}},
		{"kmath.Exp2", finding{0x1p52, 1023, 0, inf}},
		{"kmath.Cos", finding{2, 0x1p-100, 0, 1 + 0x1p-52}},
		{"kmath.Sin", finding{inf, 0, 0, math.Copysign(0, -1)}},
		{"kmath.Log", finding{inf, 2, 0, nan}},
		{"kmath.Log", finding{inf, -1, 0, 0}},
		{"kmath.Log", finding{inf, 0, 0, -math.MaxFloat64}},
		{"kmath.Mod", finding{0.5, 5, 4, 1 - 0x1p-53}},
	} {
		v := hear(t, j, named[float64](c.name), "sample", func(w io.Writer) {
			writeSample(t, w, []float64{c.want.x}, []float64{c.want.y}, []float64{c.want.result})
		})
		if len(v.failures) != 1 || v.failures[0].String() != c.want.String() {
			t.Errorf("%s: the judge found %v, want %v", c.name, v.failures, c.want)
		}
	}

	// The sine of the least subnormal and of its negative, with the second wrong.
	const least = math.SmallestNonzeroFloat32
	v := hear(t, j, named[float32]("crmath.Sin"), "sweep", func(w io.Writer) {
		must(t, write(w, []float32{0, float32(math.Copysign(0, -1)), least, -2 * least}))
	})
	if want := (finding{1, -least, 0, -2 * least}); len(v.failures) != 1 || v.failures[0].String() != want.String() {
		t.Errorf("in a sweep, the judge found %v, want %v", v.failures, want)
	}
}

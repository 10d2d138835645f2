package main

import (
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"codeberg.org/sbinet/npyio/npy"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/testing/devicetest"
	"github.com/lockstep-go/lockstep/kernelsrc/sparse"
)

const (
	banner   = "%%MatrixMarket matrix coordinate real "
	definite = banner + "symmetric\n3 3 5\n1 1 4\n2 1 -1\n2 2 3\n3 2 -1.5\n3 3 5\n"
)

func file(t *testing.T, name, content string) string {
	name = filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(name, []byte(content), 0o666); err != nil {
		t.Fatal(err)
	}
	return name
}

func asNPY(t *testing.T, v any) string {
	var data strings.Builder
	if err := npy.Write(&data, v); err != nil {
		t.Fatal(err)
	}
	return data.String()
}

// try returns what the program prints, and the digest.
func try(t *testing.T, r request) (printed, digest string, err error) {
	var stdout, stderr strings.Builder
	if r.stdout, r.stderr = &stdout, &stderr; r.device == "" {
		r.device = "cpu:reference" // for so little work, it is the quickest
	}
	if r.method == "" {
		r.method = "auto"
	}
	err = run[float64](t.Context(), r)
	_, digest, _ = strings.Cut(stderr.String(), "SHA-256: ")
	return stdout.String(), digest, err
}

func TestPicksAMethodThatFits(t *testing.T) {
	for text, want := range map[string]string{
		definite: "CG with a Jacobi preconditioner",
		banner + "general\n3 3 4\n1 1 2\n1 3 1\n2 2 3\n3 3 4":          "BiCGSTAB with a Jacobi preconditioner",
		banner + "symmetric\n3 3 4\n1 1 1\n2 1 5\n2 2 2\n3 3 1":        "BiCGSTAB with a Jacobi preconditioner",
		banner + "symmetric\n3 3 4\n1 1 2\n2 2 3\n3 1 1\n3 2 1":        "BiCGSTAB",
		banner + "general\n3 3 5\n1 2 2\n2 1 1\n2 2 1\n3 1 0.5\n3 3 4": "BiCGSTAB",
	} {
		out := filepath.Join(t.TempDir(), "x.npy")
		printed, _, err := try(t, request{matrix: file(t, "a.mtx", text), out: out})
		x, errX := readVector[float64](out, 3)
		if err != nil || errX != nil || !strings.Contains(printed, "method: "+want+"\n") || slices.ContainsFunc(x, func(v float64) bool { return !(math.Abs(v-1) < 1e-7) }) {
			t.Errorf("%q: got %v, %v and %v after\n%s", text, x, err, errX, printed)
		}
	}
}

func gzipped(t *testing.T, text string) string {
	var packed strings.Builder
	w := gzip.NewWriter(&packed)
	if _, err := fmt.Fprint(w, text); errors.Join(err, w.Close()) != nil {
		t.Fatal("cannot compress", err)
	}
	return packed.String()
}

func TestReadsFilesAsTheyAreSaved(t *testing.T) {
	encoded := func(e encoding.Encoding) string {
		text, err := e.NewEncoder().String(strings.ReplaceAll(definite, "\n", "\r\n"))
		if err != nil {
			t.Fatal(err)
		}
		return text
	}
	want := sparse.CSR[float64]{Rows: 3, Cols: 3, Starts: []int32{0, 2, 5, 7}, Columns: []int32{0, 1, 0, 1, 2, 1, 2}, Values: []float64{4, -1, -1, 3, -1.5, -1.5, 5}}
	for name, content := range map[string]string{
		"bom.mtx":         encoded(unicode.UTF8BOM),
		"utf16le.mtx":     encoded(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)),
		"utf16be.mtx":     encoded(unicode.UTF16(unicode.BigEndian, unicode.UseBOM)),
		"latin1.mtx":      definite + "% temp\xe9rature\n",
		"plain.mtx.gz":    gzipped(t, definite),
		"packed.mtx":      gzipped(t, definite),
		"unpacked.mtx.gz": definite,
		"BOM.MTX.GZ":      gzipped(t, encoded(unicode.UTF8BOM)),
		"a.mtx.bz2": "\x42\x5a\x68\x39\x31\x41\x59\x26\x53\x59\x0f\x86\xba\x48\x00\x00\x0b\xdd\x80\x00\x10\x42\x03\x3e\x00\x00\x02\x2e\x2f\x9c\x60\x20\x00\x54\x44\xc8" +
			"\x68\x98\x04\xc6\x80\x6a\x79\x44\x36\x93\xd4\x01\xa6\x23\x06\xd1\xa2\xf1\xa0\x32\x40\x84\x45\xef\xcf\x94\x77\x13\xd9\x48\xa2\x81\x06\x06\x03\x76" +
			"\xce\x7c\x56\xa5\x97\xee\x82\x86\x48\x2a\x43\x67\x5f\xae\x03\x60\xa7\x14\xc8\x44\x0c\x3b\xe1\x77\x24\x53\x85\x09\x00\xf8\x6b\xa4\x80",
	} {
		if got, err := readMatrix[float64](file(t, name, content)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %v and %v", name, got, err)
		}
	}
}

func TestReadsVectorsOfAnyRealType(t *testing.T) {
	for _, v := range []any{[]float32{1, 2}, []int64{1, 2}, []int16{1, 2}, []int8{1, 2}, []uint64{1, 2}, []uint32{1, 2}, []uint16{1, 2}, []uint8{1, 2}} {
		if got, err := readVector[float32](file(t, "b.npy", asNPY(t, v)), 2); err != nil || !slices.Equal(got, []float32{1, 2}) {
			t.Errorf("%T: got %v and %v", v, got, err)
		}
	}
	for v, fits := range map[[2]float64]bool{{0, 0}: true, {1e-60, -1}: true, {1e-60, 0}: false, {0, -1e-44}: false, {1, -1e39}: false} {
		name := file(t, "b.npy", asNPY(t, v[:]))
		_, single := readVector[float32](name, 2)
		if _, double := readVector[float64](name, 2); double != nil || fits != (single == nil) {
			t.Errorf("%v gives %v in float32 and %v in float64", v, single, double)
		}
	}
}

func TestFailsIfItCannotPrint(t *testing.T) {
	_, closed := io.Pipe()
	_ = closed.Close() // it returns nil
	err := run[float64](t.Context(), request{device: "cpu:reference", method: "auto", matrix: file(t, "a.mtx", definite), stdout: closed, stderr: io.Discard})
	if !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %v", err)
	}
}

// TestRealMatrices solves two systems from the folder that LOCKSTEP_MATRICES names.
func TestRealMatrices(t *testing.T) {
	dir := os.Getenv("LOCKSTEP_MATRICES")
	if dir == "" {
		t.Skip("LOCKSTEP_MATRICES names no folder")
	}
	for name, want := range map[string]string{
		"1138_bus.mtx":     "matrix: 1138 x 1138, 4054 entries\nmethod: CG with",
		"ani1_nonsymm.mtx": "matrix: 36 x 36, 238 entries\nmethod: BiCGSTAB with",
	} {
		if printed, _, err := try(t, request{device: "cpu", matrix: filepath.Join(dir, name)}); err != nil || !strings.HasPrefix(printed, want) {
			t.Errorf("%s: got %v after\n%s", name, err, printed)
		}
	}
}

func TestSameEverywhere(t *testing.T) {
	r := request{device: "cpu:check", matrix: file(t, "a.mtx", definite), b: file(t, "b.npy", asNPY(t, []float64{1, 2, 3}))}
	want, wantDigest, err := try(t, r)
	if err != nil || len(wantDigest) != 65 || !strings.Contains(want, "iterations: 3\nresidual: ") {
		t.Fatalf("got %v and %q after\n%s", err, wantDigest, want)
	}
	r.b = file(t, "b.npy", asNPY(t, []int32{1, 2, 3}))
	for _, dev := range devicetest.All(t) {
		if dev.Info().Kind == backend.CPU && dev.Handle() != 0 {
			continue // a driver for the CPU builds slowly, and conformance runs the solvers there
		}
		r.device = dev.Info().ID
		if got, digest, err := try(t, r); got != want || digest != wantDigest {
			t.Errorf("%s: got %v and %q after\n%s", r.device, err, digest, got)
		}
	}
}

func TestFailuresKeepTheOldOutput(t *testing.T) {
	const old = "an earlier solution"
	a, out, whole := file(t, "a.mtx", definite), file(t, "x.npy", old), asNPY(t, []float64{1, 2, 3})
	with := func(b string) request { return request{matrix: a, b: file(t, "b.npy", b)} }
	for want, r := range map[string]request{
		"line 7: the value":            {matrix: file(t, "a.mtx", strings.Replace(definite, "3 3 5\n1 1 4", "3 3 5\n\n\n\n\n1 1 x", 1))},
		"2 x 3, and must be square":    {matrix: file(t, "a.mtx", banner+"general\n2 3 0")},
		"2000000000 rows and only 1":   {matrix: file(t, "a.mtx", banner+"general\n2000000000 2000000000 1\n1 1 1")},
		"no convergence: the residual": {matrix: a, options: sparse.Options{MaxIterations: 1}},
		"not positive definite":        {matrix: file(t, "a.mtx", banner+"general\n1 1 1\n1 1 -1"), method: "cg"},
		"not plain text":               {matrix: file(t, "a.zip", "PK\x03\x04")},
		"file is truncated":            {matrix: file(t, "a.mtx.gz", gzipped(t, definite)[:60])},
		"has no rows":                  {matrix: file(t, "a.mtx", banner+"general\n0 0 0")},
		"claims 64 KiB or more":        with("\x93NUMPY\x02\x00\xff\xff\xff\xff{"),
		"there is no method":           {matrix: a, method: "lu"},
		"is an input":                  {matrix: a, b: out},
		"not a .npy file":              with("1 2 3 4 5 6 7"),
		"the header is damaged":        with(whole[:20]),
		"ends before its 3 numbers":    with(whole[:len(whole)-8]),
		"the shape is [2]":             with(asNPY(t, []float64{1, 2})),
		"the type is":                  with(asNPY(t, []complex128{1, 2, 3})),
		"NaN or infinite":              with(asNPY(t, []float64{1, math.NaN(), 3})),
	} {
		r.out = out
		_, digest, err := try(t, r)
		if kept, _ := os.ReadFile(out); err == nil || !strings.Contains(err.Error(), want) || digest != "" || string(kept) != old {
			t.Errorf("got %v and %q, want an error with %q", err, kept, want)
		}
	}
	_, _, err := try(t, request{matrix: a, out: out})
	_, errX := readVector[float64](out, 3)
	if left, _ := os.ReadDir(filepath.Dir(out)); err != nil || errX != nil || len(left) != 1 {
		t.Errorf("a success gives %v and %v, and leaves %v", err, errX, left)
	}
}

func TestOutputIsCheckedBeforeTheWork(t *testing.T) {
	a := file(t, "a.mtx", definite)
	if printed, _, err := try(t, request{matrix: a, out: filepath.Join(a, "x.npy")}); err == nil || printed != "" {
		t.Errorf("got %v after\n%s", err, printed)
	}
}

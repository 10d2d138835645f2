package imaging_test

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/testing/devicetest"
	"github.com/lockstep-go/lockstep/internal/testing/imagingtest"
)

type vector struct {
	imagingtest.Call
	Src, Want []int64 // packing has negative numbers
	Tags      []string
}

// TestVectors checks the file that LOCKSTEP_IMAGING_VECTORS names, which has a
// JSON object on each line.
func TestVectors(t *testing.T) {
	path := os.Getenv("LOCKSTEP_IMAGING_VECTORS")
	if path == "" {
		t.Skip("LOCKSTEP_IMAGING_VECTORS names no file")
	}
	if _, err := os.Stat(path); err != nil && !filepath.IsAbs(path) {
		path = filepath.Join("..", "..", path) // as typed in the module's root; tests run in the package
	}
	vectors := readVectors(t, path)
	total := len(vectors)
	// These record an overflow in stitchEm, where our result is exact.
	vectors = slices.DeleteFunc(vectors, func(v *vector) bool { return slices.Contains(v.Tags, "u32-large") })
	if len(vectors) == 0 {
		t.Fatalf("%s has no vector to check", path)
	}
	t.Logf("checking %d vectors, and leaving out %d tagged u32-large", len(vectors), total-len(vectors))

	devicetest.Each(t, func(t *testing.T, dev *lockstep.Device) {
		for _, v := range vectors {
			want := toWords(v.Want)
			if strings.HasSuffix(v.Op, "packRGB210") {
				checkWords(t, v.ID, runPacking(t, dev, v, len(want)), want)
				continue
			}
			checkCall(t, dev, &v.Call, want)
			checkWords(t, "the model of "+v.ID, v.Model(), want)
		}
	})
}

func readVectors(t *testing.T, path string) []*vector {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	var vectors []*vector
	for dec := json.NewDecoder(bytes.NewReader(text)); dec.More(); {
		v := new(vector)
		if err := dec.Decode(v); err != nil {
			t.Fatalf("%s: vector %d: %v", path, len(vectors)+1, err)
		}
		v.Call.Src = toWords(v.Src)
		vectors = append(vectors, v)
	}
	return vectors
}

func toWords(numbers []int64) []uint32 {
	words := make([]uint32, len(numbers))
	for i, n := range numbers {
		words[i] = uint32(n)
	}
	return words
}

const packingSource = `package p

import (
	"github.com/lockstep-go/lockstep/kernel"
	"github.com/lockstep-go/lockstep/kernelsrc/imaging"
)

//lockstep:kernel
func packRGB210(t kernel.Thread, dst, src []uint32) {
	c := src[4*t.X():]
	dst[t.X()] = uint32(imaging.PackRGB210(int32(c[0]), int32(c[1]), int32(c[2]), int32(c[3])))
}

//lockstep:kernel
func unpackRGB210(t kernel.Thread, dst, src []uint32) {
	r, g, b, a := imaging.RGB210(src[t.X()]).Unpack()
	c := dst[4*t.X():]
	c[0], c[1], c[2], c[3] = uint32(r), uint32(g), uint32(b), uint32(a)
}
`

// runPacking calls the pixel functions as a user's kernel would.
func runPacking(t *testing.T, dev *lockstep.Device, v *vector, n int) []uint32 {
	check := func(err error) {
		if err != nil {
			t.Fatalf("%s: %v", v.ID, err)
		}
	}
	s := dev.Stream()
	prog, err := dev.Build(t.Context(), lockstep.GoSource("packing.go", packingSource))
	check(err)
	defer prog.Close()
	k, err := prog.Kernel(v.Op)
	check(err)
	src, err := lockstep.Upload(s, v.Call.Src)
	check(err)
	defer src.Close()
	dst, err := lockstep.Alloc[uint32](s, n)
	check(err)
	defer dst.Close()
	check(k.Launch(s, lockstep.Grid(v.Width*v.Height), dst, src))
	got, err := lockstep.Download(t.Context(), s, dst)
	check(err)
	return got
}

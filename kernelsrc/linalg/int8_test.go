package linalg

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/job"
	"github.com/lockstep-go/lockstep/internal/testing/devicetest"
)

// randomStrided returns a matrix with gaps: in rows, in columns, or with no stride of 1.
func randomStrided[T int8 | int32](j *job.Job, r *rand.Rand, rows, cols, order int) (strided[T], []T) {
	steps := [...][2]int{{cols + 1, 1}, {1, rows + 2}, {2*cols + 1, 2}}[order%3]
	l := layout{rows: rows, cols: cols, rowStep: steps[0], colStep: steps[1]}
	data := make([]T, l.span()+1)
	for i := range data {
		data[i] = T(r.Uint32())
	}
	m := strided[T]{job.Uninitialized[T](j, len(data)), l}
	j.Note(lockstep.Write(j.Stream, m.data, data))
	return m, data
}

// Each kernel runs on and around the sizes that it cuts matrices into, whatever the device.
func TestInt8Kernels(t *testing.T) {
	devicetest.Each(t, func(t *testing.T, dev *lockstep.Device) {
		kernels := map[string]wordKernel{"bands": wordsInBands(2 * strip), "patches": wordsInPatches, "units": wordsOnUnits[0]}
		switch info := dev.Info(); {
		case info.ID == "cpu:reference":
			dev = devicetest.Open(t, "cpu:check")
			delete(kernels, "patches")
		case info.Kind == backend.CPU && info.BinaryFormat != "":
			t.Skip("OpenCL on a CPU takes seconds to compile each of a GPU's kernels, and is never given one")
		case info.ID == "cpu": // shuffles make each slow to build
			kernels["oblong units"] = wordsInGroups(launchWordsByUnits, groupShape{64, 32, 2, 2, 16, 2})
		case info.Has&backend.MatrixInt8 != 0:
			for _, k := range wordsOnUnits[1:] {
				if k.shared <= info.MaxSharedBytes {
					kernels[fmt.Sprint("units of ", k.rows)] = k
				}
			}
		}
		for name, k := range kernels {
			t.Run(name, func(t *testing.T) {
				sizes := [][3]int{{k.rows + 1, k.cols - 1, 4*k.step + 1}, {3, k.cols + 1, 7}, {2, 3, 0}, {k.rows, 1, 2}, {2, 5, 2*4*chunk + 6}}
				if dev.Info().ID == "cpu:check" {
					sizes = sizes[:1]
				}
				for n, size := range sizes {
					checkInt8(t, dev.Stream(), k, size, n)
				}
				checkInt8(t, dev.Stream(), k, [3]int{k.rows + 1, k.cols + 1, 3}, 0) // a whole piece, in rows of an even pitch
				checkInt8(t, dev.Stream(), k, [3]int{3, 2, 5*4*k.step + quadTerms}, inPlace)
			})
		}
	})
}

// inPlace is the order of operands whose rows are whole quads, with a quad between them.
const inPlace = 9

func checkInt8(t *testing.T, s *lockstep.Stream, kernel wordKernel, size [3]int, order int) {
	err := job.RunContext(t.Context(), "test", s, func(j *job.Job) {
		r := rand.New(rand.NewPCG(1, uint64(order)))
		c, want := randomStrided[int32](j, r, size[0], size[1], order)
		a, as := randomStrided[int8](j, r, size[0], size[2], order/2)
		b, bs := randomStrided[int8](j, r, size[2], size[1], order+order/3)
		if order == inPlace {
			a, as = randomStrided[int8](j, r, size[0], size[2]+quadTerms-1, 0)
			b, bs = randomStrided[int8](j, r, size[2]+quadTerms-2, size[1], 1)
			a.cols, b.rows = size[2], size[2]
		}
		multiplyBytes(j, byteProduct{c, a, b}, kernel)
		for n := range c.rows * c.cols {
			row, col := n/c.cols, n%c.cols
			want[c.at(row, col)] = 0
			for k := range a.cols {
				want[c.at(row, col)] += int32(as[a.at(row, k)]) * int32(bs[b.at(k, col)])
			}
		}
		if got := job.Fetch(j, c.data, 0, len(want)); j.OK() && !slices.Equal(got, want) {
			j.Note(errors.New("the sums differ from those of plain loops"))
		}
	})
	if err != nil {
		t.Errorf("%v: %v", size, err)
	}
}

func TestMulInt8Refuses(t *testing.T) {
	s := devicetest.Open(t, "cpu").Stream()
	sums, errSums := lockstep.Alloc[int32](s, 6)
	bytes, errBytes := lockstep.Alloc[int8](s, 6)
	if err := errors.Join(errSums, errBytes); err != nil {
		t.Fatal(err)
	}
	for want, c := range map[string]struct{ dst, strides, a, b [2]int }{
		"as many columns":   {[2]int{2, 2}, [2]int{2, 1}, [2]int{2, 3}, [2]int{2, 2}},
		"must be 2×2":       {[2]int{2, 3}, [2]int{3, 1}, [2]int{2, 3}, [2]int{3, 2}},
		"may coincide":      {[2]int{2, 2}, [2]int{1, 1}, [2]int{2, 3}, [2]int{3, 2}},
		fmt.Sprint(1 << 40): {[2]int{1, 1}, [2]int{1, 1}, [2]int{1, 1 << 40}, [2]int{1 << 40, 1}},
	} {
		dst, errDst := lockstep.NewStridedView(sums, c.dst, c.strides)
		a, errA := lockstep.NewStridedView(bytes, c.a, [2]int{})
		b, errB := lockstep.NewStridedView(bytes, c.b, [2]int{})
		if err := errors.Join(errDst, errA, errB, MulInt8(s, dst, a, b)); !errors.Is(err, lockstep.ErrArgument) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want ErrArgument with %q", err, want)
		}
	}
}

// A GPU reads some operands in place, while other groups write their sums.
func TestMulInt8RefusesOverlap(t *testing.T) {
	s := devicetest.Open(t, "cpu").Stream()
	sums, errSums := lockstep.Alloc[int32](s, 4)
	same, errSame := lockstep.Reinterpret[int8](sums)
	other, errOther := lockstep.Alloc[int8](s, 4)
	dst, errDst := lockstep.NewStridedView(sums, [2]int{2, 2}, [2]int{2, 1})
	within, errWithin := lockstep.NewStridedView(same, [2]int{2, 2}, [2]int{2, 1})
	apart, errApart := lockstep.NewStridedView(other, [2]int{2, 2}, [2]int{2, 1})
	if err := errors.Join(errSums, errSame, errOther, errDst, errWithin, errApart); err != nil {
		t.Fatal(err)
	}
	for want, err := range map[string]error{"dst overlaps a": MulInt8(s, dst, within, apart), "dst overlaps b": MulInt8(s, dst, apart, within)} {
		if !errors.Is(err, lockstep.ErrArgument) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want ErrArgument with %q", err, want)
		}
	}
}

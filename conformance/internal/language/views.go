package language

import (
	"math"
	"reflect"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/conformance/internal/check"
	"github.com/lockstep-go/lockstep/kernel"
)

var viewCases = feature("views",
	sparseCase[int32](), sparseCase[float32](),
	entry{"moveSwarm", func(t trial) {
		x, y, z := given(noisy[int32](threads)), zeros[int32](threads), given(noisy[int32](threads+5))
		counts, trail := zeros[uint32](3), view2(zeros[int32](4*threads), [2]int{threads, 3}, [2]int{4, 1})
		s := swarm{At: [3][]int32{x.after, y.after, z.after}, Kind: -3, census: census{counts.after, 7}}
		s.Step.By, s.Trail = [3]int16{5, -600, 7}, trail.native.(kernel.View2[int32])
		t.twin("moveSwarm", moveSwarm, grid(threads), uint8(2), compound{s, func(_ *check.T, upload uploader) any {
			return struct {
				at                         [3]any
				kind, step, counts, weight any
				trail                      any
			}{[3]any{upload(x), upload(y), upload(z)}, s.Kind, s.Step, upload(counts), s.Weight, upload(trail)}
		}}, int64(-9))
	}},
	blendCase[uint8](), blendCase[float32](),
	entry{"viewParts", func(t trial) {
		for _, strides := range [][4]int{{105, 35, 7, 1}, {1, 2, 6, 30}, {0, 40, 0, 3}} {
			q := view4(given(noisy[int32](210)), [4]int{2, 3, 5, 7}, strides)
			t.twin("viewParts", viewParts, grid(threads), q, given(small(threads)), zeros[results](threads))
		}
	}},
	entry{"viewsOfArrays", func(t trial) {
		src := view2(given(noisy[int32](8*50)), [2]int{8, 48}, [2]int{50, 1})
		t.twin("viewsOfArrays", viewsOfArrays, grid(16, 8).fixed(8, 4), zeros[int32](16*8*4), src)
	}},
	entry{"badViews", func(t trial) {
		for form := range viewForms {
			faults := 0
			// The large ones are in range once cut to 32 bits, or multiplied by a stride.
			for _, x := range []int{0, 3, 4, 5, 6, 7, -1, 1 << 32, 1<<32 + 1, 1 << 62, math.MinInt} {
				in := tabulate(threads, func(i int) int { return 2 + i%2 })
				in[21], in[threads-1] = x, x
				q := view4(given(noisy[int32](840)), [4]int{4, 5, 6, 7}, [4]int{210, 42, 7, 1})
				faults += bit(t.mayFault("badViews", badViews, grid(threads), form, given(in), q, given(noisy[int32](20)), zeros[int32](threads)))
			}
			if faults == 0 {
				t.Errorf("form %d never faults", form)
			}
		}
	}},
	entry{"overrun", func(t trial) {
		whole := func() compound { return view2(zeros[float32](200), [2]int{5, 20}, [2]int{20, 1}) }
		for _, c := range []struct {
			shape   shape
			message string
		}{
			{grid(21, 4), "index 20 out of range for axis 1 of a, with length 20"},
			{grid(20, 6), "index 5 out of range for axis 0 of a, with length 5"},
		} {
			t.start(t.kernel("blend[float32]"), c.shape, whole(), whole(), whole())
			fault := t.expectFault("blend[float32]", native(blend[float32], c.shape, whole(), whole(), whole()))
			check.EqualText(t.T, "the message", fault.Message, c.message)
		}
	}},
)

func sparseCase[T number]() entry {
	return generic[T]("sparseProduct", func(t trial, name string) {
		const rows = threads - 2
		starts := given(tabulate(rows+1, func(i int) int32 { return int32(i * i / 16) }))
		n := int(starts.after[rows])
		cols := given(tabulate(n, func(k int) uint16 { return uint16(k * k % 31) }))
		vals := given(tabulate(n, func(k int) T { return T(k-100) / 7 }))
		a := compound{compressed[T]{rows, starts.after, cols.after, vals.after}, func(_ *check.T, upload uploader) any {
			return [...]any{rows, upload(starts), upload(cols), upload(vals)}
		}}
		t.twin(name, sparseProduct[T], grid(threads), zeros[T](threads), a, given(tabulate(31, func(j int) T { return T(j*j) / 3 })))
	})
}

// blendCase has layouts for each variant of a kernel. The largest grid is coarsened on a GPU.
func blendCase[T number]() entry {
	return generic[T]("blend", func(t trial, name string) {
		for _, dims := range [][2]int{{1, 1}, {19, 1}, {7, 37}, {132, 512}} {
			h, w := dims[0], dims[1]
			data := tabulate(2*h*(w+3), func(i int) T { return T(i*i%1009 - i%77) })
			dense, padded, transposed := [2]int{w, 1}, [2]int{w + 3, 1}, [2]int{1, h}
			for _, strides := range [][3][2]int{
				{dense, dense, dense}, {padded, dense, {0, 1}}, {dense, transposed, padded}, {transposed, {2 * w, 2}, {1, 0}},
			} {
				t.twin(name, blend[T], grid(w, h),
					view2(given(data), dims, strides[0]), view2(given(data), dims, strides[1]), view2(given(data[1:]), dims, strides[2]))
			}
		}
	})
}

// A compound is an argument that is made of buffers: a view, or a struct of slices.
type compound struct {
	native any
	device func(*check.T, uploader) any
}

// An uploader returns the part of a compound for a device.
type uploader func(anyBuffer) any

func (c compound) expected() reflect.Value { return reflect.ValueOf(c.native) }

func (c compound) upload(t *check.T) (any, func(string)) {
	var checks []func(string)
	arg := c.device(t, func(b anyBuffer) any {
		part, verify := b.upload(t)
		checks = append(checks, verify)
		return part
	})
	return arg, func(what string) {
		for _, verify := range checks {
			verify(what)
		}
	}
}

func view2[E any](b buffer[E], dims, strides [2]int) compound {
	return compound{kernel.NewStridedView2(b.after, dims, strides), strided(b, dims, strides)}
}

func view4[E any](b buffer[E], dims, strides [4]int) compound {
	return compound{kernel.NewStridedView4(b.after, dims, strides), strided(b, dims, strides)}
}

func strided[E any, A lockstep.Axes](b buffer[E], dims, strides A) func(*check.T, uploader) any {
	return func(t *check.T, upload uploader) any {
		v, err := lockstep.NewStridedView(upload(b).(*lockstep.Buffer[E]), dims, strides)
		t.Must(err)
		return v
	}
}

package opencl

import (
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/testing/drivertest"
)

func TestSource(t *testing.T) {
	drivertest.C(t, system, backend.OpenCLC, "__kernel void k(__global unsigned *x)")
}

func TestParams(t *testing.T) {
	const text = `
		typedef struct { int a; float b; } pair;
		__kernel __attribute__((reqd_work_group_size(8, 4, 1)))
		void k(__global float *out, __global const unsigned char *in, __constant long *table, __local int *l,
			unsigned int n, float3 v, pair p, __global pair *pairs) { out[0] = in[0] + table[0] + l[0] + n + v.x + p.b + pairs->a; }`
	want := []backend.NativeParam{
		{Name: "out", Type: "float*", Kind: backend.BufferParam, Layout: "float32"},
		{Name: "in", Type: "uchar*", Kind: backend.BufferParam, Layout: "uint8", ReadOnly: true},
		{Name: "table", Type: "long*", Kind: backend.BufferParam, Layout: "int64", ReadOnly: true},
		{Name: "l", Type: "int*", Kind: backend.LocalParam, Layout: "int32"},
		{Name: "n", Type: "uint", Kind: backend.ValueParam, Layout: "uint32", Size: 4},
		{Name: "v", Type: "float3", Kind: backend.ValueParam, Size: 16},
		{Name: "p", Type: "pair", Kind: backend.ValueParam},
		{Name: "pairs", Type: "pair*", Kind: backend.BufferParam},
	}
	drivertest.Each(t, system, func(r *drivertest.Rig) {
		plain, linked, loaded := source(text), source(text), source(text)
		linked.Headers = []backend.Header{{Name: "unused.h", Text: "\n"}}
		var err error
		loaded.Binary, err = r.Build(plain).Binary()
		r.Check(err)
		for name, src := range map[string]backend.Source{"plain": plain, "linked": linked, "loaded": loaded} {
			info := r.Kernel(src, "k").Info()
			if !reflect.DeepEqual(info.Params, want) || info.Group != [3]int{8, 4, 1} {
				r.Errorf("%s: got %+v\nwant %+v in groups of 8x4", name, info, want)
			}
		}
	})
}

// Exported programs hold this format.
func TestBinaryFormat(t *testing.T) {
	const stored = "lockstep opencl 1\n" + `{"k":[{"name":"in","type":"float*","space":4507,"access":4515,"const":true}]}` + "\nthe\ndriver's"
	table, binary, err := unpackBinary([]byte(stored))
	if err != nil || string(binary) != "the\ndriver's" {
		t.Fatalf("got %q, %v", binary, err)
	}
	want := []backend.NativeParam{{Name: "in", Type: "float*", Kind: backend.BufferParam, Layout: "float32", ReadOnly: true}}
	if got, err := nativeParams(table["k"]); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v, want %+v", got, err, want)
	}
}

func TestNumberType(t *testing.T) {
	for name, want := range map[string]int{"half": 2, "uchar16": 16, "double3": 32, "int32": 0, "vec4": 0, "": 0} {
		if layout, size := numberType(name); layout != "" || size != want {
			t.Errorf("%q has layout %q and size %d, want none and %d", name, layout, size, want)
		}
	}
}

func TestImagesAreRefused(t *testing.T) {
	drivertest.Each(t, system, func(r *drivertest.Rig) {
		p := r.Build(source(`__kernel void image(read_only image2d_t picture) {} __kernel void sampler(sampler_t how) {}`))
		for kernel, param := range map[string]string{"image": "picture", "sampler": "how"} {
			if _, err := p.Kernel(kernel); !errors.Is(err, backend.ErrUnsupported) || !strings.Contains(err.Error(), param) {
				r.Errorf("%s: got %v, want a refusal that names %s", kernel, err, param)
			}
		}
	})
}

func TestMisalignedSlice(t *testing.T) {
	drivertest.Each(t, system, func(r *drivertest.Rig) {
		k, x := r.Kernel(kernels, "add"), r.Upload(make([]byte, 4096))
		launch := func(offset int) error {
			return r.Stream.Launch(k, drivertest.Line(1, 1, backend.Arg{Buffer: x, Offset: offset, Size: 4}, backend.Arg{Value: drivertest.Words(7)}))
		}
		if err := launch(4); !errors.Is(err, backend.ErrUnsupported) || !strings.Contains(err.Error(), "multiple of") {
			r.Errorf("got %v, want a refusal that gives the alignment", err)
		}
		// The driver states its alignment in bits.
		d := r.Device.(*device)
		least := d.cl.getDeviceInfo.query(d.id).number(deviceMemBaseAddrAlign) / 8
		r.Check(launch(least))
		r.Expect(x, least-4, drivertest.Words(0, 7, 0))
	})
}

func TestForeignQueueMustFit(t *testing.T) {
	drivertest.Each(t, system, func(r *drivertest.Rig) {
		other := drivertest.Open(r.T, system, r.Index, backend.Options{})
		d := r.Device.(*device)
		unordered, err := d.cl.createCommandQueue.create(d.context, d.id, queueOutOfOrder)
		r.Keep(&stream{d: d, queue: unordered}, err)
		for want, queue := range map[string]uintptr{"no default": 0, "another context": other.Stream.Handle(), "out of order": unordered} {
			if _, err := d.AdoptStream(queue); err == nil || !strings.Contains(err.Error(), want) {
				r.Errorf("got %v, want %q", err, want)
			}
		}
		if _, err := d.AdoptBuffer(other.Alloc(16).Handle(), 16); err == nil {
			r.Error("a buffer of another context was adopted")
		}
	})
}

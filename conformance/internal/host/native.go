package host

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing/fstest"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/conformance/internal/check"
)

// A case is skipped where the device lacks its language.
var nativeCases = slices.Concat(
	openCL.cases("opencl"),
	cuda.cases("cuda"),
	[]check.Case{{Name: "host/native/ptx", Run: ptx}},
)

// A dialect is OpenCL C or CUDA C++, with macros that hide their differences.
type dialect struct {
	extension string
	source    func(name, text string) lockstep.Source
	prelude   string
}

var (
	openCL = dialect{".cl", lockstep.OpenCLSource, `
#define KERNEL kernel void
#define GLOBAL global
#define SCRATCH_PARAM , local int *scratch
#define SCRATCH_DECL
#define X get_global_id(0)
#define Y get_global_id(1)
#define LOCAL_X get_local_id(0)
#define GROUP_SIZE get_local_size(0)
#define BARRIER barrier(CLK_LOCAL_MEM_FENCE)`}

	cuda = dialect{".cu", lockstep.CUDASource, `
#define KERNEL extern "C" __global__ void
#define GLOBAL
#define SCRATCH_PARAM
#define SCRATCH_DECL extern __shared__ int scratch[];
#define X (blockIdx.x*blockDim.x + threadIdx.x)
#define Y (blockIdx.y*blockDim.y + threadIdx.y)
#define LOCAL_X threadIdx.x
#define GROUP_SIZE blockDim.x
#define BARRIER __syncthreads()`}
)

func (d dialect) cases(name string) []check.Case {
	return []check.Case{
		{Name: "host/native/" + name + "/sources", Run: d.sources},
		{Name: "host/native/" + name + "/launches", Run: d.launches},
		{Name: "host/native/" + name + "/reloaded", Run: d.reloaded},
		{Name: "host/native/" + name + "/build-error", Run: d.buildError},
	}
}

// Each digit of the answer arrives by another route.
func (d dialect) sources(t *check.T) {
	files := fstest.MapFS{
		"src/main" + d.extension: {Data: []byte("\uFEFF#include \"lib/outer.h\"\r\n#include \"named.h\"\r\n" +
			"KERNEL answer(GLOBAL TYPE *out) { *out = NESTED + NAMED + OWN + DEFAULT + FLAG - NEGATIVE + (int)(SCALE*4e6f); }\r\n")},
		"src/lib/outer.h": {Data: []byte("#ifndef OUTER\n#define OUTER\n#include \"lib/outer.h\"\n#include \"../inner.h\"\n#endif")},
		"src/inner.h":     {Data: []byte("#define NESTED 1")},
	}
	dev := t.Reopen(lockstep.Defaults(lockstep.Prelude(d.prelude), lockstep.Define("DEFAULT", 4000), lockstep.Define("OWN", 0)))
	p := try(dev.Build(t.Ctx, lockstep.SourceFS(files, "src/main"+d.extension),
		lockstep.Header("named.h", "#define NAMED 20"), lockstep.Define("OWN", 300), lockstep.Flags("-DFLAG=50000"),
		lockstep.Define("NEGATIVE", -600000), lockstep.Define("SCALE", float32(1.75)), lockstep.Define("TYPE", "signed int"))).or(t)
	check.EqualText(t, "the constants", fmt.Sprint(p.Constants()), `map[DEFAULT:4000 NEGATIVE:-600000 OWN:300 SCALE:1.75 TYPE:"signed int"]`)
	data := try(p.Export(t.Ctx)).or(t)
	answers(t, dev.Stream(), p, 7654321)

	p = try(t.Device.Build(t.Ctx, lockstep.Exported(data))).or(t)
	is(t, "the origin", p.Origin(), ifBinaries(t, lockstep.FromExport))
	answers(t, t.Stream, p, 7654321)
}

func (d dialect) launches(t *check.T) {
	p := t.Program("host/launches"+d.extension, d.source("launches"+d.extension, `
KERNEL count(GLOBAL int *out, int width) { out[X + width*Y] += 1; }

KERNEL mirror(GLOBAL int *out, GLOBAL const int *in SCRATCH_PARAM) {
	SCRATCH_DECL
	scratch[LOCAL_X] = in[X];
	BARRIER;
	out[X] = scratch[GROUP_SIZE - 1 - LOCAL_X];
}`), lockstep.Prelude(d.prelude))
	check.EqualText(t, "the kernels", fmt.Sprint(p.Kernels()), "[count mirror]")
	s, counter, mirror := t.Stream, t.Kernel(p, "count"), t.Kernel(p, "mirror")

	// With no group given, exactly the grid's threads must run, however awkward its size.
	for _, size := range [][2]int{{1009, 1}, {30, 14}, {0, 5}} {
		n := size[0] * size[1]
		out := check.Alloc[int32](t, 2048+n+512)
		t.Must(counter.Launch(s, lockstep.Grid(size[:]...), try(out.Slice(2048, out.Len())).or(t), int32(size[0])))
		check.Holds(t, "the counts", out, slices.Concat(make([]int32, 2048), slices.Repeat([]int32{1}, n), make([]int32, 512)))
	}

	t.Must(counter.Launch(s, lockstep.Grid(math.MaxInt, 0), check.Alloc[int32](t, 0), int32(0)))

	in, out := check.Upload(t, count[int32](0, 8)), check.Alloc[int32](t, 8)
	t.Must(mirror.Launch(s, lockstep.Grid(8).Group(4), out, in.ReadOnly(), lockstep.Local(16)))
	check.Holds(t, "the mirrored groups", out, []int32{3, 2, 1, 0, 7, 6, 5, 4})

	refused(t, "too much local memory", mirror.Launch(s, lockstep.Grid(8), out, in, lockstep.Local(1<<30)), lockstep.ErrUnsupported, "local memory")
	mistakes(t, map[string]error{
		"do not divide":                counter.Launch(s, lockstep.Grid(8).Group(3), out, int32(0)),
		"1 arguments for 2 parameters": counter.Launch(s, lockstep.Grid(1), out),
		"got int":                      counter.Launch(s, lockstep.Grid(1), out, 0),
		"got int32":                    counter.Launch(s, lockstep.Grid(1), int32(0), int32(0)),
	})
	if counter.Signature().Params[0].Layout != "" { // the driver tells types
		mistakes(t, map[string]error{
			"got a buffer of float32": counter.Launch(s, lockstep.Grid(1), check.Alloc[float32](t, 1), int32(0)),
			"want int32, got float32": counter.Launch(s, lockstep.Grid(1), out, float32(0)),
			"want Local memory":       mirror.Launch(s, lockstep.Grid(1), out, in, in),
			"read-only":               counter.Launch(s, lockstep.Grid(1), out.ReadOnly(), int32(0)),
		})
	}
}

// reloaded checks that a cached or exported program takes and refuses the same
// arguments as a fresh one.
func (d dialect) reloaded(t *check.T) {
	src := d.source("reloaded"+d.extension, `
KERNEL scale(GLOBAL int *out, GLOBAL const int *in, int by SCRATCH_PARAM) {
	SCRATCH_DECL
	scratch[0] = in[0];
	out[0] = scratch[0] * by;
}`)
	dev := t.Reopen(lockstep.CacheDir(tempDir(t)), lockstep.Defaults(lockstep.Prelude(d.prelude)))
	t.MoveTo(dev)
	in, floats := check.Upload(t, []int32{6}), check.Alloc[float32](t, 1)
	var fresh string
	build := func(src lockstep.Source, origin lockstep.Origin) *lockstep.Program {
		p := try(dev.Build(t.Ctx, src)).or(t)
		is(t, "the origin", p.Origin(), origin)
		k, out := t.Kernel(p, "scale"), check.Alloc[int32](t, 1)
		launch := func(args ...any) error { return k.Launch(t.Stream, lockstep.Grid(1), args...) }
		t.Must(launch(out, in.ReadOnly(), int32(7), lockstep.Local(4)))
		check.Holds(t, "the product", out, []int32{42})
		// What a driver can tell differs, so this stays out of the digest.
		behaviour := fmt.Sprintln(k.Signature(),
			launch(out.ReadOnly(), in, int32(7), lockstep.Local(4)), launch(floats, in, int32(7), lockstep.Local(4)),
			launch(out, in, float32(7), lockstep.Local(4)), launch(out, in, int64(7), lockstep.Local(4)))
		if fresh = cmp.Or(fresh, behaviour); behaviour != fresh {
			t.Errorf("from the %s: got %swant %s", origin, behaviour, fresh)
		}
		return p
	}
	build(src, lockstep.FromSource)
	cached := build(src, ifBinaries(t, lockstep.FromCache))
	build(lockstep.Exported(try(cached.Export(t.Ctx)).or(t)), ifBinaries(t, lockstep.FromExport))
}

func (d dialect) buildError(t *check.T) {
	const text = "KERNEL k(GLOBAL int *out) {\n\tout[0] = first_mistake;\n\tout[1] = second_mistake;\n}\n"
	err := try(t.Device.Build(t.Ctx, d.source("wrong"+d.extension, text), lockstep.Prelude(d.prelude))).err
	failure, ok := errors.AsType[*lockstep.BuildError](err)
	if !ok {
		t.Must(err)
		t.Fatalf("wrong source was built")
	}
	for _, phrase := range []string{"first_mistake", "second_mistake"} {
		if !strings.Contains(failure.Log, phrase) {
			t.Errorf("the log does not mention %s:\n%s", phrase, failure.Log)
		}
	}
}

func ptx(t *check.T) {
	p := try(t.Device.Build(t.Ctx, lockstep.PTXSource("answer.ptx", `
.version 6.3
.target sm_50
.address_size 64
.visible .entry answer(.param .u64 out) {
	.reg .u64 %p;
	ld.param.u64 %p, [out];
	st.u32 [%p], 42;
	ret;
}`))).or(t)
	answers(t, t.Stream, p, 42)
}

// What a C program does through the CUDA driver, for calling from Go. Each
// function works in a stream or its context, and returns a CUresult.
#include <cuda.h>
#include <vector>

#define CHECK(call) \
	if (CUresult result = call) \
	return result

static const char ptx[] = R"(.version 6.0
.target sm_50
.address_size 64
.visible .entry empty() { ret; }
.visible .entry bump(.param .u64 x, .param .u32 length, .param .u32 step)
{
	.reg .u64 address;
	.reg .u32 i, v, n, size;
	.reg .pred outside;
	mov.u32 i, %tid.x;
	mov.u32 v, %ctaid.x;
	mov.u32 size, %ntid.x;
	mad.lo.u32 i, v, size, i;
	ld.param.u32 n, [length];
	setp.ge.u32 outside, i, n;
	@outside ret;
	ld.param.u64 address, [x];
	ld.param.u32 n, [step];
	mad.wide.u32 address, i, 4, address;
	ld.global.u32 v, [address];
	add.u32 v, v, n;
	st.global.u32 [address], v;
}
)";

// Go may call on any thread.
static CUresult enter(CUstream s)
{
	CUcontext context;
	CHECK(cuStreamGetCtx(s, &context));
	return cuCtxSetCurrent(context);
}

extern "C" int load_module(CUstream s, CUmodule *module, const char *path)
{
	CHECK(enter(s));
	return cuModuleLoad(module, path);
}

// Each argument starts one word of args. shape is the grid's threads along x and
// y, and then a block's.
extern "C" int launch_kernel(CUstream s, CUmodule module, const char *name, const long long *shape, unsigned long long *args, int count)
{
	CUfunction f;
	std::vector<void *> params;
	for (int i = 0; i < count; i++)
		params.push_back(&args[i]);
	CHECK(enter(s));
	CHECK(cuModuleGetFunction(&f, module, name));
	return cuLaunchKernel(f, shape[0] / shape[2], shape[1] / shape[3], 1, shape[2], shape[3], 1, 0, s, params.data(), nullptr);
}

// builtin sets *f to one of the kernels above, unless it is set.
static CUresult builtin(CUfunction *f, const char *name)
{
	CUmodule module;
	if (*f)
		return CUDA_SUCCESS;
	CHECK(cuModuleLoadData(&module, ptx));
	return cuModuleGetFunction(f, module, name);
}

extern "C" int launch_empty(CUstream s, int times)
{
	static CUfunction empty;
	CHECK(enter(s));
	CHECK(builtin(&empty, "empty"));
	for (int i = 0; i < times; i++)
		CHECK(cuLaunchKernel(empty, 1, 1, 1, 1, 1, 1, 0, s, nullptr, nullptr));
	return CUDA_SUCCESS;
}

extern "C" int launch_bump(CUstream s, CUdeviceptr x, int n, int times)
{
	static CUfunction bump;
	int step = 1;
	void *params[] = {&x, &n, &step};
	CHECK(enter(s));
	CHECK(builtin(&bump, "bump"));
	for (int i = 0; i < times; i++)
		CHECK(cuLaunchKernel(bump, 1, 1, 1, n, 1, 1, 0, s, params, nullptr));
	return CUDA_SUCCESS;
}

// The first call captures the graph that all replay.
extern "C" int replay_bump(CUstream s, CUdeviceptr x, int n, int launches, int times)
{
	static CUgraphExec exec;
	CHECK(enter(s));
	if (!exec) {
		CUgraph graph;
		CHECK((CUresult)launch_bump(s, x, n, 0));
		CHECK(cuStreamBeginCapture(s, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL));
		CHECK((CUresult)launch_bump(s, x, n, launches));
		CHECK(cuStreamEndCapture(s, &graph));
		CHECK(cuGraphInstantiateWithFlags(&exec, graph, 0));
	}
	for (int i = 0; i < times; i++)
		CHECK(cuGraphLaunch(exec, s));
	return CUDA_SUCCESS;
}

// Either side may be the device's memory or pinned.
extern "C" int copy_bytes(CUstream s, CUdeviceptr dst, CUdeviceptr src, int n)
{
	CHECK(enter(s));
	return cuMemcpyAsync(dst, src, n, s);
}

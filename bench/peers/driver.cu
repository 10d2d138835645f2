// What a C program does through the CUDA driver, for calling from Go. Each
// function works in a stream or its context, and returns a CUresult.
#include <cuda.h>
#include <vector>

#define CHECK(call) \
	if (CUresult result = call) \
	return result

static const char ptx[] = ".version 6.0\n.target sm_50\n.address_size 64\n.visible .entry empty() { ret; }\n";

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

extern "C" int launch_empty(CUstream s, int times)
{
	static CUfunction empty;
	CHECK(enter(s));
	if (!empty) {
		CUmodule module;
		CHECK(cuModuleLoadData(&module, ptx));
		CHECK(cuModuleGetFunction(&empty, module, "empty"));
	}
	for (int i = 0; i < times; i++)
		CHECK(cuLaunchKernel(empty, 1, 1, 1, 1, 1, 1, 0, s, nullptr, nullptr));
	return CUDA_SUCCESS;
}

// Either side may be the device's memory or pinned.
extern "C" int copy_bytes(CUstream s, CUdeviceptr dst, CUdeviceptr src, int n)
{
	CHECK(enter(s));
	return cuMemcpyAsync(dst, src, n, s);
}

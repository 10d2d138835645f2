// What a C program does through the CUDA driver, for calling from Go. Each
// function queues its work on a stream and returns a CUresult.
#include <cuda.h>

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

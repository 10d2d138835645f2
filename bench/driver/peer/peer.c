// The C side of the benchmarks, on the CUDA driver API. It reads requests from
// its input, and answers each with the nanoseconds that it took:
//
//	launch N    N launches of an empty kernel
//	write N     a copy of N bytes from pinned memory
//	read N      a copy of N bytes to pinned memory
//
// Its argument is the most bytes that a copy may have.
#include <cuda.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define CHECK(call) \
	do { \
		CUresult result = call; \
		if (result != CUDA_SUCCESS) { \
			fprintf(stderr, "%s: CUDA error %d\n", #call, result); \
			exit(1); \
		} \
	} while (0)

static const char ptx[] = ".version 6.0\n.target sm_50\n.address_size 64\n.visible .entry empty() { ret; }\n";

static long long now(void) {
	struct timespec t;
	clock_gettime(CLOCK_MONOTONIC, &t);
	return t.tv_sec * 1000000000LL + t.tv_nsec;
}

int main(int argc, char **argv) {
	if (argc != 2) return 2;
	size_t size = strtoull(argv[1], NULL, 10);

	CUdevice device;
	CUcontext context;
	CUstream stream;
	CUmodule module;
	CUfunction empty;
	CUdeviceptr buffer;
	void *host;
	CHECK(cuInit(0));
	CHECK(cuDeviceGet(&device, 0));
	CHECK(cuDevicePrimaryCtxRetain(&context, device));
	CHECK(cuCtxSetCurrent(context));
	CHECK(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
	CHECK(cuModuleLoadData(&module, ptx));
	CHECK(cuModuleGetFunction(&empty, module, "empty"));
	CHECK(cuMemAlloc(&buffer, size));
	CHECK(cuMemAllocHost(&host, size));
	memset(host, 1, size);

	char verb[8];
	size_t n;
	while (scanf("%7s %zu", verb, &n) == 2) {
		long long start = now();
		if (strcmp(verb, "launch") == 0) {
			for (size_t i = 0; i < n; i++) CHECK(cuLaunchKernel(empty, 1, 1, 1, 1, 1, 1, 0, stream, NULL, NULL));
		} else if (strcmp(verb, "write") == 0) {
			CHECK(cuMemcpyHtoDAsync(buffer, host, n, stream));
		} else if (strcmp(verb, "read") == 0) {
			CHECK(cuMemcpyDtoHAsync(host, buffer, n, stream));
		} else {
			return 2;
		}
		CHECK(cuStreamSynchronize(stream));
		printf("%lld\n", now() - start);
		fflush(stdout);
	}
	return 0;
}

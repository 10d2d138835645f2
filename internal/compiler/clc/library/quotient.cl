// Divides a small x. OpenCL's reciprocal is close enough, but slow on NVIDIA's
// devices once it has been asked to be exact.
uint small_quotient(uint x, uint y, float bias)
{
	float reciprocal = (int)y;
#ifdef __NV_CL_C_VERSION
	asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(reciprocal));
#else
	reciprocal = 1.0f / reciprocal;
#endif
	return (int)((float)(int)x * (reciprocal * bias));
}

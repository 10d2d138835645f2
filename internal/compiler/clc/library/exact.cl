// Correctly rounded division and square root in integers, for devices whose own
// are not.

// Splits the magnitude of a finite x, not zero, into 24 bits times 2 to the *exponent.
ulong split_float(float x, int *exponent)
{
	const uint field = as_uint(x) >> 23 & 0xff;
	const uint digits = (as_uint(x) & 0x7fffff) | (field ? 0x800000 : 0);
	const int shift = clz(digits) - 8;
	*exponent = max((int)field, 1) - 150 - shift;
	return digits << shift;
}

// Rounds digits times 2 to the exponent. There are 26 to 40 digits, and the
// last is set if anything was lost below it.
float round_float(ulong digits, int exponent)
{
	const int excess = max(40 - (int)clz(digits), -149 - exponent);
	const int shift = min(excess, 62);
	const ulong kept = (digits + (1ul << (shift - 1)) - 1 + (digits >> shift & 1)) >> shift;
	return as_float((uint)min(((ulong)(exponent + excess + 149) << 23) + kept, 0x7f800000ul));
}

float exact_divide(float x, float y)
{
	const uint sign = (as_uint(x) ^ as_uint(y)) & 0x80000000;
	if (isnan(x) || isnan(y) || (isinf(x) && isinf(y)) || (x == 0 && y == 0))
		return NAN;
	if (isinf(x) || y == 0)
		return as_float(sign | 0x7f800000);
	if (isinf(y) || x == 0)
		return as_float(sign);
	int ex, ey;
	const ulong n = split_float(x, &ex) << 32, d = split_float(y, &ey), q = n / d;
	return as_float(sign | as_uint(round_float(q | (q * d != n), ex - ey - 32)));
}

float exact_sqrt(float x)
{
	if (!(x > 0) || isinf(x))
		return x < 0 ? NAN : x;
	int e;
	ulong n = split_float(x, &e);
	const int shift = 28 + (e & 1);
	n <<= shift;
	// One step of Newton's method from the device's estimate overshoots by at most 1.
	ulong root = (ulong)sqrt((float)n);
	root = (root + n / root) / 2;
	root -= root * root > n;
	return round_float(root * 2 + (root * root != n), (e - shift) / 2 - 1);
}

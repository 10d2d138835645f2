// The judge measures the results of a function against MPFR, in ulp.
//
//	judge FUNCTION BITS LIMIT sample   reads records of three floats: x, y, result
//	judge FUNCTION 32 LIMIT sweep      reads a result for every float32, in the
//	                                   order +0, -0, and so on up to the NaNs
//
// It prints the number of results it read. Then come lines of error, x, y and
// result: one for the worst, and one for each of the first few that pass LIMIT.
//
// The C library screens every result in a wider type. MPFR settles those that
// the screen cannot clear of being the worst so far, or of passing LIMIT.

#define _GNU_SOURCE
#include <fcntl.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <mpfr.h>

enum parity { ODD = -1, NEITHER, EVEN };

struct function {
	const char *name;
	enum parity parity;
	double (*screen)(double);
	long double (*wide)(long double);
	int (*exact)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t);
	long double (*wide2)(long double, long double);
	int (*exact2)(mpfr_ptr, mpfr_srcptr, mpfr_srcptr, mpfr_rnd_t);
};

#define UNARY(f, parity) {#f, parity, f, f##l, mpfr_##f, NULL, NULL}
#define BINARY(name, f) {name, NEITHER, NULL, NULL, NULL, f##l, mpfr_##f}

static const struct function functions[] = {
	UNARY(exp, NEITHER), UNARY(exp2, NEITHER), UNARY(expm1, NEITHER),
	UNARY(log, NEITHER), UNARY(log2, NEITHER), UNARY(log10, NEITHER), UNARY(log1p, NEITHER),
	UNARY(sin, ODD), UNARY(cos, EVEN), UNARY(tan, ODD),
	UNARY(asin, ODD), UNARY(acos, NEITHER), UNARY(atan, ODD),
	UNARY(sinh, ODD), UNARY(cosh, EVEN), UNARY(tanh, ODD),
	UNARY(erf, ODD), UNARY(erfc, NEITHER), UNARY(cbrt, ODD),
	BINARY("pow", pow), BINARY("atan2", atan2), BINARY("hypot", hypot), BINARY("mod", fmod),
};

struct finding {
	double error, x, y, result;
};

enum { WORKING_BITS = 256, MAX_FAILURES = 20, BATCH = 1 << 17 };

static const struct function *function;
static int precision, min_exponent, max_exponent; // of the format; 2^max_exponent overflows
static double limit, bar; // an error below the bar is of no interest
static struct finding worst, failures[MAX_FAILURES];
static int failed;

// exact_error returns the error of result. A wrong NaN or a wrong sign, even of
// zero, is infinitely wrong. An infinity stands for all that overflows.
static double exact_error(double x, double y, double result) {
	MPFR_DECL_INIT(a, WORKING_BITS);
	MPFR_DECL_INIT(b, WORKING_BITS);
	MPFR_DECL_INIT(truth, WORKING_BITS);
	mpfr_set_d(a, x, MPFR_RNDN);
	mpfr_set_d(b, y, MPFR_RNDN);
	if (function->exact)
		function->exact(truth, a, MPFR_RNDN);
	else
		function->exact2(truth, a, b, MPFR_RNDN);

	if (mpfr_nan_p(truth) || isnan(result))
		return mpfr_nan_p(truth) && isnan(result) ? 0 : INFINITY;
	if (!mpfr_signbit(truth) != !signbit(result))
		return INFINITY;
	mpfr_abs(truth, truth, MPFR_RNDN);
	if (isinf(result)) {
		mpfr_set_ui_2exp(a, 1, max_exponent, MPFR_RNDN);
		mpfr_min(truth, truth, a, MPFR_RNDN);
	} else {
		mpfr_set_d(a, fabs(result), MPFR_RNDN);
	}
	long exponent = mpfr_regular_p(truth) ? mpfr_get_exp(truth) - 1 : min_exponent;
	if (exponent < min_exponent)
		exponent = min_exponent;
	mpfr_sub(a, a, truth, MPFR_RNDN);
	mpfr_mul_2si(a, a, precision - 1 - exponent, MPFR_RNDN);
	return fabs(mpfr_get_d(a, MPFR_RNDA));
}

static void settle(double x, double y, double result) {
	struct finding f = {exact_error(x, y, result), x, y, result};
	if (f.error > worst.error)
		worst = f;
	bar = fmin(fmax(bar, f.error), limit);
	if (f.error > limit && failed < MAX_FAILURES)
		failures[failed++] = f;
}

// binade returns the power of two that |x| lies at or above, or the least
// normal number of the format.
static inline double binade(double x, double least) {
	uint64_t bits;
	memcpy(&bits, &x, sizeof bits);
	bits &= 0x7ffull << 52;
	memcpy(&x, &bits, sizeof bits);
	return x > least ? x : least;
}

// cleared reports whether an estimate of the true value, which misses result by
// distance and is itself good to slack ulp, shows result to be of no interest.
static inline int cleared(double estimate, double result, double distance, double slack) {
	if (isnan(result) || isnan(estimate))
		return isnan(result) && isnan(estimate);
	if (!signbit(result) != !signbit(estimate))
		return 0;
	if (isinf(result) || isinf(estimate))
		return precision == 24 ? isinf(result) && fabs(estimate) >= 0x1p128 : result == estimate;
	// An estimate on a power of two may stand for a value just below it.
	double unit = binade(estimate * (1 - 0x1p-50), precision == 24 ? 0x1p-126 : 0x1p-1022);
	return distance / unit <= bar - slack;
}

static uint64_t sample(void) {
	union {
		float f32[3];
		double f64[3];
	} in;
	uint64_t count = 0;
	for (int narrow = precision == 24; fread(&in, narrow ? sizeof in.f32 : sizeof in.f64, 1, stdin); count++) {
		double x = narrow ? in.f32[0] : in.f64[0];
		double y = narrow ? in.f32[1] : in.f64[1];
		double result = narrow ? in.f32[2] : in.f64[2];
		// Passing through arithmetic quiets a signalling NaN, which C treats apart.
		long double a = x + copysign(0, x), b = y + copysign(0, y);
		long double estimate = function->wide ? function->wide(a) : function->wide2(a, b);
		double distance = ldexpl(fabsl(result - estimate), precision - 1);
		if (!cleared(estimate, result, distance, narrow ? 0x1p-20 : 0x1p-7))
			settle(x, y, result);
	}
	return count;
}

// screen returns the estimate at x, given the one just nearer to zero. Once a
// function has underflowed, overflowed or left its domain, it stays so, and the
// C library is slow to say that.
static inline double screen(double x, double previous) {
	int settled = fabs(x) > 4 && isfinite(x) && (previous == 0 || !isfinite(previous));
	return settled ? previous : function->screen(x);
}

static uint64_t sweep(void) {
	static float in[BATCH][2];
	uint32_t bits = 0;
	double up = 0, down = 0;
#ifdef F_SETPIPE_SZ
	fcntl(0, F_SETPIPE_SZ, (int)sizeof in); // only for speed
#endif
	for (size_t n; (n = fread(in, sizeof in[0], BATCH, stdin));) {
		for (size_t i = 0; i < n; i++, bits++) {
			float x;
			memcpy(&x, &bits, sizeof x);
			up = screen(x, up);
			down = function->parity ? function->parity * up : screen(-x, down);
			if (!cleared(up, in[i][0], fabs(in[i][0] - up) * 0x1p23, 0x1p-20))
				settle(x, 0, in[i][0]);
			if (!cleared(down, in[i][1], fabs(in[i][1] - down) * 0x1p23, 0x1p-20))
				settle(-x, 0, in[i][1]);
		}
	}
	return 2 * (uint64_t)bits;
}

static double plain(double x) { return isnan(x) ? NAN : x; } // Go does not read "-nan"

static void print(struct finding f) {
	printf("%.17g %.17g %.17g %.17g\n", f.error, plain(f.x), plain(f.y), plain(f.result));
}

int main(int argc, char **argv) {
	for (size_t i = 0; argc == 5 && i < sizeof functions / sizeof *functions; i++)
		if (!strcmp(functions[i].name, argv[1]))
			function = &functions[i];
	int narrow = function && !strcmp(argv[2], "32"), whole = function && !strcmp(argv[4], "sweep");
	if (!function || (whole && !(narrow && function->screen))) {
		fputs("usage: judge FUNCTION 32|64 LIMIT sample|sweep\n", stderr);
		return 2;
	}
	precision = narrow ? 24 : 53;
	min_exponent = narrow ? -126 : -1022;
	max_exponent = narrow ? 128 : 1024;
	limit = atof(argv[3]);
	bar = fmin(0.5, limit); // what rounding alone gives

	printf("%llu\n", (unsigned long long)(whole ? sweep() : sample()));
	print(worst);
	for (int i = 0; i < failed; i++)
		print(failures[i]);
	return 0;
}

"""examples/fluid in CuPy, with its element-wise steps fused into kernels as there.

    python3 bench/peers/fluid.py [--size n] [--steps n] [--frames n] [--numpy]

It prints the lines that the example prints, but for the digest, and writes no file. The two
round differently, so their figures agree only until chaos has magnified that.
"""

import argparse
import sys
import time

import numpy

parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
parser.add_argument("--size", type=int, default=512)
parser.add_argument("--steps", type=int, default=1000)
parser.add_argument("--frames", type=int, default=50)
parser.add_argument("--numpy", action="store_true", help="run on the CPU, with NumPy 2")
args = parser.parse_args()

if args.numpy:
    xp, fuse, to_host = numpy, lambda: lambda f: f, numpy.asarray
else:
    import cupy

    xp, fuse, to_host = cupy, cupy.fuse, cupy.asnumpy

n = args.size
kx = xp.arange(n // 2 + 1, dtype="float32")[None, :]
ky = xp.asarray([k - n if 2 * k > n else k for k in range(n)], dtype="float32")[:, None]
square = kx * kx + ky * ky
reach = square * (9 / (n * n))
inside = (reach < 1).astype("float32")

# What each mode is multiplied by.
to_velocities = (xp.stack([1j * ky + 0 * kx, -1j * kx + 0 * ky]) / xp.maximum(square, 1)).astype("complex64")
kept = inside * (1 - reach**4 / 2)
of_difference = inside * (2 / n) * kx * ky
of_product = inside * (2 / n) * (kx * kx - ky * ky)


def stir():
    x, y = xp.arange(n)[None, :], xp.arange(n)[:, None]
    waves = [(i, j) for j in range(1, 8) for i in range(-7, 8) if 25 <= i * i + j * j < 64]
    return (0.7 * sum(xp.cos(2 * numpy.pi * (i * x + j * y) / n + i**3 + 7 * i * j * j) for i, j in waves)).astype("float32")


@fuse()
def multiply(u, v):
    difference, product = v * v - u * u, u * v
    u[...] = difference
    v[...] = product


@fuse()
def advance(now, start, difference, product, inside, kept, of_difference, of_product, keep, rest):
    # rest is 1 - keep. Arithmetic on scalars alone could widen a fused kernel to double precision.
    return keep * inside * start + rest * (kept * now + of_difference * difference + of_product * product)


def step(start):
    now = start
    for keep in 0, 3 / 4, 1 / 3:
        fields = xp.fft.irfft2(to_velocities * now, s=(n, n))
        multiply(fields[0], fields[1])
        spectra = xp.fft.rfft2(fields)
        now = advance(now, start, spectra[0], spectra[1], inside, kept, of_difference, of_product, numpy.float32(keep), numpy.float32(1 - keep))
    return now


def picture(spectrum):
    vorticity = xp.fft.irfft2(spectrum, s=(n, n))
    w = vorticity / 6
    return vorticity, to_host((128 + 127 * w / xp.sqrt(1 + w * w)).astype("uint8"))


spectrum = xp.fft.rfft2(stir())
picture(step(spectrum))  # so that no build and no plan is on the clock
frames, done, start = max(min(args.frames, args.steps), 1), 0, time.perf_counter()
for frame in range(1, frames + 1):
    while done < frame * args.steps // frames:
        spectrum, done = step(spectrum), done + 1
    vorticity, _ = picture(spectrum)
print(f"{done} steps of {n}×{n} on {xp.__name__} in {time.perf_counter() - start:.3f} s", file=sys.stderr)

assert spectrum.dtype == "complex64", "the run was not in single precision"
w = to_host(vorticity).astype("float64")
print(f"enstrophy {(w * w).mean() / 2:.5g}, vorticity at the origin {w[0, 0]:.5g}", file=sys.stderr)

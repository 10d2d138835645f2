"""The work of examples/solve in CuPy or SciPy: CG with a Jacobi preconditioner, for b = A·1.

    python3 solve.py [--library cupy|scipy] [--rounds N] FILE.mtx
    python3 solve.py [--library cupy|scipy] [--rounds N] --grid SIDE

The second form solves Poisson's equation on a square. Each round prints a line of
JSON. Its time leaves out reading the matrix, copying it and compiling kernels.
"""

import argparse
import importlib
import inspect
import json
import time

import scipy.io
import scipy.sparse


def poisson(side):
    line = scipy.sparse.diags([-1.0, 2.0, -1.0], [-1, 0, 1], shape=(side, side))
    return scipy.sparse.kronsum(line, line)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("file", nargs="?")
    source.add_argument("--grid", type=int)
    parser.add_argument("--library", choices=["cupy", "scipy"], default="cupy")
    parser.add_argument("--rounds", type=int, default=1)
    parser.add_argument("--tol", type=float, default=1e-8)
    args = parser.parse_args()

    arrays, package = ("cupy", "cupyx.scipy") if args.library == "cupy" else ("numpy", "scipy")
    xp, sparse, solvers = map(importlib.import_module, [arrays, package + ".sparse", package + ".sparse.linalg"])
    host = scipy.io.mmread(args.file) if args.file else poisson(args.grid)
    a = sparse.csr_matrix(scipy.sparse.csr_matrix(host, dtype="float64"))
    b = a @ xp.ones(a.shape[1])
    relative = "rtol" if "rtol" in inspect.signature(solvers.cg).parameters else "tol"

    def solve(limit=None):
        iterations = 0

        def count(_):
            nonlocal iterations
            iterations += 1

        inverse = 1 / a.diagonal()
        jacobi = solvers.LinearOperator(a.shape, matvec=lambda r: inverse * r, dtype=a.dtype)
        x, _ = solvers.cg(a, b, M=jacobi, maxiter=limit, callback=count, atol=0, **{relative: args.tol})
        return iterations, float(xp.linalg.norm(b - a @ x) / xp.linalg.norm(b))  # which waits for the device

    solve(limit=3)
    for _ in range(args.rounds):
        start = time.perf_counter()
        iterations, residual = solve()
        print(json.dumps({"iterations": iterations, "residual": residual, "seconds": time.perf_counter() - start}))


main()

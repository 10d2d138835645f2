// Solve solves ax = b for a sparse matrix in a Matrix Market file, by default with the
// b that makes every element of x 1. It prints the iterations and the true residual,
// ‖b - ax‖/‖b‖, and on standard error a SHA-256 of x, which is the same on every device.
//
// Usage:
//
//	solve [-device name] [-b file.npy] [-out file.npy] [-method cg|bicgstab] [-tol t] [-iterations n] [-float32] file.mtx
package main

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/examples/internal/output"
	"github.com/lockstep-go/lockstep/kernelsrc/sparse"
)

// A request is what the command line asks for.
type request struct {
	device, matrix, b, out, method string
	options                        sparse.Options
	stdout, stderr                 io.Writer
}

func main() {
	r := request{stdout: os.Stdout, stderr: os.Stderr}
	flag.StringVar(&r.device, "device", "auto", "the `name` of the device to use")
	flag.StringVar(&r.b, "b", "", "a .npy `file` with the right side (default: the matrix times a vector of ones)")
	flag.StringVar(&r.out, "out", "", "the .npy `file` to write the solution to")
	flag.StringVar(&r.method, "method", "auto", "the `solver`: cg, bicgstab, or auto for the first of them that fits the matrix")
	flag.Float64Var(&r.options.Tolerance, "tol", 0, "the largest `residual` to accept (default 1e-8, or 1e-4 with -float32)")
	flag.IntVar(&r.options.MaxIterations, "iterations", 0, "give up after this `number` (default: ten for each row, and at least 1000)")
	single := flag.Bool("float32", false, "compute in float32, not float64")
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "usage: solve [flags] file.mtx")
		flag.PrintDefaults()
	}
	if flag.Parse(); flag.NArg() > 0 { // flags may follow the file too
		r.matrix = flag.Arg(0)
		_ = flag.CommandLine.Parse(flag.Args()[1:]) // it exits on an error
	}
	if flag.NArg() > 0 {
		fmt.Fprintf(os.Stderr, "solve: %q is one file too many; a right side goes after -b\n", flag.Arg(0))
	}
	if r.matrix == "" || flag.NArg() > 0 {
		flag.Usage()
		os.Exit(2)
	}
	do := run[float64]
	if *single {
		do = run[float32]
	}
	if err := do(context.Background(), r); err != nil {
		fmt.Fprintln(os.Stderr, "solve:", err)
		os.Exit(1)
	}
}

func run[F sparse.Float](ctx context.Context, r request) error {
	if !slices.Contains([]string{"auto", "cg", "bicgstab"}, r.method) {
		return fmt.Errorf("there is no method %q: choose cg, bicgstab or auto", r.method)
	}
	if r.out != "" {
		if err := output.Check(r.out, r.matrix, r.b); err != nil {
			return err
		}
		if output.IsStandard(r.out) {
			r.stdout = r.stderr // so that the solution has it alone
		}
	}
	dev, err := lockstep.Open(r.device)
	if err != nil {
		return err
	}
	defer dev.Close()
	m, err := readMatrix[F](r.matrix)
	if err != nil {
		return err
	}
	if _, err := fmt.Fprintf(r.stdout, "matrix: %d x %d, %d entries\n", m.Rows, m.Cols, len(m.Values)); err != nil {
		return err
	}

	s := dev.Stream()
	a, err := sparse.Upload(s, m)
	if err != nil {
		return err
	}
	b, err := rightSide(s, a, r.b)
	if err != nil {
		return err
	}
	start := time.Now()
	x, err := solve(ctx, r, s, a, b, r.method == "cg" || r.method == "auto" && isSymmetric(m))
	if err != nil {
		return err
	}
	digest := sha256.New()
	if err := binary.Write(digest, binary.LittleEndian, x); err != nil {
		return err
	}
	fmt.Fprintf(r.stderr, "solved on %s in %v\nSHA-256: %x\n", dev.Info().ID, time.Since(start).Round(time.Millisecond), digest.Sum(nil))
	if r.out == "" {
		return nil
	}
	return writeVector(r.out, x)
}

func rightSide[F sparse.Float](s *lockstep.Stream, a sparse.Matrix[F], file string) (*lockstep.Buffer[F], error) {
	n, _ := a.Dims()
	if file != "" {
		b, err := readVector[F](file, n)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
		return lockstep.Upload(s, b)
	}
	ones, err := lockstep.Upload(s, slices.Repeat([]F{1}, n))
	if err != nil {
		return nil, err
	}
	defer ones.Close()
	b, err := lockstep.Alloc[F](s, n)
	if err != nil {
		return nil, err
	}
	return b, sparse.MulVec(s, b, a, ones)
}

// solve starts with the quickest method that may fit, and takes a more general one
// if that turns the matrix down. Each replays a graph of a few iterations.
func solve[F sparse.Float](ctx context.Context, r request, s *lockstep.Stream, a sparse.Matrix[F], b *lockstep.Buffer[F], cg bool) ([]F, error) {
	opts, shown := r.options, time.Now()
	opts.Progress = func(p sparse.Result) {
		if time.Since(shown) > time.Second {
			fmt.Fprintf(r.stderr, "iteration %d: the residual is about %.3g\n", p.Iterations, p.Residual)
			shown = time.Now()
		}
	}
	x, err := lockstep.Alloc[F](s, b.Len())
	for err == nil {
		name, method := "BiCGSTAB", sparse.BiCGSTAB[F]
		if cg {
			name, method = "CG", sparse.CG[F]
		}
		if opts.Preconditioner == sparse.Jacobi {
			name += " with a Jacobi preconditioner"
		}
		result, failure := method(ctx, s, x, a, b, opts)
		switch _, ran := errors.AsType[*sparse.SolveError](failure); {
		case errors.Is(failure, sparse.ErrZeroDiagonal):
			opts.Preconditioner = sparse.NoPreconditioner
		case errors.Is(failure, sparse.ErrNotPositiveDefinite) && r.method == "auto":
			cg, err = false, lockstep.Fill(s, x, 0)
		case failure != nil && !ran:
			return nil, failure
		default:
			_, err := fmt.Fprintf(r.stdout, "method: %s\niterations: %d\nresidual: %.3e\n", name, result.Iterations, result.Residual)
			if err = errors.Join(failure, err); err != nil {
				return nil, err
			}
			if result == (sparse.Result{}) {
				fmt.Fprintf(r.stderr, "the right side is zero in %T, so the solution is too\n", F(0))
			}
			return lockstep.Download(ctx, s, x)
		}
	}
	return nil, err
}

func isSymmetric[F sparse.Float](m sparse.CSR[F]) bool {
	at := func(i, j int32) F {
		if k, found := slices.BinarySearch(m.Columns[m.Starts[i]:m.Starts[i+1]], j); found {
			return m.Values[int(m.Starts[i])+k]
		}
		return 0
	}
	for i := range int32(m.Rows) {
		for k := m.Starts[i]; k < m.Starts[i+1]; k++ {
			if m.Values[k] != at(m.Columns[k], i) {
				return false
			}
		}
	}
	return true
}

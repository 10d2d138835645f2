// Openclc runs an existing OpenCL C file, with its headers, on Lockstep's buffers.
// Go kernels can work on the same buffers, so a port can go one kernel at a time.
//
// Build it with -tags opencl.
package main

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/kernelsrc/random"
)

//go:embed kernels
var kernels embed.FS

func main() {
	dev, err := lockstep.Open("opencl")
	if err == nil {
		err = errors.Join(run(context.Background(), os.Stdout, dev), dev.Close())
	}
	if err != nil {
		log.Fatal(err)
	}
}

const (
	levels = 8
	count  = 100_000 // of pixels
	seed   = 1
)

func run(ctx context.Context, w io.Writer, dev *lockstep.Device) error {
	// The headers are found as a C compiler would find them.
	prog, err := dev.Build(ctx, lockstep.SourceFS(kernels, "kernels/levels.cl"), lockstep.Define("LEVELS", levels))
	if err != nil {
		return err
	}
	defer prog.Close()
	countLevels, err := prog.Kernel("levels")
	if err != nil {
		return err
	}

	s := dev.Stream()
	words, err1 := lockstep.Alloc[uint32](s, count)
	bins, err2 := lockstep.Alloc[uint32](s, levels)
	pixels, err3 := lockstep.Reinterpret[[4]uint8](words)
	if err := errors.Join(err1, err2, err3); err != nil {
		return err
	}
	defer words.Close()
	defer bins.Close()
	if err := random.Bits(s, words, seed, 0); err != nil { // a Go kernel
		return err
	}
	if err := countLevels.Launch(s, lockstep.Grid(4096).Group(64), bins, pixels, int32(count), lockstep.Local(4*levels)); err != nil {
		return err
	}
	counts, err := lockstep.Download(ctx, s, bins)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(w, "random pixels, from dark to bright:", counts)
	return err
}

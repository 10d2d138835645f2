// Fluid simulates two-dimensional turbulence by a spectral method, and writes an
// animation of its vorticity.
//
// It prints the SHA-256 of the last vorticity to standard error. The flow is chaotic,
// so one wrong bit would spread to every point, and every device prints the same.
//
// Usage:
//
//	fluid [-device name] [-size n] [-steps n] [-frames n] [-out file]
package main

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"flag"
	"fmt"
	"image/gif"
	"io"
	"log"
	"os"
	"time"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/examples/internal/output"
)

type options struct {
	device              string
	size, steps, frames int
}

func main() {
	var o options
	flag.StringVar(&o.device, "device", "auto", "the `device` to run on")
	flag.IntVar(&o.size, "size", 512, "the `number` of points along each side")
	flag.IntVar(&o.steps, "steps", 1000, "the `number` of time steps")
	flag.IntVar(&o.frames, "frames", 50, "the most `pictures` to take")
	out := flag.String("out", "fluid.gif", "the `file` to write")
	flag.Parse()
	log.SetFlags(0)
	if flag.NArg() > 0 {
		log.Fatalf("fluid takes only flags, not %q", flag.Arg(0))
	}
	if err := runToFile(context.Background(), os.Stderr, *out, o); err != nil {
		log.Fatal(err)
	}
}

func runToFile(ctx context.Context, report io.Writer, name string, o options) error {
	return output.Make(name, func(animation io.Writer) error { return run(ctx, report, animation, o) })
}

func run(ctx context.Context, report, animation io.Writer, o options) error {
	const maxPixels = 1 << 31 // all pictures are kept until the end
	frames := max(min(o.frames, o.steps), 1)
	switch {
	case o.size < 24 || o.size > 16384:
		return errors.New("the size must be from 24 to 16384")
	case o.steps < 0 || o.steps > 1<<30 || o.frames < 1:
		return errors.New("it takes from 0 to 2^30 steps, and at least one frame")
	case frames > maxPixels/(o.size*o.size):
		return fmt.Errorf("at this size it takes at most %d frames", maxPixels/(o.size*o.size))
	}
	dev, err := lockstep.Open(o.device)
	if err != nil {
		return err
	}
	defer dev.Close()
	f, err := newFlow(ctx, dev.Stream(), o.size)
	if err != nil {
		return err
	}
	if _, err := f.picture(ctx); err != nil { // so that no build is on the clock
		return err
	}

	film, start, shown := &gif.GIF{}, time.Now(), time.Now()
	for step := 0; len(film.Image) < frames; {
		for ; step < (len(film.Image)+1)*o.steps/frames; step++ {
			if err := f.step.Replay(f.s); err != nil {
				return err
			}
			if time.Since(shown) > time.Second {
				fmt.Fprintf(report, "step %d of %d\n", step, o.steps)
				shown = time.Now()
			}
		}
		picture, err := f.picture(ctx)
		if err != nil {
			return err
		}
		film.Image, film.Delay = append(film.Image, picture), append(film.Delay, 6)
	}
	fmt.Fprintf(report, "%d steps of %d×%d on %s in %.3f s\n", o.steps, o.size, o.size, dev.Info().ID, time.Since(start).Seconds())

	vorticity, err := lockstep.Download(ctx, f.s, f.vorticity)
	if err != nil {
		return err
	}
	var squares float64
	for _, w := range vorticity {
		squares += float64(w) * float64(w)
	}
	data, err := binary.Append(nil, binary.LittleEndian, vorticity)
	if err != nil {
		return err
	}
	fmt.Fprintf(report, "enstrophy %.5g, vorticity at the origin %.5g\n", squares/float64(2*len(vorticity)), vorticity[0])
	fmt.Fprintf(report, "sha256 %x\n", sha256.Sum256(data))
	return gif.EncodeAll(animation, film)
}

// Panorama blends overlapping pictures on every device that it finds, and
// checks that all of them give the same bytes.
//
// Usage:
//
//	panorama [-width n] [-device names] [-out dir] [file@x,y ...]
//
// Each argument is a PNG or JPEG file and the place of its top left corner.
// With none, the program paints a scene of its own. It writes the panorama and
// five views that show how the pictures overlap.
package main

import (
	"context"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"image"
	"image/png"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/examples/internal/output"
)

func main() {
	width := flag.Int("width", 0, "wrap around after this many `pixels` (default: just wide enough, with no wrapping)")
	devices := flag.String("device", "", "the `names` of the devices to use, between commas (default: all)")
	out := flag.String("out", "out", "the `directory` to write the pictures to")
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "usage: panorama [flags] [file@x,y ...]")
		flag.PrintDefaults()
	}
	flag.Parse()

	sc, err := newScene(flag.Args(), *width)
	if err == nil {
		err = run(context.Background(), os.Stdout, sc, deviceNames(*devices), *out)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "panorama:", err)
		os.Exit(1)
	}
}

func deviceNames(list string) []string {
	if list != "" {
		return strings.Split(list, ",")
	}
	var names []string
	for _, d := range lockstep.Devices() {
		if d.Unfit == "" {
			names = append(names, d.ID)
		}
	}
	return names
}

// run renders the scene on each device, and saves the first result.
func run(ctx context.Context, w io.Writer, sc *scene, devices []string, dir string) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	for _, name := range outputNames() {
		if err := output.Check(filepath.Join(dir, name), sc.files()...); err != nil {
			return err
		}
	}
	fmt.Fprintf(w, "%d pictures on a %dx%d panorama, in %d bands\n\n", len(sc.pictures), sc.size.X, sc.size.Y, sc.halvings()+1)
	if sc.size.X*sc.size.Y > 1<<21 && slices.Contains(devices, "cpu:reference") {
		fmt.Fprint(w, "At this size cpu:reference is very slow. Choose devices with -device to leave it out.\n\n")
	}
	fmt.Fprintf(w, "%-14s %9s  %s\n", "device", "time", "SHA-256")
	digests := map[string]bool{}
	for i, name := range devices {
		outputs, elapsed, err := timeRender(ctx, name, sc)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		sum := digest(outputs)
		digests[sum] = true
		fmt.Fprintf(w, "%-14s %6.0f ms  %s\n", name, elapsed.Seconds()*1000, sum)
		if i == 0 {
			if err := save(dir, outputs); err != nil {
				return err
			}
		}
	}
	if len(digests) > 1 {
		return errors.New("the devices disagree")
	}
	fmt.Fprintf(w, "\nEvery device gave the same bytes. The pictures are in %s.\n", dir)
	return nil
}

// timeRender's time includes the copies to and from the device, but not the
// building of the kernels.
func timeRender(ctx context.Context, device string, sc *scene) ([]*image.NRGBA, time.Duration, error) {
	dev, err := lockstep.Open(device)
	if err != nil {
		return nil, 0, err
	}
	defer dev.Close()
	if err := dev.Warm(ctx, lockstep.WarmOptions{}); err != nil {
		return nil, 0, err
	}
	start := time.Now()
	outputs, err := render(ctx, dev.Stream(), sc)
	return outputs, time.Since(start), err
}

func digest(outputs []*image.NRGBA) string {
	h := sha256.New()
	for _, o := range outputs {
		h.Write(o.Pix)
	}
	return fmt.Sprintf("%x", h.Sum(nil))
}

func save(dir string, outputs []*image.NRGBA) error {
	for i, name := range outputNames() {
		if err := output.Make(filepath.Join(dir, name), func(w io.Writer) error { return png.Encode(w, outputs[i]) }); err != nil {
			return err
		}
	}
	return nil
}

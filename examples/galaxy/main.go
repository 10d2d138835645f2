// Galaxy simulates two colliding galaxies, and writes an animation of them.
//
// It runs the simulation twice: on one device throughout, and moved to another
// halfway. The orbits are chaotic, so one wrong bit would spread to every star.
// Both runs end in the same bytes.
//
// With -window or -picture it runs once, and OpenGL draws the stars from a buffer that
// it shares with the device. A window needs the system's GLFW, and a picture only EGL.
//
// Usage:
//
//	galaxy [-from device] [-to device] [-stars n] [-frames n] [-out file]
//	galaxy -window [-from device] [-stars n]
//	galaxy -picture file [-from device] [-stars n] [-frames n]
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

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/examples/internal/output"
)

const seed = 1

func main() {
	from := flag.String("from", "auto", "the `device` to start on")
	to := flag.String("to", "cpu", "the `device` to move to")
	stars := flag.Int("stars", 4096, "the `number` of stars")
	frames := flag.Int("frames", 100, "the `number` of pictures")
	out := flag.String("out", "galaxy.gif", "the `file` to write")
	window := flag.Bool("window", false, "draw the stars in a window, until it is closed")
	picture := flag.String("picture", "", "draw the last frame into this PNG `file`, with no display")
	flag.Parse()

	ctx := context.Background()
	var err error
	switch {
	case *window:
		err = showWindow(ctx, os.Stdout, *from, *stars)
	case *picture != "":
		err = output.Make(*picture, func(file io.Writer) error { return takePicture(ctx, os.Stdout, file, *from, *stars, *frames) })
	default:
		err = output.Make(*out, func(file io.Writer) error { return run(ctx, os.Stdout, file, *from, *to, *stars, *frames) })
	}
	if err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, report, animation io.Writer, from, to string, stars, frames int) error {
	if stars < 2 || frames < 2 {
		return errors.New("it takes at least two stars and two frames")
	}
	first, err := lockstep.Open(from)
	if err != nil {
		return err
	}
	defer first.Close()
	second, err := lockstep.Open(to)
	if err != nil {
		return err
	}
	defer second.Close()

	var film *gif.GIF
	var digests [2][sha256.Size]byte
	for i, finisher := range []*lockstep.Device{first, second} {
		var end []star
		if film, end, err = simulate(ctx, first.Stream(), finisher.Stream(), stars, frames); err != nil {
			return err
		}
		data, err := binary.Append(nil, binary.LittleEndian, end)
		if err != nil {
			return err
		}
		digests[i] = sha256.Sum256(data)
		fmt.Fprintf(report, "%x  %s, then %s\n", digests[i], first.Info().ID, finisher.Info().ID)
	}
	if digests[0] != digests[1] {
		return errors.New("the runs differ")
	}
	return gif.EncodeAll(animation, film)
}

// simulate starts on one stream and finishes on another.
func simulate(ctx context.Context, start, finish *lockstep.Stream, stars, frames int) (*gif.GIF, []star, error) {
	u, err := newUniverse(start, stars)
	if err != nil {
		return nil, nil, err
	}
	if err := Scatter(start, lockstep.Grid(stars), u.stars, seed); err != nil {
		return nil, nil, err
	}
	film := &gif.GIF{}
	for frame := range frames {
		if frame == frames/2 {
			if u, err = u.moveTo(ctx, finish); err != nil {
				return nil, nil, err
			}
		}
		picture, err := u.frame(ctx)
		if err != nil {
			return nil, nil, err
		}
		film.Image, film.Delay = append(film.Image, picture), append(film.Delay, 5)
	}
	end, err := lockstep.Download(ctx, u.s, u.stars)
	return film, end, err
}

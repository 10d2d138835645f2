package main

import (
	"context"
	"errors"
	"image"
	"image/color"

	"github.com/lockstep-go/lockstep"
)

// A universe is the simulation's state on one device, which frees it on closing.
type universe struct {
	s           *lockstep.Stream
	stars, next *lockstep.Buffer[star]
	counts      *lockstep.Buffer[[2]uint32]
}

func newUniverse(s *lockstep.Stream, n int) (*universe, error) {
	stars, err1 := lockstep.Alloc[star](s, n)
	next, err2 := lockstep.Alloc[star](s, n)
	counts, err3 := lockstep.Alloc[[2]uint32](s, side*side)
	return &universe{s, stars, next, counts}, errors.Join(err1, err2, err3)
}

// moveTo returns the same universe on another device.
func (u *universe) moveTo(ctx context.Context, s *lockstep.Stream) (*universe, error) {
	moved, err := newUniverse(s, u.stars.Len())
	if err != nil {
		return nil, err
	}
	return moved, lockstep.Transfer(ctx, s, moved.stars, u.s, u.stars)
}

// advance takes the steps from one frame to the next.
func (u *universe) advance() error {
	const steps = 6
	everyStar := lockstep.Grid(u.stars.Len())
	for range steps {
		if err := Advance(u.s, everyStar, u.next, u.stars); err != nil {
			return err
		}
		u.stars, u.next = u.next, u.stars
	}
	return nil
}

// frame advances, and then takes a picture.
func (u *universe) frame(ctx context.Context) (*image.Paletted, error) {
	everyStar := lockstep.Grid(u.stars.Len())
	if err := errors.Join(u.advance(), lockstep.Fill(u.s, u.counts, [2]uint32{}), Expose(u.s, everyStar, u.counts, u.stars)); err != nil {
		return nil, err
	}
	counts, err := lockstep.Download(ctx, u.s, u.counts)
	if err != nil {
		return nil, err
	}
	picture := image.NewPaletted(image.Rect(0, 0, side, side), palette)
	for i, n := range counts {
		picture.Pix[i] = uint8(min(n[0], shades-1)*shades + min(n[1], shades-1))
	}
	return picture, nil
}

const shades = 4

// palette has amber for one galaxy and blue for the other.
var palette = func() (p color.Palette) {
	light := [shades]uint8{0, 170, 215, 255}
	for _, amber := range light {
		for _, blue := range light {
			p = append(p, color.RGBA{max(amber, blue/3), max(amber, blue) / 4 * 3, max(amber/4, blue), 255})
		}
	}
	return p
}()

package main

import (
	"bytes"
	"image/gif"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/testing/devicetest"
)

// agreed is what all devices give for the runs below.
const agreed = "7dd39a1be24b02c6a1243b929a8cacf5dbf115b943c517e5c142ff795fc8e005"

func TestMovedHalfway(t *testing.T) {
	devicetest.Each(t, func(t *testing.T, dev *lockstep.Device) {
		var report strings.Builder
		var animation bytes.Buffer
		if err := run(t.Context(), &report, &animation, "cpu", dev.Info().ID, 50, 4); err != nil {
			t.Fatal(err)
		}
		if strings.Count(report.String(), agreed) != 2 {
			t.Errorf("the stars have ended elsewhere:\n%s", &report)
		}
		film, err := gif.DecodeAll(&animation)
		if err != nil {
			t.Fatal(err)
		}
		if len(film.Image) != 4 || slices.Equal(film.Image[0].Pix, film.Image[3].Pix) {
			t.Error("want four frames, in which the stars move")
		}
	})
}

func TestNoRaces(t *testing.T) {
	if err := run(t.Context(), t.Output(), new(bytes.Buffer), "cpu:check", "cpu:check", 20, 2); err != nil {
		t.Error(err)
	}
}

package main

import (
	"bytes"
	"image/gif"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/testing/devicetest"
)

// agree runs the program, and fails unless it reports what it has elsewhere.
func agree(t *testing.T, o options, want string) *gif.GIF {
	var report strings.Builder
	var animation bytes.Buffer
	if err := run(t.Context(), &report, &animation, o); err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(report.String(), want) {
		t.Errorf("%+v: no %q in:\n%s", o, want, &report)
	}
	film, err := gif.DecodeAll(&animation)
	if err != nil {
		t.Fatal(err)
	}
	return film
}

func TestDevicesAgree(t *testing.T) {
	for _, dev := range devicetest.Checked(t) {
		if dev.Info().Kind == backend.CPU && dev.Handle() != 0 && os.Getenv("LOCKSTEP_TEST_DEVICES") == "" {
			continue // a driver for the CPU builds slowly, so it must be asked for
		}
		film := agree(t, options{dev.Info().ID, 24, 2, 2}, "sha256 24607ad3c62569a672d157398892d4f76b69734c0cc2073125f13886d42f44e9")
		if len(film.Image) != 2 || slices.Equal(film.Image[0].Pix, film.Image[1].Pix) {
			t.Error("want two frames, in which the fluid moves")
		}
	}
}

func TestThousandSteps(t *testing.T) {
	devicetest.Each(t, func(t *testing.T, dev *lockstep.Device) {
		if info := dev.Info(); info.Kind == backend.CPU && !strings.HasSuffix(info.Name, "JIT") {
			t.Skip("it takes a GPU or the JIT")
		}
		agree(t, options{dev.Info().ID, 64, 1000, 1}, "sha256 6d5b166ffb8f541c1666c0e3c1a7a8e351cfb4f3894ebfacb45787034d95464a")
	})
}

// The figures are those of bench/peers/fluid.py with NumPy's transforms.
func TestFollowsNumPy(t *testing.T) {
	agree(t, options{"cpu", 45, 30, 1}, "enstrophy 5.9828, vorticity at the origin 0.8738")
}

func TestBadOptions(t *testing.T) {
	for _, o := range []options{{"cpu", 8, 1, 1}, {"cpu", 32, -1, 1}, {"cpu", 32, 1, 0}, {"cpu", 16384, 100, 100}, {"abacus", 32, 1, 1}} {
		if run(t.Context(), io.Discard, io.Discard, o) == nil {
			t.Errorf("%+v is accepted", o)
		}
	}
}

func TestOutputIsCheckedBeforeTheWork(t *testing.T) {
	var report strings.Builder
	dir, o := t.TempDir(), options{"cpu", 24, 1, 1}
	if err := runToFile(t.Context(), &report, filepath.Join(dir, "absent", "a.gif"), o); err == nil || report.Len() > 0 {
		t.Errorf("got %v after:\n%s", err, &report)
	}
	err := runToFile(t.Context(), &report, filepath.Join(dir, "a.gif"), o)
	if data, _ := os.ReadFile(filepath.Join(dir, "a.gif")); err != nil || !bytes.HasPrefix(data, []byte("GIF89a")) {
		t.Errorf("got %v and %.6q", err, data)
	}
}

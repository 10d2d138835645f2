package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"strings"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/backend"
)

var devicesCommand = command{
	name:    "devices",
	summary: "list the devices, and why a backend has none",
	details: `Devices prints each device's name for lockstep.Open, its properties and limits,
and what it emulates.

This command has every backend. Your own program has CUDA and OpenCL only if it
is built with -tags cuda,opencl.`,
	setup: func(*flag.FlagSet) action {
		return func(_ context.Context, out console, _ []string) error {
			backends, err := probedBackends()
			if err != nil {
				return err
			}
			_, err = io.WriteString(out.stdout, describeBackends(backends))
			return err
		}
	},
}

// probedBackends lists the backends. It opens the OpenCL devices, since only a test of
// the driver shows all that they emulate.
func probedBackends() ([]lockstep.BackendStatus, error) {
	backends := lockstep.Backends()
	for _, b := range backends {
		for i, info := range b.Devices {
			if b.Name != "opencl" || info.Unfit != "" {
				continue
			}
			dev, err := lockstep.Open(info.ID)
			switch {
			case errors.Is(err, lockstep.ErrArgument): // a setting is wrong
				return nil, err
			case err != nil:
				b.Devices[i].Unfit = err.Error()
			default:
				b.Devices[i] = dev.Info()
				if err := dev.Close(); err != nil {
					return nil, err
				}
			}
		}
	}
	return backends, nil
}

func describeBackends(backends []lockstep.BackendStatus) string {
	var paragraphs []string
	for _, b := range backends {
		for _, d := range b.Devices {
			paragraphs = append(paragraphs, describeDevice(d))
		}
		if b.Err != nil {
			paragraphs = append(paragraphs, fmt.Sprintf("%s\n  %-10s%v\n", b.Name, "absent", b.Err))
		}
	}
	return strings.Join(paragraphs, "\n")
}

func describeDevice(d lockstep.DeviceInfo) string {
	var text strings.Builder
	row := func(label, format string, args ...any) {
		if value := fmt.Sprintf(format, args...); value != "" {
			fmt.Fprintf(&text, "  %-10s%s\n", label, value)
		}
	}
	has := func(f backend.Features) string {
		if d.Has&f != 0 {
			return "yes"
		}
		return "no"
	}
	fmt.Fprintln(&text, d.ID)
	row("name", "%s", d.Name)
	row("vendor", "%s", d.Vendor)
	row("driver", "%s", d.Driver)
	row("kind", "%s, %d units, %d-bit addresses", d.Kind, d.Units, d.AddressBits)
	row("features", "float64: %s, 64-bit atomics: %s", has(backend.Float64), has(backend.Atomic64))
	row("emulates", "%s", d.Emulated)
	if d.Has&backend.MatrixUnits != 0 {
		row("matrix units", "float64: %s, int8: %s", has(backend.MatrixFloat64), has(backend.MatrixInt8))
	}
	row("memory", "%s, up to %s in a buffer", size(d.MemoryBytes), size(d.MaxBufferBytes))
	row("group", "up to %d threads, %v by axis, and %s of shared memory", d.MaxGroupSize, d.MaxGroup, size(d.MaxSharedBytes))
	row("launch", "up to %s of arguments", size(d.MaxArgBytes))
	row("slow", "%s", d.Slow)
	row("unfit", "%s", d.Unfit)
	return text.String()
}

// size writes a number of bytes for people to read.
func size[N int | int64](bytes N) string {
	n, units := float64(bytes), []string{"B", "KiB", "MiB", "GiB", "TiB"}
	for n >= 1024 && len(units) > 1 {
		n, units = n/1024, units[1:]
	}
	return strings.TrimSuffix(fmt.Sprintf("%.1f", n), ".0") + " " + units[0]
}

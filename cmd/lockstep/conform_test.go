package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/conformance"
	"github.com/lockstep-go/lockstep/registry"
)

// TestMain lets conform start this binary as the command.
func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == "conform" {
		registry.RegisterBackend(crashingBackend{})
		main()
	}
	m.Run()
}

// A crashingBackend is the CPU's, except that it ends the process at the step
// that DRIVER_CRASHES names.
type crashingBackend struct{}

type crashingDevice struct{ backend.Device }

var cpuBackend, _ = registry.Backend("cpu")

func crashAt(step string) {
	if os.Getenv("DRIVER_CRASHES") == step {
		fmt.Fprintln(os.Stderr, "assertion failed in", step)
		os.Exit(134)
	}
}

func (crashingBackend) Name() string { return "crashing" }

func (crashingBackend) Devices() ([]backend.DeviceInfo, error) {
	infos, err := cpuBackend.Devices()
	info := infos[0]
	info.ID = ""
	return []backend.DeviceInfo{info}, err
}

func (crashingBackend) Open(index int, opts backend.Options) (backend.Device, error) {
	crashAt("Open")
	dev, err := cpuBackend.Open(index, opts)
	return crashingDevice{dev}, err
}

func (d crashingDevice) Build(ctx context.Context, src backend.Source) (backend.Program, error) {
	crashAt("Build " + string(src.Language))
	return d.Device.Build(ctx, src)
}

func (d crashingDevice) Close() error {
	crashAt("Close")
	return d.Device.Close()
}

func runConform(t *testing.T, status int, args ...string) (stdout, stderr string) {
	t.Helper()
	var out, log strings.Builder
	if got := run(t.Context(), console{&out, &log}, append([]string{"conform"}, args...)); got != status {
		t.Errorf("%q: status %d, want %d\n%s%s", args, got, status, &out, &log)
	}
	return out.String(), log.String()
}

func TestConform(t *testing.T) {
	const cases = "labelledLoops|native/ptx"
	table, progress := runConform(t, 0, "-p", "2", "-device", "cpu, cpu:check", "-run", cases)
	contains(t, table, "labelledLoops  ok    ok", "cpu:check skipped host/native/ptx: unsupported", "1 passed,  1 skipped,  0 failed")
	contains(t, progress, "4 of 4 done")

	text, verdict := runConform(t, 1, "-json", "-device", "cpu", "-run", "native/ptx")
	contains(t, verdict, "cpu skipped every case")
	var report conformance.Report
	check(t, json.Unmarshal([]byte(text), &report))
	if report.Version != 1 || len(report.Cases) != 1 || report.Cases[0].Results[0].Status != conformance.Skipped {
		t.Errorf("got %s", text)
	}
}

func TestConformSurvivesCrashes(t *testing.T) {
	t.Setenv("GOMAXPROCS", "4") // several cases are running at the crash
	for step, want := range map[string][]string{
		"Build PTX": {"crashing:0 failed host/native/ptx: the process crashed (exit status 134)", "2 passed,  0 skipped,  1 failed"},
		"Open":      {"crashed while opening the device", "0 passed,  0 skipped,  3 failed"},
		"Close":     {"crashed after this case", "1 failed"},
	} {
		t.Setenv("DRIVER_CRASHES", step)
		table, _ := runConform(t, 1, "-p", "1", "-device", "crashing:0,cpu", "-run", "labelledLoops|native/ptx|copy/linear")
		contains(t, table, append(want, "assertion failed in "+step, "2 passed,  1 skipped,  0 failed")...)
	}
}

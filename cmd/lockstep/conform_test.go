package main

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/lockstep-go/lockstep/conformance"
)

// TestMain lets conform start this binary as the command.
func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == "conform" {
		if os.Getenv("DRIVER_CRASHES") != "" {
			panic("in the driver")
		}
		main()
	}
	m.Run()
}

func TestConform(t *testing.T) {
	conform := func(status int, args ...string) (stdout, stderr string) {
		t.Helper()
		var out, log strings.Builder
		if got := run(t.Context(), console{&out, &log}, append([]string{"conform"}, args...)); got != status {
			t.Errorf("%q: status %d, want %d\n%s%s", args, got, status, &out, &log)
		}
		return out.String(), log.String()
	}
	const cases = "labelledLoops|native/ptx"
	table, progress := conform(0, "-p", "2", "-device", "cpu, cpu:check", "-run", cases)
	contains(t, table, "labelledLoops  ok    ok", "cpu:check skipped host/native/ptx: unsupported", "1 passed,  1 skipped,  0 failed")
	contains(t, progress, "4 of 4 done")

	text, verdict := conform(1, "-json", "-device", "cpu", "-run", "native/ptx")
	contains(t, verdict, "cpu skipped every case")
	var report conformance.Report
	check(t, json.Unmarshal([]byte(text), &report))
	if report.Version != 1 || len(report.Cases) != 1 || report.Cases[0].Results[0].Status != conformance.Skipped {
		t.Errorf("got %s", text)
	}

	t.Setenv("DRIVER_CRASHES", "1")
	_, verdict = conform(1, "-p", "2", "-device", "cpu", "-run", cases)
	contains(t, verdict, "gave no report (exit status 2)", "panic: in the driver")
}

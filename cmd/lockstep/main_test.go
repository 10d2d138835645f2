package main

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/compiler"
	"github.com/lockstep-go/lockstep/internal/testing/devicetest"
)

func TestHelp(t *testing.T) {
	for _, c := range commands {
		contains(t, lockstepCommand(t, 0, "help"), c.name, c.summary)
		contains(t, lockstepCommand(t, 0, "help", c.name), "usage: lockstep "+c.name, c.details)
		contains(t, lockstepCommand(t, 0, c.name, "--help"), c.details)
	}
	contains(t, lockstepCommand(t, 0, "--version"), "lockstep ", " go1.")
}

func TestMistakes(t *testing.T) {
	const imaging = "../../kernelsrc/imaging"
	t.Setenv("LOCKSTEP_CACHE", t.TempDir())
	for _, tt := range []struct {
		line   string
		status int
		want   string
	}{
		{"", 2, "usage:"},
		{"launch", 2, `unknown command "launch"`},
		{"help launch", 2, `unknown command "launch"`},
		{"gen -x", 2, "not defined: -x"},
		{"cache clear", 2, "takes no arguments"},
		{"emit", 2, "name a package"},
		{"emit . -target ptx", 2, "-target must come before"},
		{"emit -target metal .", 2, `unknown target "metal"`},
		{"emit -stage none .", 2, `unknown stage "none"`},
		{"emit -target ptx -stage none .", 2, `unknown stage "none" for the target ptx`},
		{"emit -D Tile .", 2, "Tile=32"},
		{"emit -accesses .", 2, "add -target cpu"},
		{"emit -target avx2 -stage proved .", 2, "no stages"},
		{"emit -target avx2 -grid 4,0 .", 2, "positive sizes"},
		{"emit -target avx2 -grid 1,1,1,1 .", 2, "up to three"},
		{"emit -target avx2 -grid 4000000000,4000000000 .", 2, "the limit is"},
		{"emit -target avx2 -group 64,64 .", 2, "the limit is 1024"},
		{"emit .", 1, "no file named *_kernel.go"},
		{"emit ./absent", 1, "absent"},
		{"emit ../../backend/...", 1, "emit takes one"},
		{"emit " + imaging + " absent", 1, "absent"},
		{"emit -D Absent=1 " + imaging, 1, "Absent"},
		{"gen main.go", 1, "name a directory"},
		{"conform -p 0", 2, "at least 1"},
		{"conform -run (", 2, "missing closing )"},
		{"conform -device cpu -run absent", 1, `no case matches "absent"`},
		{"conform -device metal", 1, `no such device "metal"`},
		{"warm .", 1, "no file named *_kernel.go"},
		{"warm -device metal", 1, "metal"},
	} {
		contains(t, lockstepCommand(t, tt.status, strings.Fields(tt.line)...), tt.want)
	}
}

func TestEmit(t *testing.T) {
	enterUserModule(t)
	for _, stage := range compiler.Stages() {
		contains(t, lockstepCommand(t, 0, "emit", "-stage", stage, "."), "saxpy", "areas[square,int64]")
	}
	for _, target := range []string{"opencl", "ptx"} {
		contains(t, lockstepCommand(t, 0, "emit", "-target", target, "-stage", "faults", ".", "saxpy"), "faultsite", "v1_go_saxpy")
	}
	// 16 is 0x41800000.
	contains(t, lockstepCommand(t, 0, "emit", "-target", "ptx", "-sm", "75", "-D", "Bias=1<<4", ".", "saxpy"), ".entry", "41800000")
	contains(t, lockstepCommand(t, 0, "emit", "-target", "opencl", "saxpy_kernel.go", "twice[float64]"), "kernel ", "double")
}

func TestEmitForTheCPU(t *testing.T) {
	enterUserModule(t)
	contains(t, lockstepCommand(t, 0, "emit", "-target", "neon", ".", "saxpy"),
		"kernel saxpy, variant 1, for NEON", "kernel saxpy, general code, for NEON", "// saxpy_kernel.go:", " = fmul.v32 v")
	table := lockstepCommand(t, 0, "emit", "-target", "avx512", "-accesses", "-grid", "1,100", ".", "saxpy")
	contains(t, table, "tasks of 1x32x1 threads", "load x   uniform")
	if strings.Contains(table, "zmm") {
		t.Errorf("-accesses prints instructions:\n%s", table)
	}
}

func TestDevices(t *testing.T) {
	contains(t, lockstepCommand(t, 0, "devices"), "cpu:reference", "cuda", "opencl")
	got := describeBackends([]lockstep.BackendStatus{
		{Name: "cuda", Err: errors.New("no driver")},
		{Name: "opencl", Devices: []lockstep.DeviceInfo{{ID: "opencl:0", MemoryBytes: 3 << 29, MaxBufferBytes: 1 << 20, Unfit: "it flushes subnormals"}}},
	})
	contains(t, got, "cuda\n  absent    no driver\n", "1.5 GiB, up to 1 MiB in a buffer", "unfit     it flushes subnormals")
}

func TestWarmAndCache(t *testing.T) {
	device := devicetest.Open(t, "opencl").Info().ID
	t.Setenv("LOCKSTEP_CACHE", "off")
	contains(t, lockstepCommand(t, 0, "cache"), "off")
	contains(t, lockstepCommand(t, 1, "warm"), "off")

	enterUserModule(t)
	check(t, os.Remove("größe [1]_kernel.go"))
	t.Setenv("LOCKSTEP_CACHE", t.TempDir())
	lockstepCommand(t, 0, "warm", "-likely", "-device", device, "./...")
	contains(t, lockstepCommand(t, 0, "cache"), "entries    0\n")
	lockstepCommand(t, 0, "gen", "-likely")
	contains(t, lockstepCommand(t, 0, "warm", "-likely", "-device", device, "./..."), device+" is warm")
	const kernels = 4 // each has an entry for every variant that the device gets
	var entries int
	_, count, _ := strings.Cut(lockstepCommand(t, 0, "cache"), "entries")
	if _, err := fmt.Sscan(count, &entries); err != nil || entries < kernels {
		t.Errorf("%d kernels have left %d entries: %v", kernels, entries, err)
	}
	contains(t, lockstepCommand(t, 0, "cache", "-clear"), "entries    0\n")
}

func TestProgressBar(t *testing.T) {
	half := progressBar("cuda:0", 5, 10, strings.Repeat("k", 99))
	idle := progressBar("cuda:0", 0, 0, "")
	contains(t, half, "[===============               ]  50% kkk")
	contains(t, idle, "=] 100%")
	if len(half) != lineWidth || len(idle) != lineWidth {
		t.Errorf("the lines have %d and %d columns, want %d", len(half), len(idle), lineWidth)
	}
}

// TestFlagsStay lists what scripts may rely on. It can only grow.
func TestFlagsStay(t *testing.T) {
	for name, flags := range map[string]string{
		"gen": "likely library", "vet": "", "emit": "target stage sm D accesses grid group", "devices": "",
		"conform": "device json p run", "warm": "device likely", "cache": "clear", "version": "",
	} {
		help := lockstepCommand(t, 0, "help", name)
		for flag := range strings.FieldsSeq(flags) {
			if !regexp.MustCompile(`(?m)^  -` + flag + `\b`).MatchString(help) {
				t.Errorf("%s has lost -%s", name, flag)
			}
		}
	}
}

package lockstep_test

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/backend"
	"github.com/lockstep-go/lockstep/internal/testing/devicetest"
)

// deep is a kernel that stores n from two calls down.
func deep(n int) lockstep.Source {
	return source(constant("k", "outer()") + fmt.Sprintf("func outer() int32 { return inner() }\nfunc inner() int32 { return %d }", n))
}

// freshRun builds the kernel k on a new device, as another run of a program would.
func freshRun(t *testing.T, device, cache string, src lockstep.Source, origin lockstep.Origin, want int32, opts ...lockstep.BuildOption) {
	t.Helper()
	dev := devicetest.Open(t, device, lockstep.CacheDir(cache))
	prog, err := dev.Build(t.Context(), src, opts...)
	ok(t, err)
	equal(t, "origin", prog.Origin(), origin)
	equal(t, "result", resultOf(t, dev, must(prog.Kernel("k"))), want)
}

func entries(dir string) []string { return must(filepath.Glob(filepath.Join(dir, "*"))) }

func TestCacheFollowsTheSourceAndSurvivesDamage(t *testing.T) {
	new(rig).install(t)
	for _, device := range []string{"rig", "opencl", "cuda"} {
		t.Run(device, func(t *testing.T) {
			dir := t.TempDir()
			freshRun(t, device, dir, deep(1), lockstep.FromSource, 1)
			freshRun(t, device, dir, deep(1), lockstep.FromCache, 1)

			entry := entries(dir)[0]
			ok(t, os.Truncate(entry, must(os.Stat(entry)).Size()/2))
			freshRun(t, device, dir, deep(1), lockstep.FromSource, 1)
			freshRun(t, device, dir, deep(1), lockstep.FromCache, 1)

			freshRun(t, device, dir, deep(2), lockstep.FromSource, 2)
		})
	}
}

func TestDriverUpdateRebuilds(t *testing.T) {
	dir, version := t.TempDir(), "580.1"
	r := (&rig{describe: func(info *backend.DeviceInfo) { info.BinaryFormat = version }}).install(t)
	freshRun(t, "rig", dir, deep(1), lockstep.FromSource, 1)
	export := lockstep.Exported(must(must(devicetest.Open(t, "rig").Build(t.Context(), deep(1))).Export(t.Context())))
	freshRun(t, "rig", "", export, lockstep.FromExport, 1)

	r.compiler = "13.1"
	freshRun(t, "rig", dir, deep(1), lockstep.FromSource, 1)
	freshRun(t, "rig", "", export, lockstep.FromExport, 1)

	version = "580.2"
	freshRun(t, "rig", dir, deep(1), lockstep.FromSource, 1)
	freshRun(t, "rig", "", export, lockstep.FromSource, 1)

	// A driver may also change without saying so, and reject its old binaries.
	version = "580.1"
	r.onBuild = func(src backend.Source) error {
		if src.Binary != nil {
			return errors.New("stale binary")
		}
		return nil
	}
	freshRun(t, "rig", dir, deep(1), lockstep.FromSource, 1)
	freshRun(t, "rig", "", export, lockstep.FromSource, 1)
}

func TestLaterBinaryBeatsEarlierExportsSource(t *testing.T) {
	model := ""
	(&rig{describe: func(info *backend.DeviceInfo) { info.BinaryFormat = model }}).install(t)
	exportFor := func(m string, n int) lockstep.Source {
		model = m
		return lockstep.Exported(must(must(devicetest.Open(t, "rig").Build(t.Context(), deep(n))).Export(t.Context())))
	}
	a, b := exportFor("A", 1), exportFor("B", 2)
	freshRun(t, "rig", "", lockstep.FirstOf(a, b, deep(3)), lockstep.FromExport, 2)
	model = "C"
	freshRun(t, "rig", "", lockstep.FirstOf(a, b, deep(3)), lockstep.FromSource, 3)
	freshRun(t, "rig", "", lockstep.FirstOf(a, b), lockstep.FromSource, 1)
}

func TestUnwritableCacheCostsOnlyTime(t *testing.T) {
	notAFolder := filepath.Join(t.TempDir(), "file")
	ok(t, os.WriteFile(notAFolder, nil, 0o600))
	var log bytes.Buffer
	dev := new(rig).open(t, lockstep.CacheDir(notAFolder), lockstep.Logger(slog.New(slog.NewTextHandler(&log, nil))))
	equal(t, "result", resultOf(t, dev, kernelOf(t, dev, constant("k", "4"))), 4)
	equal(t, "logged", strings.Contains(log.String(), "not cached"), true)
}

func TestVariableMovesTheCacheOrTurnsItOff(t *testing.T) {
	r := new(rig).install(t)
	dir := t.TempDir()
	t.Chdir(dir)
	for _, setting := range []string{"off", "off", dir, dir} {
		t.Setenv("LOCKSTEP_CACHE", setting)
		must(devicetest.Open(t, "rig").Build(t.Context(), deep(1)))
	}
	equal(t, "builds from text", r.fromText.Load(), 3)
	equal(t, "files", len(entries(dir)), 1)
}

func TestCacheSeesEveryHeaderOrStandsAside(t *testing.T) {
	cache, dir := t.TempDir(), t.TempDir()
	write := func(name, text string) string {
		path := filepath.Join(dir, name)
		ok(t, os.MkdirAll(filepath.Dir(path), 0o700))
		ok(t, os.WriteFile(path, []byte(text), 0o600))
		return path
	}
	const text = "#include \"sub/outer.h\"\nkernel void k(global int *out) { *out = N; }\n"
	file := write("k.cl", text)
	write("sub/outer.h", `#include "../inner.h"`)

	write("inner.h", "#define N 1")
	freshRun(t, "opencl", cache, lockstep.SourceFile(file), lockstep.FromSource, 1)
	freshRun(t, "opencl", cache, lockstep.SourceFile(file), lockstep.FromCache, 1)
	write("inner.h", "#define N 2")
	freshRun(t, "opencl", cache, lockstep.SourceFile(file), lockstep.FromSource, 2)

	before := len(entries(cache))
	freshRun(t, "opencl", cache, lockstep.OpenCLSource("k.cl", text), lockstep.FromSource, 2, lockstep.Flags("-I"+dir))
	equal(t, "entries after the driver found the headers", len(entries(cache)), before)
}

// child runs the calling test again in a process of its own, with role in its
// environment and these variables added.
func child(t *testing.T, role string, env ...string) error {
	top, _, _ := strings.Cut(t.Name(), "/")
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+top+"$")
	cmd.Env = append(append(os.Environ(), roleVariable+"="+role), env...)
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, out)
	}
	return nil
}

const roleVariable = "LOCKSTEP_TEST_ROLE"

func TestEightProcessesShareAnEmptyCache(t *testing.T) {
	new(rig).install(t)
	kernels := map[string]int{"rig": 50, "cuda": 50, "opencl": 1} // PoCL takes a second for each
	if device := os.Getenv(roleVariable); device != "" {
		dev := devicetest.Open(t, device)
		for n := range kernels[device] {
			equal(t, "result", resultOf(t, dev, kernelOf(t, dev, constant("k", strconv.Itoa(n+1)))), int32(n+1))
		}
		return
	}
	for device, n := range kernels {
		t.Run(device, func(t *testing.T) {
			devicetest.Open(t, device)
			dir := filepath.Join(t.TempDir(), "not", "there", "yet")
			var wg sync.WaitGroup
			for range 8 {
				wg.Go(func() {
					if err := child(t, device, "LOCKSTEP_CACHE="+dir); err != nil {
						t.Error(err)
					}
				})
			}
			wg.Wait()
			equal(t, "entries", len(entries(dir)), n)
			freshRun(t, device, dir, source(constant("k", strconv.Itoa(n))), lockstep.FromCache, int32(n))
		})
	}
}

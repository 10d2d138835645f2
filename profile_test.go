package lockstep_test

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/testing/devicetest"
)

func matches(t *testing.T, text string, patterns ...string) {
	t.Helper()
	for _, p := range patterns {
		if !regexp.MustCompile("(?m)" + p).MatchString(text) {
			t.Errorf("nothing matches %q in\n%s", p, text)
		}
	}
}

func TestProfileSaysWhichPreconditionFailed(t *testing.T) {
	dev := devicetest.Open(t, "cpu", lockstep.Profiling())
	if strings.Contains(dev.Info().Name, "interpreter") {
		t.Skip("the interpreter has only general code")
	}
	s, k := dev.Stream(), kernelOf(t, dev, `//lockstep:kernel
func head(t kernel.Thread, out []int32, n int) {
	if t.X()%8 < n {
		out[t.X()] = 1
	}
}`)
	out := must(lockstep.Alloc[int32](s, 12))
	ok(t, errors.Join(k.Launch(s, lockstep.Grid(12), out, 4), k.Launch(s.WithLabel("wide"), lockstep.Grid(16), out, 4), lockstep.Fill(s, out, 2)))
	p := must(dev.Profile(t.Context()))
	row := p.Kernels[slices.IndexFunc(p.Kernels, func(k lockstep.KernelProfile) bool { return k.Name == "head" })]
	equal(t, "launches", row.Launches, 2)
	equal(t, "launches of the general code", row.General, 1)
	matches(t, p.String(), `\Akernel +launches +time`, `^k\.head +2 .* wide$`, `^Fill +1 `, `^k\.head ran its general code in 1 of 2 launches:\n  k\.go:8\b.*out`)

	ok(t, dev.Close())
	equal(t, "the table of the closed device", must(dev.Profile(t.Context())).String(), p.String())
}

func TestProfileKeepsTheLabelsOfAGraph(t *testing.T) {
	dev := devicetest.Open(t, "cpu", lockstep.Profiling(), lockstep.Output(io.Discard))
	s, k := dev.Stream(), kernelOf(t, dev, "//lockstep:kernel\nfunc say(t kernel.Thread) { println(t.X()) }")
	ok(t, must(s.Capture(func(s *lockstep.Stream) error { return k.Launch(s.WithLabel("greeting"), lockstep.Grid(1)) })).Replay(s))
	matches(t, must(dev.Profile(t.Context())).String(), `^k\.say +1 .* greeting$`)
}

func TestProfileNeedsAsking(t *testing.T) {
	t.Setenv("LOCKSTEP_PROFILE", "0")
	_, err := devicetest.Open(t, "cpu").Profile(t.Context())
	fails(t, err, lockstep.ErrArgument, "Profiling")

	t.Setenv("LOCKSTEP_PROFILE", "yes")
	_, err = lockstep.Open("cpu")
	fails(t, err, lockstep.ErrArgument, "LOCKSTEP_PROFILE", `"yes"`)
}

// stderrOf returns what f writes to standard error.
func stderrOf(t *testing.T, f func()) string {
	file, was := must(os.Create(filepath.Join(t.TempDir(), "stderr"))), os.Stderr
	defer file.Close()
	defer func() { os.Stderr = was }()
	os.Stderr = file
	f()
	return string(must(os.ReadFile(file.Name())))
}

func TestVariableProfilesEveryDevice(t *testing.T) {
	trace := filepath.Join(t.TempDir(), "trace.json")
	ok(t, os.WriteFile(trace, []byte(strings.Repeat("an earlier run ", 1000)), 0o600))
	for _, value := range []string{"1", trace} {
		t.Setenv("LOCKSTEP_PROFILE", value)
		devices := []*lockstep.Device{devicetest.Open(t, "cpu"), new(rig).open(t)}
		tables := stderrOf(t, func() {
			for i, dev := range devices {
				for range i + 1 {
					equal(t, "result", scaled(t, scaleLauncher, dev), 20)
				}
				ok(t, dev.Close())
			}
		})
		matches(t, tables, `profile of cpu\b(?s:.*)^application\.scale +1 (?s:.*)profile of rig:0(?s:.*)^application\.scale +2 `)
	}

	var events []struct {
		Name, Ph string
		Pid      int
	}
	ok(t, json.Unmarshal(must(os.ReadFile(trace)), &events))
	var launches [3]int
	for _, e := range events {
		if e.Name == "scale" && e.Ph == "X" {
			launches[e.Pid]++
		}
	}
	equal(t, "launches by process", launches, [3]int{1: 1, 2: 2})

	t.Setenv("LOCKSTEP_PROFILE", filepath.Join(t.TempDir(), "absent", "trace.json"))
	printed := stderrOf(t, func() { fails(t, devicetest.Open(t, "cpu").Close(), os.ErrNotExist, "LOCKSTEP_PROFILE") })
	matches(t, printed, `the timeline is lost: .*absent`)
}

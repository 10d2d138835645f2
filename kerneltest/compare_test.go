package kerneltest_test

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/kerneltest"
)

const source = `package k

import "github.com/lockstep-go/lockstep/kernel"

//lockstep:kernel
func halve(t kernel.Thread, dst, src []float32) {
	dst[t.X()] = src[t.X()] / 2
}
`

// TestUser is the test that a user writes. The others run it in a process of its
// own, with a mistake in it.
func TestUser(t *testing.T) {
	t.Setenv("LOCKSTEP_CACHE", "off")
	mistake := os.Getenv("MISTAKE")
	run := func(t *kerneltest.T) {
		dev := t.Stream.Device()
		p, err := dev.Build(t.Context(), lockstep.GoSource("k.go", source))
		t.Must(err)
		halve, err := p.Kernel("halve")
		t.Must(err)
		input := []float32{2, 4, 6, 8}
		switch onCPU := dev.Info().ID == "cpu"; {
		case mistake == "differs" && onCPU, mistake == "changed":
			input[2] = 6.0000005
		case mistake == "unsupported" && onCPU, mistake == "nowhere":
			t.Must(fmt.Errorf("%w: no float64", lockstep.ErrUnsupported))
		case mistake == "more" && onCPU, mistake == "grown":
			kerneltest.KeepValues(t, "extra", 1)
		case mistake == "twice":
			kerneltest.KeepValues(t, "x", 1)
		case mistake == "pointer":
			kerneltest.KeepValues(t, "input", input)
		case mistake == "nothing":
			return
		}
		x, err := lockstep.Upload(t.Stream, input)
		t.Must(err)
		dst := x
		if mistake == "race" {
			dst, err = x.Slice(1, 4)
			t.Must(err)
		}
		t.Must(halve.Launch(t.Stream, lockstep.Grid(3), dst, x))
		if got := kerneltest.Keep(t, "x", x); got[0] != 1 {
			t.Errorf("got %v", got)
		}
		kerneltest.KeepValues(t, "summary", struct {
			OK bool
			N  int32
		}{true, 3})
	}
	if path := cmp.Or(os.Getenv("DIGESTS"), "testdata/halve.digests"); path == "none" {
		kerneltest.Compare(t, run)
	} else {
		kerneltest.CompareRecorded(t, path, run)
	}
}

// user runs TestUser, and checks whether it passes and what it says.
func user(t *testing.T, path, env string, passes bool, phrases ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestUser$", "-test.v")
	cmd.Env = append(append(os.Environ(), "DIGESTS="+path, "LOCKSTEP_RECORD=", "LOCKSTEP_TEST_DEVICES=cpu"), strings.Fields(env)...)
	out, err := cmd.CombinedOutput()
	if (err == nil) != passes {
		t.Errorf("%s: got %v:\n%s", env, err, out)
	}
	for _, p := range phrases {
		if !strings.Contains(string(out), p) {
			t.Errorf("%s: want %q in:\n%s", env, p, out)
		}
	}
}

func TestMistakes(t *testing.T) {
	const path = "none"
	user(t, path, "MISTAKE=differs", false, "compare_test.go:", "cpu disagrees with cpu:check: x differs in 1 of 4 elements",
		"x[2] is 3.0000002 (0x40400001), want 3 (0x40400000), 1 ulp apart")
	user(t, path, "MISTAKE=race", false, "data race in kernel halve", "k.go:7:5: write of dst[0] by thread (0, 0, 0)", "read of src[1] by thread (1, 0, 0)")
	user(t, path, "MISTAKE=unsupported", true, "SKIP: TestUser/cpu ", "no float64")
	user(t, path, "MISTAKE=nowhere", false, "every device was skipped")
	user(t, path, "MISTAKE=more", false, `its results are ["extra" "summary" "x"], want ["summary" "x"]`)
	user(t, path, "MISTAKE=twice", false, `two results are named "x"`)
	user(t, path, "MISTAKE=pointer", false, `"input" holds a slice`)
	user(t, path, "MISTAKE=nothing", false, "nothing to compare")
	user(t, path, "LOCKSTEP_TEST_DEVICES=metal", false, `no such device "metal"`)
}

func TestRecords(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "halve.digests")
	// given runs TestUser on a file with the given text, which must stay as it is.
	given := func(text, env string, passes bool, phrases ...string) {
		t.Helper()
		if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
		user(t, path, env, passes, phrases...)
		if after, _ := os.ReadFile(path); string(after) != text {
			t.Errorf("%s: the file has changed to %q", env, after)
		}
	}
	user(t, path, "", false, "no digests are recorded yet", "LOCKSTEP_RECORD=1")
	user(t, path, "LOCKSTEP_RECORD=1 MISTAKE=differs", false)
	if _, err := os.Stat(path); !errors.Is(err, os.ErrNotExist) {
		t.Fatalf("the file was written too soon: %v", err)
	}
	user(t, path, "LOCKSTEP_RECORD=1", true)
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	good := string(data)
	given("\ufeff"+strings.ReplaceAll(good, "\n", "\r\n"), "LOCKSTEP_TEST_DEVICES=cpu:reference", true)
	given(good, "MISTAKE=changed", false, `the bytes of ["x"] are not those recorded on`, "cpu:check (", "cpu (")
	given(good, "MISTAKE=grown", false, "stale")
	given(good[:len(good)-9], "", false, "line 5 is damaged")
	withGPU := strings.Replace(good, "device ", "device \"a GPU\"\ndevice ", 1)
	given(withGPU, "LOCKSTEP_RECORD=1", true)
	user(t, path, "LOCKSTEP_RECORD=1 MISTAKE=changed", true, `no longer vouch for them: ["a GPU"]`)
	given("my notes", "LOCKSTEP_RECORD=1", false, `starts with "my notes"`, "remove the file")
}

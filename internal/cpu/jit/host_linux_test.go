package jit

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

func TestCodeIsNotWritable(t *testing.T) {
	isa, k := hostOrSkip(t), compileSource(t, "", "out[i] = 1")
	c, err := newProgram(k, newPlanner(k, isa.VectorBytes()).usual(), isa)
	if err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	maps, err := os.ReadFile("/proc/self/maps")
	if err != nil {
		t.Skip(err)
	}
	for line := range strings.Lines(string(maps)) {
		var from, to uintptr
		var rights string
		if _, err := fmt.Sscanf(line, "%x-%x %s", &from, &to, &rights); err != nil {
			t.Fatal(err)
		}
		if at := c.text.Address(); from <= at && at < to {
			if rights != "r-xp" {
				t.Errorf("the code is mapped %s", rights)
			}
			return
		}
	}
	t.Error("the code is not mapped")
}

// TestRefusedExecutableMemory starts a process that gives up the right to make
// memory executable, as systemd's MemoryDenyWriteExecute does for a service.
func TestRefusedExecutableMemory(t *testing.T) {
	const child = "LOCKSTEP_TEST_DENY_EXEC"
	if os.Getenv(child) != "" {
		if err := unix.Prctl(unix.PR_SET_MDWE, unix.PR_MDWE_REFUSE_EXEC_GAIN, 0, 0, 0); err != nil {
			t.Skip(err)
		}
		if _, err := Best(); err == nil || !strings.Contains(err.Error(), "refuses executable memory") {
			t.Errorf("Best says %v", err)
		}
		return
	}
	hostOrSkip(t)
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.run", "^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), child+"=1")
	if out, err := cmd.CombinedOutput(); errors.Is(err, unix.ENOEXEC) {
		t.Skip("an emulated process cannot start another")
	} else if err != nil {
		t.Errorf("%v\n%s", err, out)
	} else if strings.Contains(string(out), "SKIP") {
		t.Skipf("this Linux cannot refuse:\n%s", out)
	}
}

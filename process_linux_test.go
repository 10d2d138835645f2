package lockstep_test

import (
	"bytes"
	"log/slog"
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/lockstep-go/lockstep"
	"github.com/lockstep-go/lockstep/internal/testing/devicetest"
)

func TestRefusedExecutableMemoryGivesTheInterpreter(t *testing.T) {
	if os.Getenv(roleVariable) == "" {
		if _, err := unix.PrctlRetInt(unix.PR_GET_MDWE, 0, 0, 0, 0); err != nil {
			t.Skipf("this system cannot be told to refuse: %v", err)
		}
		ok(t, child(t, "restricted"))
		return
	}
	ok(t, unix.Prctl(unix.PR_SET_MDWE, unix.PR_MDWE_REFUSE_EXEC_GAIN, 0, 0, 0))
	var log bytes.Buffer
	dev := devicetest.Open(t, "cpu", lockstep.Logger(slog.New(slog.NewTextHandler(&log, nil))))
	equal(t, "result", resultOf(t, dev, kernelOf(t, dev, constant("k", "7"))), 7)
	if !strings.Contains(dev.Info().Name, "interpreter") || !strings.Contains(log.String(), "reason=") {
		t.Errorf("got %s and the log %q, want the interpreter and a reason", dev, &log)
	}
}

package main

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/lockstep-go/lockstep/internal/gl/glcontext"
	"github.com/lockstep-go/lockstep/internal/testing/devicetest"
	"github.com/lockstep-go/lockstep/internal/testing/gltest"
)

func TestFramesReachOpenGL(t *testing.T) {
	gltest.Headless(t, glcontext.Desktop).Close() // it skips the test if there can be none
	var out strings.Builder
	b := &bench{report: report{out: &out}, filter: regexp.MustCompile(""), skip: regexp.MustCompile("^$"), cpu: devicetest.Open(t, "cpu").Stream()}
	b.frameTable(t.Context(), harness{hostClock(wallTime, time.Millisecond), time.Microsecond, 1}, 33, 9)
	if b.failures > 0 || !strings.Contains(squeezed(out.String()), "/texture | copied") || !strings.Contains(squeezed(out.String()), "/buffer | copied") {
		t.Errorf("got:\n%s", &out)
	}
}

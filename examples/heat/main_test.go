package main

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/lockstep-go/lockstep/cluster"
	"github.com/lockstep-go/lockstep/internal/testing/devicetest"
	"github.com/lockstep-go/lockstep/internal/testing/mpitest"
)

func TestMain(m *testing.M) {
	switch mpitest.Role() {
	case "":
		m.Run()
		return
	case "killed": // one rank dies once there is a checkpoint
		if os.Getenv("PMI_RANK") == "2" || os.Getenv("PMIX_RANK") == "2" {
			go dieAfter(os.Args[len(os.Args)-1])
		}
	}
	main()
}

func dieAfter(file string) {
	for _, err := os.Stat(file); err != nil; _, err = os.Stat(file) {
		time.Sleep(time.Millisecond)
	}
	self, _ := os.FindProcess(os.Getpid())
	_ = self.Kill() // or the job succeeds, and fails the test
}

func output(t *testing.T, ranks int, o options) string {
	t.Helper()
	var out strings.Builder
	o.out, o.log, o.every = &out, cmp.Or(o.log, io.Discard), 40
	if err := cluster.RunLocal(t.Context(), ranks, o.run); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestAgainstPlainGo(t *testing.T) {
	const n, steps = 7, 60
	var u, next [n + 2][n][n]float32
	for range steps {
		for i := range n * n * n {
			z, y, x := i/(n*n)+1, i/n%n, i%n
			around := u[z-1][y][x] + u[z+1][y][x] + u[z][(y+n-1)%n][x] + u[z][(y+1)%n][x] + u[z][y][(x+n-1)%n] + u[z][y][(x+1)%n]
			next[z][y][x] = float32(around * ((1 - loss) / 6))
			if dz, dy, dx := z-1-n/3, y-n/2, x-n/5; 36*(dz*dz+dy*dy+dx*dx) <= n*n {
				next[z][y][x]++
			} else {
				next[z][y][x] += background
			}
		}
		u = next
	}
	data, _ := binary.Append(nil, binary.LittleEndian, u[1:n+1])
	want := fmt.Sprintf("not yet steady after %d steps\n%x\n", steps, sha256.Sum256(data))
	names := []string{"cpu:check"}
	for _, dev := range devicetest.All(t) {
		names = append(names, dev.Info().ID)
	}
	for _, ranks := range []int{1, 5, 8} {
		if got := output(t, ranks, options{n: n, steps: steps, device: strings.Join(names, ",")}); got != want {
			t.Errorf("%d ranks give\n%swant\n%s", ranks, got, want)
		}
	}
}

func TestGoingOn(t *testing.T) {
	o := options{n: 12, steps: 10000, tolerance: 1e-4, device: "cpu"}
	want := output(t, 1, o)
	o.checkpoint = filepath.Join(t.TempDir(), "heat")
	stopped := o
	stopped.steps = round + 7
	output(t, 4, stopped)
	var log strings.Builder
	o.log = &log
	if got := output(t, 3, o); got != want || !strings.HasPrefix(got, "steady") || !strings.Contains(log.String(), "from step 57") {
		t.Errorf("got\n%s%swant\n%s", &log, got, want)
	}
}

func TestUnderMPI(t *testing.T) {
	mpitest.Each(t, func(t *testing.T, l mpitest.Launcher) {
		want := output(t, 1, options{n: 16, steps: 100000, tolerance: 1e-4, device: "cpu"})
		run := func(ranks int, role string, args ...string) (string, string, error) {
			var log bytes.Buffer
			cmd := l.Command(t, ranks, role, append([]string{"-n", "16", "-every", "50", "-device", "cpu"}, args...)...)
			cmd.Stderr = &log
			out, err := cmd.Output()
			return string(out), log.String(), err
		}
		mixed := "cpu"
		for _, dev := range devicetest.All(t) {
			mixed += "," + dev.Info().ID
		}
		for ranks, devices := range map[int]string{2: "cpu", 3: "cpu", 5: mixed, 8: "cpu"} {
			if got, log, err := run(ranks, "heat", "-device", devices); err != nil || got != want {
				t.Errorf("%d ranks on %s: %v\n%s%swant\n%s", ranks, devices, err, log, got, want)
			}
		}

		file := filepath.Join(t.TempDir(), "heat")
		if got, log, err := run(4, "killed", "-checkpoint", file); err == nil {
			t.Errorf("a job with a killed rank succeeds\n%s%s", log, got)
		}
		if got, log, err := run(3, "heat", "-checkpoint", file); err != nil || got != want || !strings.Contains(log, "going on from") {
			t.Errorf("after the kill: %v\n%s%swant\n%s", err, log, got, want)
		}
	})
}

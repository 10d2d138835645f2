package cluster_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"maps"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/lockstep-go/lockstep/cluster"
	"github.com/lockstep-go/lockstep/internal/testing/mpitest"
)

func TestMain(m *testing.M) {
	role, number, _ := strings.Cut(mpitest.Role(), " ")
	run := func(f func(context.Context, *cluster.Comm) error) error { return cluster.Run(context.Background(), f) }
	var err error
	switch role {
	case "":
		m.Run()
		return
	case "mishap":
		i, _ := strconv.Atoi(number)
		err = mishaps[i].run(run)
	case "absent": // rank 1 ends before it has joined, which MPICH's launcher does not mind
		if os.Getenv("PMI_RANK") == "1" || os.Getenv("PMIX_RANK") == "1" {
			os.Exit(1)
		}
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		err = cluster.Run(ctx, play("cpu", roles["busy"]))
		cancel()
	default:
		err = run(play("cpu", roles[role]))
	}
	if err == nil {
		err = signalsWork()
	}
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("passed")
}

var roles = map[string]func(*rank){
	"scenarios": func(r *rank) {
		check(signalsWork())
		_, size := r.Local()
		equal("the ranks on this machine", size, r.Size())
		for _, name := range slices.Sorted(maps.Keys(scenarios)) {
			scenarios[name](r)
		}
	},
	"deadlock": func(r *rank) { check(recvFromLeft(r)) },
	"large":    past2GiB,
	"killed":   func(r *rank) { signalOne(r, syscall.SIGKILL) },
	"stopped":  func(r *rank) { signalOne(r, syscall.SIGSTOP) },
	"busy": func(r *rank) {
		time.Sleep(odd(r, 4*time.Second, 0))
		check(r.Barrier(r.ctx))
	},
}

func signalOne(r *rank, sig syscall.Signal) {
	if check(r.Barrier(r.ctx)); r.Rank() == 1 {
		check(syscall.Kill(os.Getpid(), sig))
		time.Sleep(time.Minute)
	}
	check(r.Barrier(r.ctx))
}

// signalsWork ends the process if Go has lost its handlers.
func signalsWork() (err error) {
	heard := make(chan os.Signal, 1)
	for _, sig := range []syscall.Signal{syscall.SIGHUP, syscall.SIGTERM, syscall.SIGUSR1} {
		signal.Notify(heard, sig)
		if err := syscall.Kill(os.Getpid(), sig); err != nil {
			return err
		}
		<-heard
		signal.Stop(heard)
	}
	defer func() {
		if recover() == nil {
			err = errors.New("a nil dereference does not panic")
		}
	}()
	return *nowhere
}

var nowhere *error

func passes(t *testing.T, cmd *exec.Cmd, ranks int) {
	t.Helper()
	if out, err := cmd.CombinedOutput(); err != nil || strings.Count(string(out), "passed") != ranks {
		t.Errorf("%v\n%s", err, out)
	}
}

func fails(t *testing.T, cmd *exec.Cmd, want string) {
	t.Helper()
	if out, err := cmd.CombinedOutput(); err == nil || !strings.Contains(string(out), want) || strings.Contains(string(out), "passed") {
		t.Errorf("got %v, want a failure with %q\n%s", err, want, out)
	}
}

func TestUnderMPI(t *testing.T) {
	mpitest.Each(t, func(t *testing.T, l mpitest.Launcher) {
		t.Run("scenarios", func(t *testing.T) { passes(t, l.Command(t, 3, "scenarios"), 3) })
		for i, m := range mishaps {
			if m.late || i == 0 || m.name == "lengths" {
				t.Run(m.name, func(t *testing.T) { passes(t, l.Command(t, 3, fmt.Sprint("mishap ", i)), 3) })
			}
		}
		if *large {
			t.Run("large", func(t *testing.T) { passes(t, l.Command(t, 2, "large"), 2) })
		}
		t.Run("killed", func(t *testing.T) { fails(t, l.Command(t, 3, "killed"), "") })
		t.Run("absent", func(t *testing.T) { fails(t, l.Command(t, 2, "absent"), "") })

		l.Env = append(l.Env, "LOCKSTEP_CLUSTER_TIMEOUT=2s")
		t.Run("stopped", func(t *testing.T) { fails(t, l.Command(t, 3, "stopped"), "rank 1 has not answered for 2s") })
		t.Run("deadlock", func(t *testing.T) { fails(t, l.Command(t, 2, "deadlock"), "rank 1 waits in Recv for rank 0") })
		t.Run("busy", func(t *testing.T) { passes(t, l.Command(t, 2, "busy"), 2) })

		l.Env = []string{"LOCKSTEP_MPI=libnone.so.1"}
		t.Run("no library", func(t *testing.T) { fails(t, l.Command(t, 2, "busy"), "libnone.so.1") })

		// Without a launcher's link, a library makes each process a job.
		t.Run("lone ranks", func(t *testing.T) {
			cmd := l.Command(t, 1, "busy")
			cmd.Path, cmd.Args = cmd.Args[3], cmd.Args[3:]
			cmd.Env = append(cmd.Env, "LOCKSTEP_MPI=", "PATH="+filepath.Dir(l.Path)+":"+os.Getenv("PATH"), "SLURM_STEP_NUM_TASKS=4")
			fails(t, cmd, "a job of its own")
		})
	})
}

func TestALauncherNeedsALibrary(t *testing.T) {
	t.Setenv("PMI_SIZE", "2")
	t.Setenv("LOCKSTEP_MPI", "libnone.so.1")
	err := cluster.Run(t.Context(), func(context.Context, *cluster.Comm) error { return errors.New("it ran alone") })
	if text := fmt.Sprint(err); !strings.Contains(text, "PMI_SIZE is set") || !strings.Contains(text, "libnone.so.1") {
		t.Errorf("got %v", err)
	}
}

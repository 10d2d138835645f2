// Package mpitest starts a test's own executable as a job of MPI ranks, on loopback.
//
// LOCKSTEP_TEST_MPIEXEC lists the launchers, as a PATH would. Without it, tests that need one skip.
//
// It imports nothing of this module.
package mpitest

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"testing"
	"time"
)

const roleVariable = "LOCKSTEP_TEST_RANK"

// Role returns what [Launcher.Command] was given, if this process is one of its ranks, or "".
func Role() string { return os.Getenv(roleVariable) }

// A Launcher is an mpiexec, and any settings for the ranks.
type Launcher struct {
	Path string
	Env  []string
}

// Each runs a subtest for each launcher, and once more for the standard ABI of one that has it.
// That is MPICH, whose ranks then speak TCP as if each were on a machine of its own.
func Each(t *testing.T, test func(*testing.T, Launcher)) {
	paths := filepath.SplitList(os.Getenv("LOCKSTEP_TEST_MPIEXEC"))
	if len(paths) == 0 {
		t.Skip("it runs where LOCKSTEP_TEST_MPIEXEC names a launcher, as in make test-mpi")
	}
	for _, path := range paths {
		prefix := filepath.Join(path, "..", "..")
		t.Run(filepath.Base(prefix), func(t *testing.T) { test(t, Launcher{Path: path}) })
		if standard, _ := filepath.Glob(prefix + "/lib/libmpi_abi.so.?"); standard != nil {
			env := []string{"LOCKSTEP_MPI=" + standard[0], "MPIR_CVAR_NOLOCAL=1", "UCX_TLS=tcp,self", "UCX_NET_DEVICES=lo"}
			t.Run(filepath.Base(prefix)+"-abi", func(t *testing.T) { test(t, Launcher{path, env}) })
		}
	}
}

// settings let both MPIs run as root, with more ranks than cores, and without a network.
var settings = []string{
	"OMPI_ALLOW_RUN_AS_ROOT=1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1",
	"OMPI_MCA_rmaps_base_oversubscribe=1", "PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe",
	"OMPI_MCA_hwloc_base_binding_policy=none", "PRTE_MCA_hwloc_default_binding_policy=none",
	"OMPI_MCA_pml=ob1", "OMPI_MCA_btl=^tcp,openib,ofi,uct", "OMPI_MCA_oob_tcp_if_include=lo", "PRTE_MCA_if_include=lo",
	"HYDRA_IFACE=lo", "UCX_TLS=self,sm", "FI_PROVIDER=tcp", "FI_TCP_IFACE=lo",
}

// Command returns the command for a job. One that hangs is stopped after two minutes, and fails the test.
func (l Launcher) Command(t *testing.T, ranks int, role string, args ...string) *exec.Cmd {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, l.Path, append([]string{"-n", strconv.Itoa(ranks), self}, args...)...)
	cmd.Env = slices.Concat(os.Environ(), settings, l.Env, []string{roleVariable + "=" + role})
	cmd.Cancel = func() error {
		t.Errorf("the job %q of %d ranks hangs", role, ranks)
		return cmd.Process.Signal(syscall.SIGTERM) // upon which it ends the ranks
	}
	cmd.WaitDelay = 10 * time.Second
	return cmd
}
